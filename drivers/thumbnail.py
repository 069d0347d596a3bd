"""Reduced frames, to tell quickly whether the picture has changed."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from smearscan.drivers.frame import Pixels, green

SAMPLE_UM = 0.6
MOST_SAMPLES = 384
LEAST_CHANGE = 0.01
SAME_WITHIN = 0.2
"""Of the contrast. A cell's edge changes by that much when it moves by about 1 µm."""
CELL_CONTRAST = 0.15


def brightness(pixels: Pixels, white_level: int) -> float | None:
    """Of the glass, as a share of the range. None for a black or saturated frame."""
    step = max(1, min(pixels.shape[:2]) // 32)
    sample = pixels[::step, ::step] / white_level
    level = float(np.quantile(sample, 0.9))
    return level if level > 0.03 and sample.mean() < 0.99 else None


@dataclass(frozen=True)
class Thumbnail:
    detail: Pixels
    """(h, w) departure from the local brightness, as a share of it, at the scale of a cell."""
    contrast: float
    noise: float
    """The largest difference that noise makes between two thumbnails."""

    @classmethod
    def of(cls, pixels: Pixels, pixel_um: float) -> Self:
        step = max(1, round(SAMPLE_UM / pixel_um), max(pixels.shape) // MOST_SAMPLES)
        grey = green(pixels[::step, ::step]).astype(np.float32)
        small = cv2.GaussianBlur(cv2.pyrDown(grey), (0, 0), 1)
        level = max(cv2.mean(small)[0], 1.0)
        detail = (small - cv2.blur(small, (21, 21))) / level
        grain = float(np.median(np.abs(np.diff(grey[::8], n=2, axis=1)))) / level
        return cls(detail, float(np.abs(detail).max()), max(LEAST_CHANGE, grain))

    @property
    def has_cells(self) -> bool:
        return self.contrast > max(CELL_CONTRAST, self.noise)

    def agrees_with(self, other: Self) -> bool:
        """Whether both show the same place at about the same focus, whatever the light."""
        if self.detail.shape != other.detail.shape:
            return False
        within = max(SAME_WITHIN * max(self.contrast, other.contrast), self.noise, other.noise)
        return cv2.norm(self.detail, other.detail, cv2.NORM_INF) <= within

    def resembles(self, other: Self) -> bool:
        """Whether both show the same cells, though blurred or a few µm apart."""
        norms = cv2.norm(self.detail) * cv2.norm(other.detail)
        return float(np.vdot(self.detail, other.detail)) > 0.3 * norms
