"""A field at reduced size, with the colour of its bare glass taken out."""

from dataclasses import dataclass

import cv2
import numpy as np

from smearscan.pipelines.field import Field, Image

OVERVIEW_UM = 0.4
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
    glass = glass_colour(small)
    step_px = np.divide(field.pixels.shape[1::-1], small.shape[1::-1])
    return Overview(balance(small, glass), glass, step_px)


def resample(pixels: Image, scale: float) -> Image:
    width, height = (max(1, round(side * scale)) for side in pixels.shape[1::-1])
    if scale > 0.5:
        return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
    # Halving is far quicker than averaging by any other factor, so sample at twice the size first.
    double = cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(double, (width, height), interpolation=cv2.INTER_AREA)


def glass_colour(pixels: Image) -> Image:
    """The median colour of the brightest pixels, less the very brightest, which may be glare."""
    stride = max(1, round((pixels.size / 3 / 8000) ** 0.5))
    sample = pixels[::stride, ::stride].reshape(-1, 3).astype(np.float32)
    brightness = sample.sum(axis=1)
    # The black corners of an eyepiece camera's image say nothing about the glass.
    lit = brightness >= 0.15 * np.quantile(brightness, 0.95)
    low, high = np.quantile(brightness[lit], (0.85, 0.95), method="nearest")
    bright = sample[(brightness >= low) & (brightness <= high)]
    return np.asarray(np.median(bright, axis=0).clip(1), np.float32)


def balance(pixels: Image, glass: Image) -> Image:
    """8-bit pixels in which `glass` has become the grey `GLASS`."""
    gains = np.diag(GLASS / glass)
    if pixels.dtype == np.uint8:
        return cv2.transform(pixels, gains)
    return cv2.convertScaleAbs(cv2.transform(pixels.astype(np.float32), gains))


def disc(radius_um: float, pixel_um: float) -> Image:
    side = 2 * max(1, round(radius_um / pixel_um)) + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
