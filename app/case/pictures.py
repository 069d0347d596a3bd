"""Pixels as a case stores them: whole fields and reduced ones."""

import math
from dataclasses import dataclass

import cv2
import imagecodecs
import numpy as np

from smearscan.pipelines.field import Image

REDUCED = "reduced.jpg"
WHOLE = "whole.tif"
REDUCED_SIDE_PX = 1024
JPEG_QUALITY = 85
OPTIMIZED_VALUES = 1_500_000
"""Its own Huffman tables save a quarter of a sparse picture. A larger one takes too long."""
COARSE_PIXEL_UM, COARSE_QUALITY = 0.45, 50
"""For the later fields of a long scan. Cells' shapes still show, and their inclusions do not."""
_DECODERS = {
    "jpg": imagecodecs.jpeg8_decode,
    "jls": imagecodecs.jpegls_decode,
    "tif": imagecodecs.tiff_decode,
}


@dataclass(frozen=True)
class Crop:
    pixels: Image
    x0_px: int
    y0_px: int
    """With `x0_px`, where the crop starts in its field."""
    pixel_um: float
    white_level: int
    lossless: bool = True
    """Whether every pixel is the camera's own."""
    enlarged: bool = False
    """From a reduced picture. Nothing may be measured on it or learnt from it."""


def encode_lossless(pixels: Image) -> bytes:
    # As small as PNG on camera noise, and seven times as fast.
    return bytes(
        imagecodecs.tiff_encode(
            np.ascontiguousarray(pixels),
            photometric="rgb" if pixels.ndim == 3 else "minisblack",
            compression="zstd",
            level=1,
            predictor=True,
        )
    )


def encode_reduced(rgb: Image) -> bytes:
    optimize = rgb.size <= OPTIMIZED_VALUES
    return bytes(imagecodecs.jpeg8_encode(rgb, level=JPEG_QUALITY, optimize=optimize))


def encode_coarse(rgb: Image, width_um: float) -> bytes:
    """A reduced field that is this wide, at `COARSE_PIXEL_UM`."""
    scale = width_um / COARSE_PIXEL_UM / rgb.shape[1]
    # The much faster filter aliases only beyond twofold.
    method = cv2.INTER_LINEAR if scale >= 0.5 else cv2.INTER_AREA
    small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=method)
    return bytes(imagecodecs.jpeg8_encode(small, level=COARSE_QUALITY, optimize=True))


def decode(name: str, content: bytes) -> Image:
    return _DECODERS[name.rpartition(".")[2]](content)


def reduction(width_px: int, height_px: int) -> int:
    return math.ceil(max(width_px, height_px) / REDUCED_SIDE_PX)


def reduced_size(width_px: int, height_px: int) -> tuple[int, int]:
    factor = reduction(width_px, height_px)
    return max(1, round(width_px / factor)), max(1, round(height_px / factor))


def reduce_field(pixels: Image, white_level: int) -> Image:
    """8-bit RGB that spans the same slide, with no side above `REDUCED_SIDE_PX`."""
    height, width = pixels.shape[:2]
    factor, size = reduction(width, height), reduced_size(width, height)
    # Up to fourfold, the optics have blurred away what the much faster filter would alias.
    method = cv2.INTER_LINEAR if factor <= 4 else cv2.INTER_AREA
    return to_rgb8(cv2.resize(pixels, size, interpolation=method), white_level)


def to_rgb8(pixels: Image, white_level: int) -> Image:
    if pixels.dtype != np.uint8 or white_level != 255:
        pixels = cv2.convertScaleAbs(pixels, alpha=255 / white_level)
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
