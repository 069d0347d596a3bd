"""Fine autofocus: frames are added to a focus stack until one is sharp."""

from dataclasses import dataclass, replace

import numpy as np

from smearscan.drivers.focus.defocus import DefocusEstimator
from smearscan.drivers.focus.spectra import Floats
from smearscan.drivers.focus.stack import (
    FocusPeak,
    FocusStack,
    PatchFits,
    consensus,
    height_prior,
    normal_pdf,
)
from smearscan.drivers.focus.surface import HeightEstimate
from smearscan.drivers.focus.tilt import further_rises_um
from smearscan.drivers.microscope import Microscope

OUTLIER_CHANCE = 0.6
MOST_FRAMES = 10
LONGEST_STEP_UM = 15.0


@dataclass(frozen=True)
class SearchResult:
    fit: PatchFits
    rises_um: Floats
    peak: FocusPeak | None
    """None where no patch changes with the focus."""
    outlier_chance: float = 0.0
    """The chance that the peak is an object off the surface, which lies as expected."""
    sharp: bool = False


def search(
    microscope: Microscope,
    stack: FocusStack,
    estimator: DefocusEstimator,
    second_z_um: float,
    expected: HeightEstimate | None,
) -> SearchResult:
    """Extend `stack` until a frame is sharp, its peak is an outlier, or it has `MOST_FRAMES`.

    `second_z_um` is the next height if the stack holds only one frame.
    """
    z_um: float | None = second_z_um
    if microscope.limits.nearest_z(second_z_um) != second_z_um:
        z_um = 2 * stack.heights_um[0] - second_z_um
    if len(stack.heights_um) > 1:
        z_um = None
    while True:
        if z_um is not None:
            microscope.move_to(z_um=microscope.limits.nearest_z(z_um))
            stack.add(microscope.snap())
        outcome = _evaluate(stack, estimator, expected)
        z_um = _next_height(microscope, stack, estimator, outcome)
        if z_um is None and (expected is None or expected.error_um > 1.5):
            z_um = _unvisited_peak(microscope, stack, outcome)
        if z_um is None:
            return outcome


def _evaluate(
    stack: FocusStack, estimator: DefocusEstimator, expected: HeightEstimate | None
) -> SearchResult:
    fit = stack.fit(estimator.blur_model)
    rises_um = further_rises_um(fit, stack.from_centre_um)
    fit = replace(fit, z_um=fit.z_um - rises_um)
    rises_um = rises_um + stack.rises_um
    if (peak := consensus(fit, expected)) is None:
        return SearchResult(fit, rises_um, None)
    outlier_chance = 0.0
    if expected is not None:
        wider = HeightEstimate(expected.z_um, float(np.hypot(expected.error_um, peak.error_um)))
        odds = (
            height_prior(peak.z_um, wider)
            / normal_pdf(0, peak.error_um)
            * np.exp(min(peak.log_odds, 50))
        )
        outlier_chance = float(1 / (1 + odds))
    gap_um = abs(stack.nearest(peak.z_um).z_um - peak.z_um)
    sharp = gap_um + 2 * peak.error_um < 0.95 * estimator.tolerance_um
    return SearchResult(fit, rises_um, peak, outlier_chance, sharp)


def _unvisited_peak(
    microscope: Microscope, stack: FocusStack, outcome: SearchResult
) -> float | None:
    """The height of a peak with more objects than the one found, if no frame is near it yet."""
    fit, peak = outcome.fit, outcome.peak
    if peak is None or len(stack.heights_um) >= MOST_FRAMES:
        return None
    surely_here = (peak.agreeing > 0.5) & (fit.error_um < 1)
    others = replace(fit, error_um=np.where(surely_here, np.inf, fit.error_um))
    other_peak = consensus(others, None)
    if other_peak is None or other_peak.objects <= fit.objects[surely_here].sum():
        return None
    z_um = microscope.limits.nearest_z(other_peak.z_um)
    return z_um if np.abs(np.subtract(stack.heights_um, z_um)).min() > 1 else None


def _next_height(
    microscope: Microscope, stack: FocusStack, estimator: DefocusEstimator, outcome: SearchResult
) -> float | None:
    """Where to take the next frame, or None if the search is over."""
    heights_um, peak = np.array(stack.heights_um), outcome.peak
    if len(heights_um) >= MOST_FRAMES or (peak is None and len(heights_um) > 2):
        return None
    if peak is None:  # Two frames that look alike may lie on both sides of the focus.
        step_um = np.copysign(np.ptp(heights_um) + 3, heights_um[0] - heights_um[1])
        return microscope.limits.nearest_z(float(heights_um[0] + step_um))
    if outcome.outlier_chance > OUTLIER_CHANCE and peak.error_um < 3:
        return None
    unit_um, gaps_um = estimator.tolerance_um, heights_um - peak.z_um
    closest_um = float(heights_um[np.abs(gaps_um).argmin()])
    side = 1.0 if peak.z_um >= closest_um else -1.0
    wanted = []
    if not outcome.sharp:
        wanted.append((closest_um + side * min(abs(peak.z_um - closest_um), LONGEST_STEP_UM), 0.3))
    if not (
        outcome.sharp and estimator.knows_curvature
    ):  # Frames on both sides show the curvature.
        step_um = min(max(2 * unit_um, 2 * peak.error_um), LONGEST_STEP_UM)
        wanted += [(peak.z_um + way * step_um, 0.55 * step_um / unit_um) for way in (side, -side)]
    for place, (z_um, clearance) in enumerate(wanted):
        z_um = microscope.limits.nearest_z(z_um)
        held = place == 0 and not outcome.sharp
        nearest_um = (
            stack.nearest(z_um).z_um if held else heights_um[abs(heights_um - z_um).argmin()]
        )
        if abs(nearest_um - z_um) > max(clearance * unit_um, 0.3 * peak.error_um):
            return z_um
    return None
