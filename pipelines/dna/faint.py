"""Outline and sharpness of a nucleus at a known place, in any plane of a focal series."""

import cv2
import numpy as np

from smearscan.pipelines.dna.patch import Patch, green
from smearscan.pipelines.field import Field, Image

_FAINTEST = 0.01
"""The least share of the light that a nucleus must take to count as visible."""


def outline_at(field: Field, x_px: float, y_px: float, reach_um: float) -> Patch | None:
    """The dark spot around a place, thresholded halfway between its centre and the background.

    None if it is too faint, or does not end within `reach_um` and within the field.
    """
    reach = round(reach_um / field.pixel_um)
    x, y = round(x_px), round(y_px)
    left, top = max(x - reach, 0), max(y - reach, 0)
    pixels = field.pixels[top : y + reach + 1, left : x + reach + 1]
    side = 2 * round(reach / 25) + 1
    light = _levelled(np.asarray(cv2.blur(cv2.blur(green(pixels), (side, side)), (side, side))))
    column, row, core = x - left, y - top, max(1, round(1.5 / field.pixel_um))
    middle = light[max(row - core, 0) : row + core + 1, max(column - core, 0) : column + core + 1]
    dark, background = float(np.median(middle)), float(np.percentile(light[::3, ::3], 65))
    if background - dark <= _FAINTEST * background:
        return None
    _, labels = cv2.connectedComponents(np.asarray(light < (dark + background) / 2).view(np.uint8))
    spot = np.asarray(labels == labels[row, column])
    if not labels[row, column] or spot[[0, -1]].any() or spot[:, [0, -1]].any():
        return None
    contours, _ = cv2.findContours(spot.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return Patch.from_outline((contours[0][:, 0] + (left, top)).astype(np.float32))


def _levelled(light: Image) -> Image:
    """(H, W) light less its linear trend, which far from focus outweighs a nucleus's edges."""
    height, width = light.shape
    down = np.median(light[-1] - light[0]) * np.linspace(-0.5, 0.5, height, dtype=np.float32)
    across = np.median(light[:, -1] - light[:, 0]) * np.linspace(-0.5, 0.5, width, dtype=np.float32)
    return np.asarray(light - down[:, None] - across)


def slope_energy(field: Field, patch: Patch) -> float:
    """Mean squared gradient over mean squared light. It compares planes of one nucleus only."""
    pixels, _ = patch.cut(field.pixels, round(1.5 / field.pixel_um))
    light = cv2.GaussianBlur(green(pixels), (0, 0), max(0.25 / field.pixel_um, 0.6))
    slopes = cv2.magnitude(cv2.Sobel(light, -1, 1, 0), cv2.Sobel(light, -1, 0, 1))
    return float(np.mean(np.square(slopes)) / max(float(np.mean(np.square(light))), 1.0))
