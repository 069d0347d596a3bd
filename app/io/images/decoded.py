"""A decoded image, in the one form that protocols take."""

from dataclasses import dataclass

import cv2
import numpy as np

from smearscan.configs.errors import UserError
from smearscan.pipelines.field import Image

MOST_PIXELS = 200_000_000
"""The most that is decoded at once. Tiled whole-slide images are read piece by piece."""
SENSOR_BITS = (8, 10, 12, 14, 16)


@dataclass(frozen=True)
class DecodedImage:
    pixels: Image
    white_level: int
    pixel_um: float | None = None


def refuse_too_large(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise UserError(
            f"it has {width}×{height} pixels, and the limit is {MOST_PIXELS:,}. "
            "Save it as a tiled TIFF"
        )


def as_decoded_image(pixels: Image, pixel_um: float | None = None) -> DecodedImage:
    """Drop alpha, recognise grey that was saved as colour, and find the sensor's range."""
    if pixels.dtype not in (np.uint8, np.uint16):
        raise UserError(f"its pixels are {pixels.dtype}. Save it with 8 or 16 bits a channel")
    if pixels.ndim not in (2, 3) or pixels.shape[2:] > (4,) or not pixels.size:
        raise UserError(f"its shape is {pixels.shape}, which is neither grey nor RGB")
    if pixels.ndim == 3:
        colour = pixels.shape[2] >= 3 and (_has_colour(pixels[::16, ::16]) or _has_colour(pixels))
        pixels = pixels[..., :3] if colour else pixels[..., 0]
    pixels = np.ascontiguousarray(pixels)
    return DecodedImage(pixels, _white_level(pixels), pixel_um)


def _has_colour(pixels: Image) -> bool:
    red, green, blue, *_ = cv2.split(pixels)
    return bool(cv2.norm(red, green, cv2.NORM_INF) or cv2.norm(green, blue, cv2.NORM_INF))


def _white_level(pixels: Image) -> int:
    """Bright-field images reach the top of their range, so the bits in use give the depth."""
    if pixels.dtype == np.uint8:
        return 255
    used = int(np.bitwise_or.reduce(pixels, axis=None))
    bits = next(bits for bits in SENSOR_BITS if used < 1 << bits)
    # Cameras that shift 12 bits to the top of 16 saturate at 65520.
    step = min(used & -used or 1, 1 << (bits - 8))
    return (1 << bits) - step
