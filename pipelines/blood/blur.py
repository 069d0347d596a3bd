"""How far a cell's edges are spread, in µm."""

import cv2
import numpy as np

from smearscan.pipelines.blood.cell import CELL_UM, Cell
from smearscan.pipelines.blood.overview import resample
from smearscan.pipelines.field import Image

_PIXEL_UM = 0.2
_FINE_UM, _COARSE_UM = 0.25, 0.7
_WIDEST_UM = 3.0


def blur_um(cell: Cell) -> float:
    """The sigma of the Gaussian that would spread a step as wide as the cell's steepest edges.

    Smoothing flattens a sharp edge much and a blurred one little, whatever its contrast: the slope
    of a step goes as 1 / sqrt(blur² + smoothing²), so slopes at two smoothings give the blur.
    """
    green = resample(cv2.extractChannel(cell.pixels, 1), CELL_UM / _PIXEL_UM).astype(np.float32)
    body = cv2.resize(cell.body, green.shape[::-1], interpolation=cv2.INTER_NEAREST)
    near = cv2.dilate(body, np.ones((7, 7), np.uint8)) > 0
    fine, coarse = (_steepest_squared(green, near, um) for um in (_FINE_UM, _COARSE_UM))
    if fine <= coarse:
        return _WIDEST_UM
    variance = (coarse * _COARSE_UM**2 - fine * _FINE_UM**2) / (fine - coarse)
    return float(np.sqrt(np.clip(variance, 0, _WIDEST_UM**2)))


def _steepest_squared(grey: Image, where: Image, smoothing_um: float) -> float:
    smooth = cv2.GaussianBlur(grey, (0, 0), smoothing_um / _PIXEL_UM)
    slopes = (cv2.Sobel(smooth, -1, 1, 0) ** 2 + cv2.Sobel(smooth, -1, 0, 1) ** 2)[where]
    rank = int(0.97 * (len(slopes) - 1))
    return float(np.partition(slopes, rank)[rank:].mean())
