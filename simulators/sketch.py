"""Drawing in µm, so that an object looks the same at any pixel size and camera angle."""

import math

import numpy as np

from smearscan.simulators.texture import BANK_PX, GRAIN_PX, Array, mottle, ramp

SKETCH_REACH_UM = 14.0


class Sketch:
    """A grid of places around an object's centre, turned by the object's own random angle.

    Shapes are arrays of the distance to their edge in µm, negative inside.
    """

    def __init__(self, x_um: Array, y_um: Array, pitch_um: float, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.pitch_um = pitch_um
        self.slide_x_um, self.slide_y_um = x_um, y_um
        self.x_um, self.y_um = _turned(x_um, y_um, self.between(0, math.tau))

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def noise(self, grain_um: float) -> Array:
        # Near the middle of the pattern nothing wraps around, which is five times faster.
        room = max(1 - 2 * SKETCH_REACH_UM * GRAIN_PX / grain_um / BANK_PX, 0.25)
        return mottle(self.x_um, self.y_um, grain_um, 0.5 + room * (self.rng.random(2) - 0.5))

    def oval(
        self, radius_um: float, aspect: float = 1, at_um: tuple[float, float] = (0, 0)
    ) -> Array:
        """An ellipse along x with the area of a disc of this radius."""
        x, y = self.x_um - at_um[0], self.y_um - at_um[1]
        return np.asarray(np.sqrt(x * x * (1 / aspect) + y * y * aspect) - radius_um)

    def uneven(self, shape: Array, by_um: float, grain_um: float) -> Array:
        return np.asarray(shape + by_um * np.clip(self.noise(grain_um), -2, 2))

    def fill(self, shape: Array, soft_um: float = 0) -> Array:
        half_um = max(self.pitch_um, soft_um) / 2
        return ramp(shape, half_um, -half_um)


def _turned(x: Array, y: Array, angle: float) -> tuple[Array, Array]:
    cos, sin = math.cos(angle), math.sin(angle)
    return cos * x + sin * y, cos * y - sin * x


def tinted(amount: Array, density: tuple[float, float, float] | Array) -> Array:
    """(3, H, W) optical density of `amount` of a dye."""
    return np.asarray(np.asarray(density, np.float32)[:, None, None] * amount)
