"""Small white-balanced samples of a field, which keep the checks on a specimen cheap."""

from collections.abc import Iterator

import cv2
import numpy as np

from smearscan.pipelines.blood.glass import glass_of_field
from smearscan.pipelines.blood.reduced import balance, resample
from smearscan.pipelines.field import Field, Image

_OVERVIEW_PX = 80
_SAMPLE_PX = 160
_SAMPLE_UM = 0.47
"""If the stated scale is right, a red cell is then 16 pixels wide."""
_ZOOMS = (1, 3, 1 / 3, 9, 1 / 9)
_SMALLEST_SAMPLE_PX = 24
_BLOCK_UM = 0.4
"""Given as the pixel size, this has the glass estimated in blocks of 36 pixels at any scale."""


def overview_of(pixels: Image) -> Image:
    return resample(pixels, min(1.0, _OVERVIEW_PX / np.sqrt(pixels.size / 3)))


def balanced(pixels: Image) -> Image:
    return balance(pixels, glass_of_field(pixels, _BLOCK_UM))


def samples(field: Field, overview: Image) -> Iterator[tuple[Image, float]]:
    """Squares around the balanced overview's most stained place, each with its pixel size in µm.

    In a film that place is a leukocyte, if there is one. The squares are of several
    magnifications, and the stated scale decides little more than which comes first.
    """
    red, green, blue = cv2.split(overview)
    stain = cv2.blur(cv2.subtract(cv2.max(red, blue), green), (3, 3))
    size = np.array(field.pixels.shape[1::-1])
    centre_px = (np.array(cv2.minMaxLoc(stain)[3]) + 0.5) / stain.shape[::-1] * size
    for step_px in dict.fromkeys(max(1.0, z * _SAMPLE_UM / field.pixel_um) for z in _ZOOMS):
        if size.min() >= _SMALLEST_SAMPLE_PX * step_px:
            width, height = sides = np.minimum(size, round(_SAMPLE_PX * step_px))
            x, y = np.clip(centre_px - sides / 2, 0, size - sides).astype(int)
            square = field.pixels[y : y + height, x : x + width]
            yield resample(square, 1 / step_px), step_px * field.pixel_um
