"""Tiles: small, flat-fielded pictures of fields, placed on the slide."""

from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.drivers.frame import Pixels

Floats = NDArray[np.float64]
Light = NDArray[np.float32]
"""(h, w) brightness, where bare glass is about 1."""
Darkness = NDArray[np.uint8]
"""(h, w) share of the light that the specimen takes, from 0 to 255."""

PITCH_UM = 1.0
LONGEST_SIDE = 400
REMEMBERED_FRAMES = 8
CELL_UM = 25.0
HAZE = 30
"""Darkness up to this that is wider than a cell is mucus or uneven light, and is taken off."""
FAINTEST = 10
"""Darkness below this is noise, or the lamp's flicker."""
LEAST_SPECIMEN_UM2 = 0.25
"""Of squared contrast. A nucleus has about 5."""


@dataclass(frozen=True)
class Tile:
    darkness: Darkness
    centre_um: Floats
    span_um: Floats
    """2×2. Its columns are the picture's width and height, as steps on the slide."""
    known: Darkness | None = None
    """1 where there is a picture. None if that is everywhere."""

    @cached_property
    def size(self) -> Floats:
        return np.array(self.darkness.shape[::-1], float)

    @cached_property
    def to_um(self) -> Floats:
        return self.span_um / self.size

    @cached_property
    def from_um(self) -> Floats:
        return np.asarray(np.linalg.inv(self.to_um), float)

    @cached_property
    def pitch_um(self) -> float:
        return float(np.hypot(*self.to_um[:, 0]))

    @cached_property
    def shows_specimen(self) -> bool:
        above = cv2.subtract(self.darkness, np.full_like(self.darkness, FAINTEST))
        return cv2.norm(above, cv2.NORM_L2SQR) * (self.pitch_um / 255) ** 2 > LEAST_SPECIMEN_UM2

    def place_um(self, pixel: Floats) -> Floats:
        """Of a (column, row)."""
        return self.centre_um + self.to_um @ (pixel - (self.size - 1) / 2)

    def share(self, place_um: Floats) -> Floats:
        """A place, from the centre, in widths and heights of the picture."""
        return self.from_um @ (place_um - self.centre_um) / self.size

    def map_to(self, other: "Tile") -> Floats:
        """The 2×3 affine map from this tile's pixels to `other`'s."""
        start = (other.share(self.place_um(np.zeros(2))) + 0.5) * other.size - 0.5
        return np.column_stack([other.from_um @ self.to_um, start])

    def coarser(self, factor: float) -> Self:
        width, height = (max(1, round(side / factor)) for side in self.size)
        small = cv2.resize(self.darkness, (width, height), interpolation=cv2.INTER_AREA)
        return replace(self, darkness=np.asarray(small, np.uint8))


class Background:
    """Vignetting and dust, which stay with the camera and must not register.

    A specimen only takes light, so they are what is left in the brightest of a few fields.
    """

    def __init__(self, shape: tuple[int, int], pixel_um: float) -> None:
        factor = max(1.0, PITCH_UM / pixel_um, max(shape) / LONGEST_SIDE)
        self._size = round(shape[1] / factor), round(shape[0] / factor)
        self._cell = np.ones((round(CELL_UM / (factor * pixel_um)) | 1,) * 2, np.uint8)
        self._recent: deque[Light] = deque(maxlen=REMEMBERED_FRAMES)

    def light(self, pixels: Pixels) -> Light:
        """`pixels` spans the frame at any resolution. Only four of them are read for each here."""
        width, height = self._size
        sparse = cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_NEAREST)
        green = cv2.extractChannel(sparse, 1) if sparse.ndim == 3 else sparse
        small = cv2.pyrDown(green).astype(np.float32)
        sample = np.sort(small[::8, ::8], axis=None)
        return np.asarray(small / max(float(sample[len(sample) * 19 // 20]), 1.0))

    def add(self, light: Light) -> None:
        self._recent.append(light)

    def darkness(self, light: Light) -> Darkness:
        glass = light.copy()
        for other in self._recent:
            np.maximum(glass, other, out=glass)
        if len(self._recent) < 3:  # Too few to have shown glass everywhere.
            glass = np.asarray(cv2.morphologyEx(glass, cv2.MORPH_CLOSE, self._cell), np.float32)
        darkness = darkness_against(light, glass)
        haze = np.minimum(cv2.morphologyEx(darkness, cv2.MORPH_OPEN, self._cell), HAZE)
        return np.asarray(darkness - haze, np.uint8)


def darkness_against(light: Light, glass: Light) -> Darkness:
    glass = np.maximum(light, glass)
    return np.asarray(cv2.divide(glass - light, glass, scale=255, dtype=cv2.CV_8U), np.uint8)
