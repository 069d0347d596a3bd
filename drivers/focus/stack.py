"""Frames of one place at several heights, and where they put its focus.

Blur grows as the square of the distance from focus, so its differences between frames lie on a
parabola whose vertex is the focus. Once the parabola's curvature is known, two frames suffice.
"""

import math
from dataclasses import dataclass

import numpy as np

from smearscan.drivers.focus.spectra import (
    Floats,
    Spectra,
    added_blur,
    binning,
    joined,
    spectra_at,
)
from smearscan.drivers.focus.surface import OFF_SURFACE_SPAN_UM, Height
from smearscan.drivers.frame import Frame

FLATTEST = 0.004
"""In µm² of blur for each µm² of defocus. No usable objective blurs less."""
OBJECT_SCATTER_UM = 0.15
LEAST_ERROR_UM = 0.05
OFF_SURFACE_SHARE = 0.15
LARGEST_OBJECT_UM = 26.0
SOFTEST_UM2 = 2.0
"""Nothing this soft is in focus, though smudges that overlap can have a sharpest height."""
KEPT_FRAMES = 4


@dataclass(frozen=True)
class Lens:
    """What is known of the objective."""

    spread: float
    """The curvature of its blur against defocus."""
    spread_error: float
    softness_um2: float
    """Of this slide's objects in focus."""

    def seems_off_um(self, softness_um2: Floats) -> Floats:
        """The defocus that would explain a softness. Beyond 3 µm it is ever more understated."""
        return np.asarray(np.sqrt(np.maximum(softness_um2 - self.softness_um2, 0) / self.spread))


@dataclass(frozen=True)
class Fit:
    """For each patch: its focus, referred to the field's centre, and its blur's curvature."""

    z_um: Floats
    error_um: Floats
    shared_um: Floats
    """The part of the error that comes from the optics, and so does not average out."""
    spread: Floats
    objects: Floats
    """How much of an object each patch stands for. Close patches may show the same one."""


@dataclass(frozen=True)
class Peak:
    """The height on which most patches agree."""

    z_um: float
    error_um: float
    agreeing: Floats
    """Each patch's chance of lying at this height."""
    objects: float
    """How many separate objects lie here."""
    log_odds: float
    """Against all the patches lying off the surface."""

    @property
    def doubt(self) -> float:
        """The chance, from the number of objects alone, that this is not the surface."""
        return float(OFF_SURFACE_SHARE ** max(self.objects, 1))


class Stack:
    def __init__(
        self, spots_px: Floats, rises_um: Floats, pixel_um: float, reach_um: float | None = None
    ) -> None:
        self._spots_px, self._pixel_um, self._reach_um = spots_px, pixel_um, reach_um
        self.rises_um = rises_um
        """How much higher the surface is expected at each spot than at the centre."""
        apart_um = np.linalg.norm(spots_px[:, None] - spots_px, axis=-1) * pixel_um
        self._objects = 1 / (apart_um < LARGEST_OBJECT_UM).sum(axis=1)
        self.heights_um: list[float] = []
        self.looks: list[Spectra] = []
        self._frames: dict[int, Frame] = {}

    def add(self, frame: Frame) -> None:
        self.heights_um.append(frame.z_um)
        self.looks.append(spectra_at(frame.pixels, self._spots_px, self._pixel_um, self._reach_um))
        if len(self._frames) == KEPT_FRAMES:
            del self._frames[min(list(self._frames)[1:], key=self._detail)]
        self._frames[len(self.looks) - 1] = frame

    @property
    def from_centre_um(self) -> Floats:
        centre_px = np.array(self._frames[0].pixels.shape[1::-1]) / 2
        return np.asarray((self._spots_px - centre_px) * self._pixel_um)

    def nearest(self, z_um: float) -> Frame:
        """Of the first, the latest and the sharpest. The others are let go: they can be large."""
        return min(self._frames.values(), key=lambda frame: abs(frame.z_um - z_um))

    def around(self, z_um: float, within_um: float) -> list[Frame]:
        frames = sorted(self._frames.values(), key=lambda frame: abs(frame.z_um - z_um))
        return [frame for frame in frames if abs(frame.z_um - z_um) <= within_um]

    def _detail(self, index: int) -> float:
        return float(np.log(green_of(self.looks[index]).detail).sum())

    def fit(self, lens: Lens) -> Fit:
        """Weighted least squares of blur = a·dz² + b·dz from each patch's sharpest frame."""
        green = joined([green_of(look) for look in self.looks])
        heights_um, best = np.array(self.heights_um), green.detail.argmax(axis=0)
        sharpest = green[best, np.arange(len(best))]
        blur, noise = added_blur(sharpest, green, same_contrast=True)
        dz, softness = heights_um[:, None] - heights_um[best], sharpest.softness_um2
        offset_um, own_um, shared_um, spread = _vertex(dz, blur, noise, lens)

        # Haze and dust on the sensor look alike in every frame, as if focus lay between them.
        due_um2 = lens.spread * np.ptp(heights_um) ** 2 / 4
        changed = np.abs(blur) > 3 * noise + 0.01 + 0.07 * due_um2
        may_lie_between = due_um2 < 0.2 and lens.spread_error < lens.spread / 2
        answers = changed.any(axis=0) | may_lie_between & (softness < 2 * lens.softness_um2 + 0.1)

        # A patch that is still soft is not in focus, unless it is worse on both sides.
        worse = changed & (blur > 0.25 * lens.spread * dz * (dz - 2 * offset_um))
        bracketed = (worse & (dz > 0)).any(axis=0) & (worse & (dz < 0)).any(axis=0)
        seems_um = lens.seems_off_um(softness - 2 * lens.softness_um2 - 0.3)
        seems_um[bracketed & (softness < self._softest_um2)] = 0
        shared_um = np.hypot(shared_um, np.maximum(seems_um - np.abs(offset_um), 0))

        scatter_um = OBJECT_SCATTER_UM if self._reach_um is None else LEAST_ERROR_UM
        error_um = np.where(answers, np.sqrt(own_um**2 + shared_um**2 + scatter_um**2), np.inf)
        z_um = heights_um[best] + np.clip(offset_um, -30, 30) - self.rises_um
        return Fit(z_um, error_um, shared_um, spread, self._objects)

    @property
    def _softest_um2(self) -> float:
        factor = binning(self._frames[0].pixels.shape, self._pixel_um, self._reach_um or 0)
        return SOFTEST_UM2 + (2 * factor * self._pixel_um) ** 2


def _vertex(dz: Floats, blur: Floats, noise: Floats, lens: Lens) -> tuple[Floats, ...]:
    """From (frame, patch) arrays: offset to focus, its own and its shared error, and curvature."""
    # Far from focus neighbours blur into a patch, and the parabola holds less and less.
    misfit = np.hypot(0.06 * blur, np.minimum(0.02 * np.abs(dz), 0.2) * lens.spread * dz**2)
    nearest_um = np.where(np.abs(dz) > 1, np.abs(dz), np.inf).min(axis=0)
    misfit *= 1 + (dz / (3 * nearest_um)) ** 2
    weights = 1 / (noise**2 + misfit**2 + 1e-6)
    aa = (weights * dz**4).sum(axis=0) + lens.spread_error**-2
    ab, bb = (weights * dz**3).sum(axis=0), (weights * dz**2).sum(axis=0) + 1e-9
    ay = (weights * dz**2 * blur).sum(axis=0) + lens.spread / lens.spread_error**2
    by = (weights * dz * blur).sum(axis=0)
    determinant = aa * bb - ab**2
    found = (bb * ay - ab * by) / determinant
    found_error = np.sqrt(bb / determinant)
    flattest = max(FLATTEST, lens.spread - 3 * lens.spread_error)
    a = np.maximum(
        found, np.clip(found + 2 * found_error, flattest, max(flattest, lens.spread / 2))
    )
    offset_um = (a * ab - by) / bb / (2 * a)
    own_um = bb**-0.5 / (2 * a)
    by_curvature_um = (offset_um - ab / bb / 2) * found_error / a
    return offset_um, own_um, np.hypot(by_curvature_um, 0.1 * offset_um), found


def green_of(look: Spectra) -> Spectra:
    return look[len(look.power) // 2]


def consensus(fit: Fit, expected: Height | None) -> Peak | None:
    """The likeliest height, where any patch may be an object off the surface."""
    useful = fit.error_um < 30
    if not useful.any():
        return None
    candidates = fit.z_um[useful]
    odds = _odds(fit, candidates[:, None])
    # A wide peak holds more chance than a narrow one of the same height.
    precisions = (odds / (1 + odds)) @ fit.error_um**-2
    scores = np.log1p(odds) @ fit.objects - np.log(precisions) / 2
    if expected is not None:
        wider = Height(expected.z_um, float(np.hypot(expected.error_um, precisions.max() ** -0.5)))
        scores += np.log(plausibility(candidates, wider))
    z_um = float(candidates[scores.argmax()])
    for _ in range(2):
        agreeing = (odds := _odds(fit, z_um)) / (1 + odds)
        weights = agreeing / fit.error_um**2
        z_um = float(weights @ fit.z_um / weights.sum())
    shared_um = float(weights @ fit.shared_um / weights.sum())
    alone_um = float(np.sqrt(agreeing.sum() / weights.sum()))
    error_um = min(alone_um, math.hypot(weights.sum() ** -0.5, shared_um, LEAST_ERROR_UM))
    log_odds = float(np.log1p(_odds(fit, z_um)) @ fit.objects)
    return Peak(z_um, error_um, agreeing, float(agreeing @ fit.objects), log_odds)


def plausibility(z_um: Floats | float, expected: Height) -> Floats:
    """The density of the true height. Its tails allow for a step that was not foreseen."""
    gap_um = z_um - expected.z_um
    return np.asarray(
        0.98 * bell(gap_um, expected.error_um)
        + 0.014 * bell(gap_um, 3 * expected.error_um + 0.5)
        + 0.006 * np.exp(-np.abs(gap_um) / 6) / 12
    )


def bell(gap: Floats | float, width: Floats | float) -> Floats:
    return np.asarray(np.exp(-0.5 * (gap / width) ** 2) / (width * math.sqrt(math.tau)))


def odds_at(gap_um: Floats, error_um: Floats) -> Floats:
    """That a patch this far from a height lies at that height, against anywhere else."""
    prior = (1 - OFF_SURFACE_SHARE) / OFF_SURFACE_SHARE
    return prior * bell(gap_um, error_um) * OFF_SURFACE_SPAN_UM


def _odds(fit: Fit, z_um: Floats | float) -> Floats:
    return odds_at(fit.z_um - z_um, fit.error_um)
