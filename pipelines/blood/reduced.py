"""A field at reduced size, with the colour of its bare glass taken out."""

from dataclasses import dataclass

import cv2
import numpy as np

from smearscan.pipelines.blood.glass import glass_of_field
from smearscan.pipelines.field import Field, Image

GLASS = 220
"""The level of bare glass in every channel of a balanced image. The rest is room for glare."""


@dataclass(frozen=True)
class ReducedField:
    pixels: Image
    """(H, W, 3) uint8 at about `pixel_um` a pixel, white-balanced."""
    pixel_um: float
    glass: Image
    """The colour of bare glass in the field's own counts."""
    step_px: Image
    """The field's pixels to one of these, along x and y."""


def reduce_field(field: Field, pixel_um: float) -> ReducedField:
    small = resample(field.pixels, field.pixel_um / pixel_um)
    glass = glass_of_field(small, pixel_um)
    step_px = np.divide(field.pixels.shape[1::-1], small.shape[1::-1])
    return ReducedField(balance(small, glass), pixel_um, glass, step_px)


def resample(pixels: Image, scale: float) -> Image:
    width, height = (max(1, round(side * scale)) for side in pixels.shape[1::-1])
    if scale > 0.5:
        return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
    # Halving is far quicker than averaging by any other factor, so sample at twice the size first.
    double = cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(double, (width, height), interpolation=cv2.INTER_AREA)


def balance(pixels: Image, glass: Image) -> Image:
    """8-bit pixels in which `glass` has become the grey `GLASS`."""
    gains = np.diag(GLASS / glass)
    if pixels.dtype == np.uint8:
        return cv2.transform(pixels, gains)
    return cv2.convertScaleAbs(cv2.transform(pixels.astype(np.float32), gains))


def disc(radius_um: float, pixel_um: float) -> Image:
    side = 2 * max(1, round(radius_um / pixel_um)) + 1
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
