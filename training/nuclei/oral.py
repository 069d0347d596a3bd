"""Real examples from the oral set. It marks centres only, so outlines are model-labelled."""

from pathlib import Path

import cv2
import numpy as np

from smearscan.pipelines.dna.light import shrink
from training.datasets.marked import marked_nuclei
from training.nuclei.inputs import REDUCED_UM
from training.nuclei.objects import UNKNOWN
from training.nuclei.scenes import MAPS

_CORE_UM, _DOUBT_UM = 2.8, 5.5


class OralSlides:
    def __init__(self, data: Path, names: list[str]) -> None:
        self.slides = []
        for marked in marked_nuclei(data, "nuclei-oral"):
            if marked.name in names:
                pixels, scale = marked.field.pixels, 1.5 * marked.field.pixel_um / REDUCED_UM
                size = round(pixels.shape[1] * scale), round(pixels.shape[0] * scale)
                light = shrink(pixels, size)
                light /= np.percentile(light, 90, axis=(0, 1)).astype(np.float32)
                stained = np.argwhere(light[..., 1] < 0.8)[:, ::-1]
                self.slides.append((light, marked.points_px * scale, stained))

    def example(self, rng: np.random.Generator, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Light and maps around a nucleus or anything stained, turned and scaled at random."""
        light, points, stained = self.slides[rng.integers(len(self.slides))]
        centre = rng.choice(points if rng.random() < 0.5 else stained) + rng.uniform(-40, 40, 2)
        zoom = rng.uniform(0.8, 1.35)
        warp = cv2.getRotationMatrix2D(tuple(centre), rng.uniform(0, 360), zoom / 1.5)
        warp[:, 2] += size / 2 - centre
        colour = cv2.warpAffine(light, warp, (size, size), borderValue=(1, 1, 1))
        maps = np.full((len(MAPS), size, size), UNKNOWN, np.float32)
        places = points @ warp[:, :2].T + warp[:, 2]
        x, y = places[(np.abs(places - size / 2) < size / 2 + 12).all(1)].T[..., None, None]
        axis = np.arange(size)
        away_um = np.hypot(axis - x, axis[:, None] - y).min(0, initial=999) * REDUCED_UM / zoom
        maps[0][away_um > _DOUBT_UM], maps[0][away_um < 1.4] = 0, 1
        maps[1] = np.clip(1 - (away_um / _CORE_UM) ** 2, 0, 1)
        maps[3][away_um < _CORE_UM] = 0
        return colour @ rng.dirichlet((1, 3, 0.5)).astype(np.float32), maps
