"""Sharp nuclei to blur for training: drawn ones of many kinds."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft

from training.defocus.optics import FREQUENCY, PIXEL_UM, SIDE_PX, Floats, gaussian
from training.sampling import log_uniform

_Y, _X = (np.mgrid[:SIDE_PX, :SIDE_PX].astype(np.float32) - SIDE_PX / 2) * PIXEL_UM


@dataclass(frozen=True)
class SharpNucleus:
    light: Floats
    mask: Floats
    own_blur_um: float = 0.0
    """What the microscope that took a real nucleus is taken to have added already."""


class NucleusRenderer:
    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        sizes_um = np.geomspace(0.1, 4, 240)
        self._noises = [self._noise(size_um) for size_um in sizes_um], sizes_um

    def _noise(self, size_um: float) -> Floats:
        white = fft.rfft2(self.rng.standard_normal((SIDE_PX, SIDE_PX), np.float32))
        noise = fft.irfft2(white * gaussian(float(size_um), FREQUENCY))
        return np.tile((noise - noise.mean()) / noise.std(), (2, 2))

    def noise(self, low_um: float, high_um: float) -> Floats:
        noises, sizes_um = self._noises
        x, y = self.rng.integers(SIDE_PX, size=2)
        noise = noises[np.searchsorted(sizes_um, log_uniform(self.rng, low_um, high_um))]
        return noise[y : y + SIDE_PX, x : x + SIDE_PX]

    def _radius(self, radius_um: float, x_um: float, y_um: float) -> Floats:
        """The distance from an irregular ellipse's centre, as a share of the way to its edge."""
        angle, stretch = self.rng.uniform(0, np.pi), 1 + min(abs(self.rng.normal(0, 0.22)), 0.6)
        cos, sin, x, y = float(np.cos(angle)), float(np.sin(angle)), _X - x_um, _Y - y_um
        along, across = (x * cos + y * sin) / stretch, (y * cos - x * sin) * stretch
        wobble = self.noise(0.8, 3.5) * log_uniform(self.rng, 0.005, 0.07)
        return np.sqrt(along**2 + across**2) / radius_um * (1 + wobble)

    def nucleus(self, radius_um: float, x_um: float = 0, y_um: float = 0) -> tuple[Floats, Floats]:
        """Optical density with a mean of about one, and the mask."""
        rng = self.rng
        radius = self._radius(radius_um, x_um, y_um)
        depth_um = (1 - radius) * radius_um
        softness_um = rng.uniform(0.03, 0.12) if rng.random() < 0.65 else rng.uniform(0.1, 0.4)
        density = 0.5 + 0.5 * np.tanh(depth_um / softness_um)
        if rng.random() < 0.55:  # a dome rather than a slab
            dome = np.maximum(1 - radius**2, 1e-6) ** rng.uniform(0.2, 0.6)
            density *= 1 + min(rng.uniform(0.2, 1.4), 1) * (1.3 * dome - 1)
        if rng.random() < 0.3:  # chromatin along the membrane
            rim = np.minimum((depth_um / rng.uniform(0.3, 0.9)) ** 2, 30)
            density *= 1 + rng.uniform(0.1, 0.9) * np.exp(-rim)
        chromatin = self.noise(0.12, 0.7) * log_uniform(rng, 0.03, 0.45)
        if rng.random() < 0.6:
            chromatin = chromatin + self.noise(0.4, 1.6) * rng.uniform(0, 0.25)
        if rng.random() < 0.3:  # clumps, or nucleoli that take no stain
            chromatin = chromatin + (self.noise(0.25, 1) > 1.6) * np.float32(rng.uniform(-0.7, 0.8))
        if rng.random() < 0.06:  # grains of silver
            chromatin = chromatin + (self.noise(0.2, 0.7) > 1.9) * np.float32(rng.uniform(0.8, 1.8))
        return density * np.exp(chromatin), (radius < 1).astype(np.float32)

    def cytoplasm(self) -> Floats:
        """Optical density of sheets, folds and granules."""
        rng = self.rng
        density = np.zeros((SIDE_PX, SIDE_PX), np.float32)
        for _ in range(rng.integers(1, 4)):
            radius = self._radius(rng.uniform(7, 30), *map(float, rng.normal(0, 7, 2)))
            density += np.clip((1 - radius) * log_uniform(rng, 3, 80), 0, 1) * rng.uniform(0.2, 0.7)
        grain = self.noise(0.12, 0.6) * log_uniform(rng, 0.02, 0.25)
        density *= np.exp(grain + self.noise(0.8, 3.5) * rng.uniform(0, 0.3))
        if rng.random() < 0.3:
            density += (np.abs(self.noise(2, 3.9)) < 0.07) * np.float32(rng.uniform(0.1, 0.5))
        return density

    def clutter(self, clear_um: float) -> Floats:
        """Light that passes neighbouring nuclei and specks."""
        rng = self.rng
        radius_um, angle = log_uniform(rng, 0.5, 6), rng.uniform(0, 2 * np.pi)
        away_um = (clear_um + radius_um) * rng.uniform(0.9, 1.5)
        place = float(away_um * np.cos(angle)), float(away_um * np.sin(angle))
        density = self.nucleus(radius_um, *place)[0]
        if rng.random() < 0.3:
            density += (self.noise(0.2, 0.6) > 3) * np.float32(0.7)
        return density
