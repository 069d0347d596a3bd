"""A field at reduced size, with the colour of its bare glass taken out."""

from dataclasses import dataclass

import cv2
import numpy as np

from smearscan.pipelines.field import Field, Image

OVERVIEW_UM = 0.5
_BLOCK_SAMPLES = 18
GLASS = 220
"""The level of bare glass in every channel of a balanced image. The rest is room for glare."""


@dataclass(frozen=True)
class Overview:
    pixels: Image
    """(H, W, 3) uint8 at about `OVERVIEW_UM` a pixel, balanced."""
    glass: Image
    """The colour of bare glass in the field's own counts."""
    step_px: Image
    """The field's pixels to one of these, along x and y."""

    def to_field(self, points: Image) -> Image:
        return np.asarray((points + 0.5) * self.step_px - 0.5, np.float32)


def overview_of(field: Field) -> Overview:
    small = resample(field.pixels, field.pixel_um / OVERVIEW_UM)
    glass = glass_colour(small, OVERVIEW_UM)
    step_px = np.divide(field.pixels.shape[1::-1], small.shape[1::-1])
    return Overview(balance(small, glass), glass, step_px)


def resample(pixels: Image, scale: float) -> Image:
    width, height = (max(1, round(side * scale)) for side in pixels.shape[1::-1])
    if scale > 0.5:
        return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
    # Halving is far quicker than averaging by any other factor, so sample at twice the size first.
    double = cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(double, (width, height), interpolation=cv2.INTER_AREA)


def glass_colour(pixels: Image, pixel_um: float) -> Image:
    """The usual colour of the bright pixels in each block of the image.

    Blocks under a spot of glare, a clump of cells or an eyepiece's black corners are outvoted.
    """
    stride = max(1, round(1.0 / pixel_um), round((pixels.size / 3 / 20_000) ** 0.5))
    sample = pixels[::stride, ::stride]
    rows, columns = (max(1, side // _BLOCK_SAMPLES) for side in sample.shape[:2])
    high, wide = sample.shape[0] // rows, sample.shape[1] // columns
    grid = sample[: rows * high, : columns * wide].reshape(rows, high, columns, wide, 3)
    blocks = grid.swapaxes(1, 2).reshape(rows * columns, -1, 3).astype(np.float32)
    rank = int(0.93 * (high * wide - 1))
    bright = np.argpartition(blocks @ np.ones(3, np.float32), rank)[:, rank]
    colours = blocks[np.arange(len(blocks)), bright]
    brightness = colours.sum(axis=1)
    lit = colours[brightness >= 0.6 * np.quantile(brightness, 0.8)]
    return np.asarray(np.median(lit, axis=0).clip(1), np.float32)


def balance(pixels: Image, glass: Image) -> Image:
    """8-bit pixels in which `glass` has become the grey `GLASS`."""
    gains = np.diag(GLASS / glass)
    if pixels.dtype == np.uint8:
        return cv2.transform(pixels, gains)
    return cv2.convertScaleAbs(cv2.transform(pixels.astype(np.float32), gains))


def disc(radius_um: float, pixel_um: float) -> Image:
    side = 2 * max(1, round(radius_um / pixel_um)) + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
