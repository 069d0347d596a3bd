"""Frames of one place at several heights, and where they put its focus.

Blur grows as the square of the distance from focus, so its differences between frames lie on a
parabola whose vertex is the focus. Once the parabola's curvature is known, two frames suffice.
"""

from dataclasses import dataclass

import numpy as np

from smearscan.drivers.focusing.spectra import Floats, Spectra, added_blur, joined, spectra_at
from smearscan.drivers.focusing.surface import OFF_SURFACE_SPAN_UM, Height
from smearscan.drivers.frame import Frame

FLATTEST = 0.004
"""In µm² of blur for each µm² of defocus. What blurs less than this is not on the slide."""
OBJECT_SCATTER_UM = 0.15
OFF_SURFACE_SHARE = 0.15
KEPT_FRAMES = 3


@dataclass(frozen=True)
class Lens:
    """What is known of the objective."""

    spread: float
    """The curvature of its blur against defocus."""
    spread_error: float
    softness_um2: float
    """Of this slide's objects in focus."""


@dataclass(frozen=True)
class Fit:
    """For each patch: its focus, referred to the field's centre, and its blur's curvature."""

    z_um: Floats
    error_um: Floats
    spread: Floats


@dataclass(frozen=True)
class Peak:
    """The height on which most patches agree."""

    z_um: float
    error_um: float
    agreeing: Floats
    """Each patch's chance of lying at this height."""
    log_odds: float
    """Against all the patches lying off the surface."""

    @property
    def doubt(self) -> float:
        """The chance, from the number of objects alone, that this is not the surface."""
        return float(OFF_SURFACE_SHARE ** max(self.agreeing.sum(), 1))


class Stack:
    def __init__(
        self, spots_px: Floats, rises_um: Floats, pixel_um: float, reach_um: float | None = None
    ) -> None:
        self._spots_px, self._pixel_um, self._reach_um = spots_px, pixel_um, reach_um
        self.rises_um = rises_um
        """How much higher the surface is expected at each spot than at the centre."""
        self.heights_um: list[float] = []
        self.looks: list[Spectra] = []
        self._frames: list[Frame] = []

    def add(self, frame: Frame) -> None:
        self.heights_um.append(frame.z_um)
        self.looks.append(spectra_at(frame.pixels, self._spots_px, self._pixel_um, self._reach_um))
        if len(self._frames) == KEPT_FRAMES:
            del self._frames[1]
        self._frames.append(frame)

    def nearest(self, z_um: float) -> Frame:
        """Of the first frame and the latest. The others are let go, for they can be large."""
        return min(self._frames, key=lambda frame: abs(frame.z_um - z_um))

    def fit(self, lens: Lens) -> Fit:
        """Weighted least squares of blur = a·dz² + b·dz from each patch's sharpest frame."""
        green = joined([green_of(look) for look in self.looks])
        heights_um, patches = np.array(self.heights_um), np.arange(len(self._spots_px))
        best = green.detail.argmax(axis=0)
        sharpest = green[best, patches]
        blur, noise = added_blur(sharpest, green, same_contrast=True)
        dz = heights_um[:, None] - heights_um[best]
        offset_um, error_um, spread = _vertex(dz, blur, noise, lens)
        changed = np.abs(blur) > 3 * noise + 0.01
        # Haze, and an object too far off, look alike in every frame, as if focus lay between them.
        softness = sharpest.softness_um2
        inert = ~changed.any(axis=0) & (softness > 2 * lens.softness_um2 + 0.1)
        inert |= (np.abs(blur) + 2 * noise).max(axis=0) < FLATTEST * np.ptp(heights_um) ** 2 / 4
        rises = changed & (blur > 0.25 * lens.spread * dz * (dz - 2 * offset_um))
        bracketed = (rises & (dz > 0)).any(axis=0) & (rises & (dz < 0)).any(axis=0)
        seems_um = np.sqrt(np.maximum(softness - 3 * lens.softness_um2 - 0.3, 0) / lens.spread)
        unexplained_um = np.where(bracketed, 0, np.maximum(seems_um - np.abs(offset_um), 0))
        z_um = heights_um[best] + np.clip(offset_um, -30, 30) - self.rises_um
        return Fit(z_um, np.where(inert, np.inf, np.hypot(error_um, unexplained_um)), spread)


def _vertex(dz: Floats, blur: Floats, noise: Floats, lens: Lens) -> tuple[Floats, Floats, Floats]:
    """For (frame, patch) arrays: each patch's offset to focus, its error, and its curvature."""
    weights = 1 / (noise**2 + (0.08 * blur) ** 2 + (0.01 * lens.spread * dz**2) ** 2 + 1e-6)
    aa = (weights * dz**4).sum(axis=0) + lens.spread_error**-2
    ab, bb = (weights * dz**3).sum(axis=0), (weights * dz**2).sum(axis=0) + 1e-9
    ay = (weights * dz**2 * blur).sum(axis=0) + lens.spread / lens.spread_error**2
    by = (weights * dz * blur).sum(axis=0)
    determinant = aa * bb - ab**2
    found = (bb * ay - ab * by) / determinant
    a = np.maximum(found, max(FLATTEST, lens.spread - 3 * lens.spread_error))
    offset_um = (a * ab - by) / bb / (2 * a)
    variance = (aa - 4 * offset_um * ab + 4 * offset_um**2 * bb) / determinant / (2 * a) ** 2
    return offset_um, np.sqrt(variance + (0.1 * offset_um) ** 2 + OBJECT_SCATTER_UM**2), found


def green_of(look: Spectra) -> Spectra:
    return look[len(look.power) // 2]


def consensus(fit: Fit, expected: Height | None) -> Peak | None:
    """The likeliest height, where any patch may be an object off the surface."""
    useful = fit.error_um < 30
    if not useful.any():
        return None
    candidates = fit.z_um[useful]
    odds = _odds(fit, candidates[:, None])
    scores = np.log1p(odds).sum(axis=1)
    if expected is not None:
        scores += np.log(plausibility(candidates, expected))
    z_um = float(candidates[scores.argmax()])
    for _ in range(2):
        agreeing = (odds := _odds(fit, z_um)) / (1 + odds)
        weights = agreeing / fit.error_um**2
        z_um = float(weights @ fit.z_um / weights.sum())
    # The patches share the optics, and so a part of their error.
    typical_um = float(np.sqrt(agreeing.sum() / weights.sum()))
    shared_um = 0.6 * np.sqrt(max(typical_um**2 - OBJECT_SCATTER_UM**2, 0)) + 0.03
    error_um = min(typical_um, float(np.hypot(weights.sum() ** -0.5, shared_um)))
    return Peak(z_um, error_um, agreeing, float(np.log1p(_odds(fit, z_um)).sum()))


def plausibility(z_um: Floats | float, expected: Height) -> Floats:
    """The density of the true height. Its tails allow for a step that was not foreseen."""
    gap_um = z_um - expected.z_um
    return np.asarray(
        0.95 * bell(gap_um, expected.error_um)
        + 0.035 * bell(gap_um, 3 * expected.error_um + 0.5)
        + 0.015 * np.exp(-np.abs(gap_um) / 6) / 12
    )


def bell(gap: Floats | float, width: Floats | float) -> Floats:
    return np.asarray(np.exp(-0.5 * (gap / width) ** 2) / (width * np.sqrt(2 * np.pi)))


def _odds(fit: Fit, z_um: Floats | float) -> Floats:
    prior = (1 - OFF_SURFACE_SHARE) / OFF_SURFACE_SHARE
    return prior * bell(fit.z_um - z_um, fit.error_um) * OFF_SURFACE_SPAN_UM
