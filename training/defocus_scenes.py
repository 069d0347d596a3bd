"""Sharp nuclei to blur for training: drawn ones of many kinds, and real ones."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import fft

from smearscan.pipelines.dna.faint import outline_at
from smearscan.pipelines.field import Field
from training.defocus_optics import FREQUENCY, PIXEL_UM, SIDE_PX, Floats, gaussian, log_uniform

ORAL_TRAINING_SLIDE = "000057.jpg"
_Y, _X = (np.mgrid[:SIDE_PX, :SIDE_PX].astype(np.float32) - SIDE_PX / 2) * PIXEL_UM


@dataclass(frozen=True)
class Scene:
    light: Floats
    mask: Floats
    own_blur_um: float = 0.0
    """What the microscope that took a real nucleus is taken to have added already."""


class Painter:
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


def turned(rng: Generator, scene: Scene, scale: float) -> Scene:
    """A real nucleus at a new angle and size, in the middle of a training frame."""
    middle = np.array(scene.light.shape[::-1]) / 2
    matrix = cv2.getRotationMatrix2D(tuple(middle), rng.uniform(0, 360), scale)
    matrix[:, 2] += SIDE_PX / 2 - middle
    light, mask = (
        cv2.warpAffine(image, matrix, (SIDE_PX, SIDE_PX), flags=cv2.INTER_CUBIC, borderMode=border)
        for image, border in ((scene.light, cv2.BORDER_REFLECT), (scene.mask, cv2.BORDER_CONSTANT))
    )
    return Scene(light, mask, scene.own_blur_um * scale)


def _real(green: Floats, x: float, y: float, pixel_um: float, own_blur_um: float) -> Scene | None:
    side = round(SIDE_PX * PIXEL_UM / pixel_um)
    method = cv2.INTER_AREA if pixel_um < PIXEL_UM else cv2.INTER_CUBIC
    cut = cv2.getRectSubPix(green, (side, side), (round(x) + 0.5, round(y) + 0.5))
    light = cv2.resize(cut.astype(np.float32), (SIDE_PX, SIDE_PX), interpolation=method)
    patch = outline_at(Field(light, PIXEL_UM), SIDE_PX / 2, SIDE_PX / 2, reach_um=9)
    if patch is None or patch.mask.sum() * PIXEL_UM**2 < 10:
        return None
    mask = np.zeros_like(light)
    height, width = patch.mask.shape
    mask[patch.y0 : patch.y0 + height, patch.x0 : patch.x0 + width] = patch.mask
    return Scene(light / float(np.percentile(light, 98)), mask, own_blur_um)


def blood_nuclei(data: Path) -> list[Scene]:
    """Taken under oil, so sharper than any dry objective shows them."""
    scenes = []
    for folder, pixel_um in (("cells-barcelona", 0.1), ("cells-munich", 0.071)):
        labels = pd.read_csv(data / folder / "labels.csv")
        for name in labels.image[~labels.label.isin(["platelet", "smudge"])][::2]:
            green = cv2.imread(str(data / folder / "images" / name))[..., 1].copy()
            top, left = (np.array(green.shape) // 2 - 30).tolist()
            _, _, (x, y), _ = cv2.minMaxLoc(cv2.blur(green, (31, 31))[top:, left:][:60, :60])
            scenes.append(_real(green, left + x, top + y, pixel_um, own_blur_um=0.2))
    return [scene for scene in scenes if scene]


def oral_nuclei(data: Path) -> list[Scene]:
    """The sharper half of one slide's Pap-stained nuclei: the rest may lie out of focus."""
    points = pd.read_csv(data / "nuclei-oral" / "nuclei.csv")
    points = points[points.image == ORAL_TRAINING_SLIDE]
    green = cv2.imread(str(data / "nuclei-oral" / "images" / ORAL_TRAINING_SLIDE))[..., 1].copy()
    found = [_real(green, x, y, 0.25, 0.36) for x, y in zip(points.x, points.y, strict=True)]
    ranked = sorted((scene for scene in found if scene), key=_steepness, reverse=True)
    return ranked[: len(ranked) // 2]


def _steepness(scene: Scene) -> float:
    near = cv2.dilate(scene.mask, np.ones((7, 7), np.uint8)) > 0
    fine, coarse = (
        np.hypot(*np.gradient(cv2.GaussianBlur(scene.light, (0, 0), sigma)))[near].mean()
        for sigma in (1.5, 6)
    )
    return float(fine / coarse)
