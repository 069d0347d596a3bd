"""Estimate defocus in µm from a frame's power spectrum, relative to this slide's sharp frames.

Added blur gives the size of the defocus. Axial chromatic aberration, the blur of red and blue
relative to green, gives its sign. Each cue is weighted by its scatter in recent focus stacks.
"""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from smearscan.drivers.focus.spectra import Floats, Spectra, added_blur, joined
from smearscan.drivers.focus.stack import (
    BlurModel,
    FocusPeak,
    FocusStack,
    PatchFits,
    green_of,
    height_prior,
    normal_pdf,
)
from smearscan.drivers.focus.surface import HeightEstimate

SHARP_UM = 0.65
REMEMBERED_STACKS = 32
LEAST_STACKS = 5
DEFAULT_BLUR_MODEL = BlurModel(curvature=0.15, curvature_error=0.15, softness_um2=0.1)
"""A first guess, for an objective of NA 0.6 to 0.9."""
SATURATED_BLUR_UM2 = 0.6
"""Beyond this both cues saturate: a patch is blurred by an unknown amount."""


@dataclass(frozen=True)
class FocusSample:
    """The patches of one stack that lie on the focus surface, in its sharpest frame."""

    green: Spectra
    colour: Floats
    """(patch, 2) blur of red and of blue relative to green, in µm²."""
    defocus_um: Floats
    colour_gain: Floats
    """How the colour differences change with each µm of defocus."""


@dataclass(frozen=True)
class Scatter:
    """A cue's value at focus, and its standard deviations between fields and between patches."""

    centre: float
    field: float
    patch: float

    def error(self, patches: int) -> float:
        """The standard error of the cue's median over this many patches of one field."""
        return float(np.hypot(self.field, self.patch * np.sqrt(1.5 / patches)))


@dataclass(frozen=True)
class DefocusEstimate:
    """From one frame: the chance of blur, the most probable focus, and the chromatic cue's."""

    blurred_chance: float
    likeliest_z_um: float
    by_colour: HeightEstimate | None


class DefocusEstimator:
    """Single-frame defocus, fitted to the focus stacks taken on this slide."""

    def __init__(self, pixel_um: float) -> None:
        self.blur_model, self._pixel_um = DEFAULT_BLUR_MODEL, pixel_um
        self._softnesses: deque[float] = deque(maxlen=9)
        self._curvatures: deque[float] = deque(maxlen=9)
        self._samples: deque[FocusSample] = deque(maxlen=REMEMBERED_STACKS)
        self._reference: tuple[Spectra, Scatter] | None = None
        self._colour: tuple[Floats, Scatter] | None = None

    @property
    def knows_curvature(self) -> bool:
        return len(self._curvatures) >= 2

    @property
    def colour_error_um(self) -> float:
        return np.inf if self._colour is None else self._colour[1].field

    @property
    def tolerance_um(self) -> float:
        """The largest defocus of a sharp frame. It widens for objectives of low aperture."""
        return max(SHARP_UM, min(0.12 / self.blur_model.curvature**0.5, 1.8 * self._pixel_um))

    @property
    def measurable_step_um(self) -> float:
        """The shortest step in focus that changes the blur enough to measure."""
        return max(1.1 * self.tolerance_um, float(0.25 / self.blur_model.curvature**0.5))

    def update(self, stack: FocusStack, fit: PatchFits, rises_um: Floats, peak: FocusPeak) -> None:
        """Refit the blur model and both cues with a stack whose focus is `peak`."""
        on = peak.located
        defocus_um = np.array(stack.heights_um) - peak.z_um
        order = np.argsort(np.abs(defocus_um))
        near = defocus_um[np.abs(defocus_um) < 5 * self.tolerance_um]
        if not on.any() or len(near) < 2 or np.ptp(near) < 0.5:
            return
        if len(near) > 2 and np.ptp(near) > 1.8:
            self._curvatures.append(max(float(np.median(fit.curvature[on])), 0.005))
            curvature = float(np.median(self._curvatures))
            error = curvature * (0.1 if self.knows_curvature else 0.25)
            self.blur_model = replace(self.blur_model, curvature=curvature, curvature_error=error)
        best = order[0]
        other = next((i for i in order if abs(defocus_um[i] - defocus_um[best]) > 0.45), order[1])
        here, there = (_colour_blur(stack.spectra[i])[on] for i in (best, other))
        gain = np.median(there - here, axis=0) / (defocus_um[other] - defocus_um[best] + 1e-9)
        green = green_of(stack.spectra[best])[on]
        self._softnesses.append(float(np.median(green.softness_um2)))
        self.blur_model = replace(self.blur_model, softness_um2=float(np.median(self._softnesses)))
        self._samples.append(FocusSample(green, here, defocus_um[best] - rises_um[on], gain))
        if len(self._samples) >= LEAST_STACKS:
            self._reference = self._fit_reference()
            self._colour = self._fit_colour() if here.shape[1] else None

    def blur_um2(self, spectra: Spectra) -> Floats | None:
        """(patch,) blur relative to this slide's sharp frames. None until enough are seen."""
        if self._reference is None:
            return None
        reference, scatter = self._reference
        return added_blur(reference, green_of(spectra), False)[0] - scatter.centre

    def estimate(self, stack: FocusStack, expected: HeightEstimate) -> DefocusEstimate:
        """The posterior of the stack's first frame's defocus, with `expected` as the prior."""
        spectra, z_um = stack.spectra[0], stack.heights_um[0]
        blur = self.blur_um2(spectra)
        if blur is None or self._reference is None:
            return DefocusEstimate(1.0, expected.z_um, None)
        defocus_um = np.linspace(-8, 8, 241) * self.tolerance_um
        chances = height_prior(z_um - defocus_um, expected)
        seen = min(float(np.quantile(blur, 0.5, method="lower")), SATURATED_BLUR_UM2)
        tilt = float(np.median(stack.rises_um**2))
        due = np.minimum(self.blur_model.curvature * (defocus_um**2 + tilt), SATURATED_BLUR_UM2)
        error = np.hypot(self._reference[1].error(len(blur)), 0.25 * due)
        chances *= _likelihood(seen - due, error, 4 * error) + 0.003
        by_colour = self._by_colour(stack, blur < SATURATED_BLUR_UM2)
        if by_colour is not None:
            gap_um, error_um = z_um - defocus_um - by_colour.z_um, by_colour.error_um
            chances *= _likelihood(gap_um, error_um, 3 * error_um + 1)
        blurred = float(
            chances[np.abs(defocus_um) > 0.92 * self.tolerance_um].sum() / chances.sum()
        )
        if seen >= SATURATED_BLUR_UM2 / 2:
            blurred = 1.0
        return DefocusEstimate(blurred, z_um - float(defocus_um[chances.argmax()]), by_colour)

    def _by_colour(self, stack: FocusStack, clear: NDArray[np.bool_]) -> HeightEstimate | None:
        if self._colour is None or not clear.any():
            return None
        direction, scatter = self._colour
        defocus_um = _colour_blur(stack.spectra[0]) @ direction - scatter.centre + stack.rises_um
        middle_um, count = float(np.median(defocus_um[clear])), int(clear.sum())
        disagreement_um = 1.8 * np.median(np.abs(defocus_um[clear] - middle_um)) / count**0.5
        by_slope_um = 0.4 * np.median(stack.rises_um[clear])
        error_um = np.hypot(max(scatter.error(count), disagreement_um), by_slope_um)
        return HeightEstimate(stack.heights_um[0] - middle_um, float(error_um))

    def _fit_reference(self) -> tuple[Spectra, Scatter]:
        every = joined([sample.green for sample in self._samples], np.concatenate)
        shape = np.median(every.power / every.detail[:, None], axis=0)
        reference = Spectra(shape, shape * 1e-3, np.median(every.rate, axis=0))
        ends = np.cumsum([len(sample.defocus_um) for sample in self._samples])[:-1]
        blur = np.split(added_blur(reference, every, False)[0], ends)
        at_focus = [
            seen - self.blur_model.curvature * sample.defocus_um**2
            for seen, sample in zip(blur, self._samples, strict=True)
        ]
        return reference, _scatter(at_focus, floor=0.05 * self.blur_model.curvature)

    def _fit_colour(self) -> tuple[Floats, Scatter] | None:
        """The mix of the two colour differences that follows defocus best and content least."""
        gain = np.median([sample.colour_gain for sample in self._samples], axis=0)
        at_focus = [sample.colour - np.outer(sample.defocus_um, gain) for sample in self._samples]
        medians = np.array([np.median(values, axis=0) for values in at_focus])
        covariance = np.cov(medians.T)
        ridge = np.trace(covariance) / len(medians) + 1e-7
        direction = np.linalg.solve(covariance + ridge * np.eye(2), gain)
        direction = direction / (direction @ gain + 1e-12)
        scatter = _scatter([values @ direction for values in at_focus], floor=0.06)
        gains = np.array([sample.colour_gain @ direction for sample in self._samples])
        consistent = np.median(np.abs(gains - 1)) < 0.5
        return (direction, scatter) if consistent and scatter.field < self.tolerance_um else None


def _likelihood(gap: Floats, error: Floats | float, outlier_error: Floats | float) -> Floats:
    """A normal density with a share of outliers."""
    return 0.97 * normal_pdf(gap, error) + 0.03 * normal_pdf(gap, outlier_error)


def _colour_blur(spectra: Spectra) -> Floats:
    """(patch, 2): the blur of red and of blue against green's. (patch, 0) for a grey camera."""
    if len(spectra.power) == 1:
        return np.empty((spectra.power.shape[1], 0))
    return added_blur(spectra[1], spectra[::2], same_contrast=False)[0].T


def _scatter(fields: list[Floats], floor: float) -> Scatter:
    """Widened where few fields were seen, and for the settings that were fitted to them."""
    medians = np.array([np.median(values) for values in fields])
    centre, count = float(np.median(medians)), len(medians)
    between = np.sqrt(np.mean((medians - centre) ** 2) * (count + 2) / (count - 3))
    patch = 1.5 * float(np.median(np.abs(np.concatenate(fields) - centre)))
    return Scatter(centre, float(np.hypot(between, floor)), patch)
