"""Depth from defocus: the best focus of one place, from frames at several heights.

Blur grows as the square of the defocus, so its differences between frames lie on a parabola
whose vertex is the focus. Once the parabola's curvature is known, two frames suffice.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smearscan.drivers.focus.spectra import (
    Floats,
    Spectra,
    added_blur,
    binning,
    joined,
    spectra_at,
)
from smearscan.drivers.focus.surface import OFF_SURFACE_SPAN_UM, HeightEstimate
from smearscan.drivers.frame import Frame

FLATTEST = 0.004
"""In µm² of blur for each µm² of defocus. No usable objective blurs less."""
OBJECT_SCATTER_UM = 0.15
LEAST_ERROR_UM = 0.05
OFF_SURFACE_SHARE = 0.15
LARGEST_OBJECT_UM = 26.0
SOFTEST_UM2 = 2.0
"""No patch this soft is in focus, though overlapping blurs can have a local minimum."""
KEPT_FRAMES = 4
VAGUE_UM = 3.0
"""A patch with a larger error fits any height, so it is no evidence for one."""


@dataclass(frozen=True)
class BlurModel:
    """Blur in µm² as a parabola of defocus in µm, for this objective and slide."""

    curvature: float
    """In µm² of blur for each µm² of defocus."""
    curvature_error: float
    softness_um2: float
    """Of this slide's objects in focus."""

    def apparent_defocus_um(self, softness_um2: Floats) -> Floats:
        """The unsigned defocus that explains a softness. It is underestimated beyond 3 µm."""
        return np.asarray(np.sqrt(np.maximum(softness_um2 - self.softness_um2, 0) / self.curvature))


@dataclass(frozen=True)
class PatchFits:
    """(patch,) arrays: the focus referred to the field's centre, and the blur's curvature."""

    z_um: Floats
    error_um: Floats
    shared_um: Floats
    """The part of the error that comes from the optics, and so does not average out."""
    curvature: Floats
    objects: Floats
    """How much of an object each patch stands for. Close patches may show the same one."""


@dataclass(frozen=True)
class FocusPeak:
    """The height on which most patches agree."""

    z_um: float
    error_um: float
    agreeing: Floats
    """Each patch's chance of lying at this height."""
    objects: float
    """How many separate objects may lie here."""
    log_odds: float
    """Against all the patches lying off the surface."""
    located: NDArray[np.bool_]
    """The patches that were measured to lie here."""
    support: float
    """How many separate objects those show."""
    rivals: float
    """How many are in focus somewhere else."""

    @property
    def outlier_prior(self) -> float:
        """The chance, from the number of objects alone, that this is not the surface."""
        return float(OFF_SURFACE_SHARE ** max(self.support, 1))


class FocusStack:
    """Frames of one place, with their (channel, patch, ring) spectra at `spots_px`."""

    def __init__(
        self, spots_px: Floats, rises_um: Floats, pixel_um: float, reach_um: float | None = None
    ) -> None:
        self._spots_px, self._pixel_um, self._reach_um = spots_px, pixel_um, reach_um
        self.rises_um = rises_um
        """How much higher the surface is expected at each spot than at the centre."""
        apart_um = np.linalg.norm(spots_px[:, None] - spots_px, axis=-1) * pixel_um
        self._objects = 1 / (apart_um < LARGEST_OBJECT_UM).sum(axis=1)
        self.heights_um: list[float] = []
        self.spectra: list[Spectra] = []
        self._frames: dict[int, Frame] = {}

    def add(self, frame: Frame) -> None:
        self.heights_um.append(frame.z_um)
        self.spectra.append(
            spectra_at(frame.pixels, self._spots_px, self._pixel_um, self._reach_um)
        )
        if len(self._frames) == KEPT_FRAMES:
            del self._frames[min(list(self._frames)[1:], key=self._detail)]
        self._frames[len(self.spectra) - 1] = frame

    @property
    def from_centre_um(self) -> Floats:
        centre_px = np.array(self._frames[0].pixels.shape[1::-1]) / 2
        return np.asarray((self._spots_px - centre_px) * self._pixel_um)

    def nearest(self, z_um: float) -> Frame:
        """The kept frame nearest to `z_um`. Only the first, the latest and the sharpest stay."""
        return min(self._frames.values(), key=lambda frame: abs(frame.z_um - z_um))

    def around(self, z_um: float, within_um: float) -> list[Frame]:
        frames = sorted(self._frames.values(), key=lambda frame: abs(frame.z_um - z_um))
        return [frame for frame in frames if abs(frame.z_um - z_um) <= within_um]

    def _detail(self, index: int) -> float:
        return float(np.log(green_of(self.spectra[index]).detail).sum())

    def fit(self, blur_model: BlurModel) -> PatchFits:
        """Weighted least squares of blur = a·dz² + b·dz from each patch's sharpest frame."""
        green = joined([green_of(spectra) for spectra in self.spectra])
        heights_um, best = np.array(self.heights_um), green.detail.argmax(axis=0)
        sharpest = green[best, np.arange(len(best))]
        blur, noise = added_blur(sharpest, green, same_contrast=True)
        dz, softness = heights_um[:, None] - heights_um[best], sharpest.softness_um2
        offset_um, own_um, shared_um, curvature = _vertex(dz, blur, noise, blur_model)

        # Haze and dust on the sensor look alike in every frame, as if focus lay between them.
        due_um2 = blur_model.curvature * np.ptp(heights_um) ** 2 / 4
        changed = np.abs(blur) > 3 * noise + 0.01 + 0.07 * due_um2
        may_lie_between = due_um2 < 0.2 and blur_model.curvature_error < blur_model.curvature / 2
        responds = changed.any(axis=0) | may_lie_between & (
            softness < 2 * blur_model.softness_um2 + 0.1
        )

        # A patch that is still soft is not in focus, unless it is worse on both sides.
        worse = changed & (blur > 0.25 * blur_model.curvature * dz * (dz - 2 * offset_um))
        bracketed = (worse & (dz > 0)).any(axis=0) & (worse & (dz < 0)).any(axis=0)
        apparent_um = blur_model.apparent_defocus_um(softness - 2 * blur_model.softness_um2 - 0.3)
        apparent_um[bracketed & (softness < self._softest_um2)] = 0
        shared_um = np.hypot(shared_um, np.maximum(apparent_um - np.abs(offset_um), 0))

        scatter_um = OBJECT_SCATTER_UM if self._reach_um is None else LEAST_ERROR_UM
        error_um = np.where(responds, np.sqrt(own_um**2 + shared_um**2 + scatter_um**2), np.inf)
        z_um = heights_um[best] + np.clip(offset_um, -30, 30) - self.rises_um
        return PatchFits(z_um, error_um, shared_um, curvature, self._objects)

    @property
    def _softest_um2(self) -> float:
        factor = binning(self._frames[0].pixels.shape, self._pixel_um, self._reach_um or 0)
        return SOFTEST_UM2 + (2 * factor * self._pixel_um) ** 2


def _vertex(dz: Floats, blur: Floats, noise: Floats, blur_model: BlurModel) -> tuple[Floats, ...]:
    """From (frame, patch) arrays: offset to focus, its own and its shared error, and curvature."""
    # Far from focus neighbours blur into a patch, and the parabola holds less and less.
    misfit = np.hypot(
        0.06 * blur, np.minimum(0.02 * np.abs(dz), 0.2) * blur_model.curvature * dz**2
    )
    nearest_um = np.where(np.abs(dz) > 1, np.abs(dz), np.inf).min(axis=0)
    misfit *= 1 + (dz / (3 * nearest_um)) ** 2
    weights = 1 / (noise**2 + misfit**2 + 1e-6)
    aa = (weights * dz**4).sum(axis=0) + blur_model.curvature_error**-2
    ab, bb = (weights * dz**3).sum(axis=0), (weights * dz**2).sum(axis=0) + 1e-9
    ay = (weights * dz**2 * blur).sum(axis=0) + blur_model.curvature / blur_model.curvature_error**2
    by = (weights * dz * blur).sum(axis=0)
    determinant = aa * bb - ab**2
    found = (bb * ay - ab * by) / determinant
    found_error = np.sqrt(bb / determinant)
    flattest = max(FLATTEST, blur_model.curvature - 3 * blur_model.curvature_error)
    a = np.maximum(
        found, np.clip(found + 2 * found_error, flattest, max(flattest, blur_model.curvature / 2))
    )
    offset_um = (a * ab - by) / bb / (2 * a)
    own_um = bb**-0.5 / (2 * a)
    by_curvature_um = (offset_um - ab / bb / 2) * found_error / a
    return offset_um, own_um, np.hypot(by_curvature_um, 0.1 * offset_um), found


def green_of(spectra: Spectra) -> Spectra:
    """The (patch, ring) spectra of the green channel, or of the only one."""
    return spectra[len(spectra.power) // 2]


def consensus(fit: PatchFits, expected: HeightEstimate | None) -> FocusPeak | None:
    """A robust estimate of the field's focus, in which any patch may be an outlier."""
    useful = fit.error_um < 30
    if not useful.any():
        return None
    candidates = fit.z_um[useful]
    odds = _odds(fit, candidates[:, None])
    # A wide peak holds more chance than a narrow one of the same height.
    precisions = (odds / (1 + odds)) @ fit.error_um**-2
    scores = np.log1p(odds) @ fit.objects - np.log(precisions) / 2
    if expected is not None:
        wider = HeightEstimate(
            expected.z_um, float(np.hypot(expected.error_um, precisions.max() ** -0.5))
        )
        scores += np.log(height_prior(candidates, wider))
    z_um = float(candidates[scores.argmax()])
    for _ in range(2):
        agreeing = (odds := _odds(fit, z_um)) / (1 + odds)
        weights = agreeing / fit.error_um**2
        z_um = float(weights @ fit.z_um / weights.sum())
    shared_um = float(weights @ fit.shared_um / weights.sum())
    alone_um = float(np.sqrt(agreeing.sum() / weights.sum()))
    error_um = min(alone_um, math.hypot(weights.sum() ** -0.5, shared_um, LEAST_ERROR_UM))
    log_odds = float(np.log1p(_odds(fit, z_um)) @ fit.objects)
    located = (agreeing > 0.5) & (fit.error_um < VAGUE_UM)
    elsewhere = ~located & np.isfinite(fit.error_um) & (np.abs(fit.z_um - z_um) > VAGUE_UM)
    objects, support, rivals = (float(on @ fit.objects) for on in (agreeing, located, elsewhere))
    return FocusPeak(z_um, error_um, agreeing, objects, log_odds, located, support, rivals)


def height_prior(z_um: Floats | float, expected: HeightEstimate) -> Floats:
    """The prior density of the focus per µm, with heavy tails for an unforeseen step."""
    gap_um = z_um - expected.z_um
    return np.asarray(
        0.98 * normal_pdf(gap_um, expected.error_um)
        + 0.014 * normal_pdf(gap_um, 3 * expected.error_um + 0.5)
        + 0.006 * np.exp(-np.abs(gap_um) / 6) / 12
    )


def normal_pdf(gap: Floats | float, width: Floats | float) -> Floats:
    return np.asarray(np.exp(-0.5 * (gap / width) ** 2) / (width * math.sqrt(math.tau)))


def odds_at(gap_um: Floats, error_um: Floats) -> Floats:
    """The odds that a patch `gap_um` from a height is an inlier at that height."""
    prior = (1 - OFF_SURFACE_SHARE) / OFF_SURFACE_SHARE
    return prior * normal_pdf(gap_um, error_um) * OFF_SURFACE_SPAN_UM


def _odds(fit: PatchFits, z_um: Floats | float) -> Floats:
    return odds_at(fit.z_um - z_um, fit.error_um)
