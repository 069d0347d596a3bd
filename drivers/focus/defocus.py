"""What one frame tells of its own focus, learned from the stacks taken on this slide.

Blur against the slide's usual look tells how far off it is. Where red and blue focus apart from
green, their blur against green's tells which way. Each cue is trusted as far as it has held.
"""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from smearscan.drivers.focus.spectra import Floats, Spectra, added_blur, joined
from smearscan.drivers.focus.stack import (
    Fit,
    Lens,
    Peak,
    Stack,
    bell,
    green_of,
    plausibility,
)
from smearscan.drivers.focus.surface import Height

SHARP_UM = 0.65
REMEMBERED_STACKS = 32
LEAST_STACKS = 5
USUAL_LENS = Lens(spread=0.15, spread_error=0.15, softness_um2=0.1)
"""A first guess, for an objective of NA 0.6 to 0.9."""
PLAIN_BLUR_UM2 = 0.6
"""Beyond this a patch is plainly blurred, and neither cue says by how much."""


@dataclass(frozen=True)
class Lesson:
    """The patches of one stack that lie on the surface, in its sharpest frame."""

    green: Spectra
    colour: Floats
    defocus_um: Floats
    colour_gain: Floats
    """How the colour differences change with each µm of defocus."""


@dataclass(frozen=True)
class Scatter:
    """Where a cue stands at focus, and how it varies between fields and between patches."""

    centre: float
    field: float
    patch: float

    def error(self, patches: int) -> float:
        return float(np.hypot(self.field, self.patch * np.sqrt(1.5 / patches)))


@dataclass(frozen=True)
class Reading:
    blurred_chance: float
    likeliest_z_um: float
    by_colour: Height | None


class Cues:
    def __init__(self, pixel_um: float) -> None:
        self.lens, self._pixel_um = USUAL_LENS, pixel_um
        self._softnesses: deque[float] = deque(maxlen=9)
        self._spreads: deque[float] = deque(maxlen=9)
        self._lessons: deque[Lesson] = deque(maxlen=REMEMBERED_STACKS)
        self._usual: tuple[Spectra, Scatter] | None = None
        self._colour: tuple[Floats, Scatter] | None = None

    @property
    def knows_spread(self) -> bool:
        return len(self._spreads) >= 2

    @property
    def colour_error_um(self) -> float:
        return np.inf if self._colour is None else self._colour[1].field

    @property
    def tolerance_um(self) -> float:
        """How far off a sharp frame may be. It widens for objectives of low aperture."""
        return max(SHARP_UM, min(0.12 / self.lens.spread**0.5, 1.8 * self._pixel_um))

    @property
    def telling_step_um(self) -> float:
        """The shortest step in focus that changes the blur enough to measure."""
        return max(1.1 * self.tolerance_um, float(0.25 / self.lens.spread**0.5))

    def learn(self, stack: Stack, fit: Fit, rises_um: Floats, peak: Peak) -> None:
        on = peak.agreeing > 0.5
        defocus_um = np.array(stack.heights_um) - peak.z_um
        order = np.argsort(np.abs(defocus_um))
        near = defocus_um[np.abs(defocus_um) < 5 * self.tolerance_um]
        if not on.any() or len(near) < 2 or np.ptp(near) < 0.5:
            return
        if len(near) > 2 and np.ptp(near) > 1.8:
            self._spreads.append(max(float(np.median(fit.spread[on])), 0.005))
            spread = float(np.median(self._spreads))
            error = spread * (0.1 if self.knows_spread else 0.25)
            self.lens = replace(self.lens, spread=spread, spread_error=error)
        best = order[0]
        other = next((i for i in order if abs(defocus_um[i] - defocus_um[best]) > 0.45), order[1])
        here, there = (_colour_blur(stack.looks[i])[on] for i in (best, other))
        gain = np.median(there - here, axis=0) / (defocus_um[other] - defocus_um[best] + 1e-9)
        green = green_of(stack.looks[best])[on]
        self._softnesses.append(float(np.median(green.softness_um2)))
        self.lens = replace(self.lens, softness_um2=float(np.median(self._softnesses)))
        self._lessons.append(Lesson(green, here, defocus_um[best] - rises_um[on], gain))
        if len(self._lessons) >= LEAST_STACKS:
            self._usual = self._fit_usual_look()
            self._colour = self._fit_colour() if here.shape[1] else None

    def blur_um2(self, look: Spectra) -> Floats | None:
        """Each patch's blur against the slide's usual look in focus."""
        if self._usual is None:
            return None
        return added_blur(self._usual[0], green_of(look), False)[0] - self._usual[1].centre

    def read(self, stack: Stack, expected: Height) -> Reading:
        """Weigh the stack's first frame against the height that the surface predicts."""
        look, z_um = stack.looks[0], stack.heights_um[0]
        blur = self.blur_um2(look)
        if blur is None or self._usual is None:
            return Reading(1.0, expected.z_um, None)
        defocus_um = np.linspace(-8, 8, 241) * self.tolerance_um
        chances = plausibility(z_um - defocus_um, expected)
        seen = min(float(np.quantile(blur, 0.5, method="lower")), PLAIN_BLUR_UM2)
        tilt = float(np.median(stack.rises_um**2))
        due = np.minimum(self.lens.spread * (defocus_um**2 + tilt), PLAIN_BLUR_UM2)
        error = np.hypot(self._usual[1].error(len(blur)), 0.25 * due)
        chances *= 0.97 * bell(seen - due, error) + 0.03 * bell(seen - due, 4 * error) + 0.003
        by_colour = self._by_colour(stack, blur < PLAIN_BLUR_UM2)
        if by_colour is not None:
            gap_um, error_um = z_um - defocus_um - by_colour.z_um, by_colour.error_um
            chances *= 0.97 * bell(gap_um, error_um) + 0.03 * bell(gap_um, 3 * error_um + 1)
        blurred = float(
            chances[np.abs(defocus_um) > 0.92 * self.tolerance_um].sum() / chances.sum()
        )
        if seen >= PLAIN_BLUR_UM2 / 2:
            blurred = 1.0
        return Reading(blurred, z_um - float(defocus_um[chances.argmax()]), by_colour)

    def _by_colour(self, stack: Stack, clear: NDArray[np.bool_]) -> Height | None:
        if self._colour is None or not clear.any():
            return None
        direction, scatter = self._colour
        defocus_um = _colour_blur(stack.looks[0]) @ direction - scatter.centre + stack.rises_um
        middle_um, count = float(np.median(defocus_um[clear])), int(clear.sum())
        disagreement_um = 1.8 * np.median(np.abs(defocus_um[clear] - middle_um)) / count**0.5
        by_slope_um = 0.4 * np.median(stack.rises_um[clear])
        error_um = np.hypot(max(scatter.error(count), disagreement_um), by_slope_um)
        return Height(stack.heights_um[0] - middle_um, float(error_um))

    def _fit_usual_look(self) -> tuple[Spectra, Scatter]:
        every = joined([lesson.green for lesson in self._lessons], np.concatenate)
        shape = np.median(every.power / every.detail[:, None], axis=0)
        usual = Spectra(shape, shape * 1e-3, np.median(every.rate, axis=0))
        ends = np.cumsum([len(lesson.defocus_um) for lesson in self._lessons])[:-1]
        blur = np.split(added_blur(usual, every, False)[0], ends)
        at_focus = [
            seen - self.lens.spread * lesson.defocus_um**2
            for seen, lesson in zip(blur, self._lessons, strict=True)
        ]
        return usual, _scatter(at_focus, floor=0.05 * self.lens.spread)

    def _fit_colour(self) -> tuple[Floats, Scatter] | None:
        """The mix of the two colour differences that follows defocus best and content least."""
        gain = np.median([lesson.colour_gain for lesson in self._lessons], axis=0)
        at_focus = [ls.colour - np.outer(ls.defocus_um, gain) for ls in self._lessons]
        medians = np.array([np.median(values, axis=0) for values in at_focus])
        covariance = np.cov(medians.T)
        ridge = np.trace(covariance) / len(medians) + 1e-7
        direction = np.linalg.solve(covariance + ridge * np.eye(2), gain)
        direction = direction / (direction @ gain + 1e-12)
        scatter = _scatter([values @ direction for values in at_focus], floor=0.06)
        gains = np.array([lesson.colour_gain @ direction for lesson in self._lessons])
        consistent = np.median(np.abs(gains - 1)) < 0.5
        return (direction, scatter) if consistent and scatter.field < self.tolerance_um else None


def _colour_blur(look: Spectra) -> Floats:
    """(patch, 2): the blur of red and of blue against green's. (patch, 0) for a grey camera."""
    if len(look.power) == 1:
        return np.empty((look.power.shape[1], 0))
    return added_blur(look[1], look[::2], same_contrast=False)[0].T


def _scatter(fields: list[Floats], floor: float) -> Scatter:
    """Widened where few fields were seen, and for the settings that were fitted to them."""
    medians = np.array([np.median(values) for values in fields])
    centre, count = float(np.median(medians)), len(medians)
    between = np.sqrt(np.mean((medians - centre) ** 2) * (count + 2) / (count - 3))
    patch = 1.5 * float(np.median(np.abs(np.concatenate(fields) - centre)))
    return Scatter(centre, float(np.hypot(between, floor)), patch)
