"""Add frames to a stack until one of them is in focus."""

from dataclasses import dataclass, replace

import numpy as np

from smearscan.drivers.focus.defocus import Cues
from smearscan.drivers.focus.spectra import Floats
from smearscan.drivers.focus.stack import Fit, Peak, Stack, bell, consensus, plausibility
from smearscan.drivers.focus.surface import Height
from smearscan.drivers.focus.tilt import further_rises_um
from smearscan.drivers.microscope import Microscope

STRAY_CHANCE = 0.6
MOST_FRAMES = 10
LONGEST_STEP_UM = 15.0


@dataclass(frozen=True)
class Outcome:
    fit: Fit
    rises_um: Floats
    peak: Peak | None
    """None where nothing in the picture answers to the focus."""
    stray_chance: float = 0.0
    """That the peak is an object off the surface, and the surface is where it was expected."""
    sharp: bool = False


def search(
    microscope: Microscope, stack: Stack, cues: Cues, second_z_um: float, expected: Height | None
) -> Outcome:
    """`second_z_um` serves if `stack` holds one frame. A plainly stray object ends the search."""
    z_um: float | None = second_z_um
    if microscope.limits.nearest_z(second_z_um) != second_z_um:
        z_um = 2 * stack.heights_um[0] - second_z_um
    if len(stack.heights_um) > 1:
        z_um = None
    while True:
        if z_um is not None:
            microscope.move_to(z_um=microscope.limits.nearest_z(z_um))
            stack.add(microscope.snap())
        outcome = _weigh(stack, cues, expected)
        z_um = _next_height(microscope, stack, cues, outcome)
        if z_um is None and (expected is None or expected.error_um > 1.5):
            z_um = _unvisited_rival(microscope, stack, outcome)
        if z_um is None:
            return outcome


def _weigh(stack: Stack, cues: Cues, expected: Height | None) -> Outcome:
    fit = stack.fit(cues.lens)
    rises_um = further_rises_um(fit, stack.from_centre_um)
    fit = replace(fit, z_um=fit.z_um - rises_um)
    rises_um = rises_um + stack.rises_um
    if (peak := consensus(fit, expected)) is None:
        return Outcome(fit, rises_um, None)
    stray_chance = 0.0
    if expected is not None:
        wider = Height(expected.z_um, float(np.hypot(expected.error_um, peak.error_um)))
        odds = (
            plausibility(peak.z_um, wider) / bell(0, peak.error_um) * np.exp(min(peak.log_odds, 50))
        )
        stray_chance = float(1 / (1 + odds))
    gap_um = abs(stack.nearest(peak.z_um).z_um - peak.z_um)
    sharp = gap_um + 2 * peak.error_um < 0.95 * cues.tolerance_um
    return Outcome(fit, rises_um, peak, stray_chance, sharp)


def _unvisited_rival(microscope: Microscope, stack: Stack, outcome: Outcome) -> float | None:
    """A few stray objects may come into focus on the way to the many on the surface."""
    fit, peak = outcome.fit, outcome.peak
    if peak is None or len(stack.heights_um) >= MOST_FRAMES:
        return None
    surely_here = (peak.agreeing > 0.5) & (fit.error_um < 1)
    others = replace(fit, error_um=np.where(surely_here, np.inf, fit.error_um))
    rival = consensus(others, None)
    if rival is None or rival.objects <= fit.objects[surely_here].sum():
        return None
    z_um = microscope.limits.nearest_z(rival.z_um)
    return z_um if np.abs(np.subtract(stack.heights_um, z_um)).min() > 1 else None


def _next_height(
    microscope: Microscope, stack: Stack, cues: Cues, outcome: Outcome
) -> float | None:
    heights_um, peak = np.array(stack.heights_um), outcome.peak
    if len(heights_um) >= MOST_FRAMES or (peak is None and len(heights_um) > 2):
        return None
    if peak is None:  # Two frames that look alike may lie on both sides of the focus.
        step_um = np.copysign(np.ptp(heights_um) + 3, heights_um[0] - heights_um[1])
        return microscope.limits.nearest_z(float(heights_um[0] + step_um))
    if outcome.stray_chance > STRAY_CHANCE and peak.error_um < 3:
        return None
    unit_um, gaps_um = cues.tolerance_um, heights_um - peak.z_um
    closest_um = float(heights_um[np.abs(gaps_um).argmin()])
    side = 1.0 if peak.z_um >= closest_um else -1.0
    wanted = []
    if not outcome.sharp:
        wanted.append((closest_um + side * min(abs(peak.z_um - closest_um), LONGEST_STEP_UM), 0.3))
    if not (outcome.sharp and cues.knows_spread):  # Frames on both sides show the curvature.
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
