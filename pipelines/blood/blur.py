"""The blur of a cell's image, as the sigma of a Gaussian in µm."""

import cv2
import numpy as np

from smearscan.pipelines.blood.cell import CELL_UM, Cell, contours
from smearscan.pipelines.blood.reduced import resample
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
    slopes = [_slopes_squared(green, um) for um in (_FINE_UM, _COARSE_UM)]
    fine, coarse = (_steepest(each[near]) for each in slopes)
    # A cell that floats above sharp red cells borrows their edges, but not around its nucleus.
    outlines = contours(cell.nucleus if cv2.countNonZero(cell.nucleus) > 500 else cell.body)
    places = np.concatenate(outlines)[:, 0] * green.shape[::-1] // cell.body.shape[::-1]
    ridge, wide = (cv2.dilate(each, np.ones((5, 5)))[places[:, 1], places[:, 0]] for each in slopes)
    return _width_um(min(fine / (coarse + 1e-6), float(np.median(ridge / (wide + 1e-6)))))


def _width_um(ratio: float) -> float:
    if ratio <= 1:
        return _WIDEST_UM
    variance = (_COARSE_UM**2 - ratio * _FINE_UM**2) / (ratio - 1)
    return float(np.sqrt(np.clip(variance, 0, _WIDEST_UM**2)))


def _slopes_squared(grey: Image, smoothing_um: float) -> Image:
    smooth = cv2.GaussianBlur(grey, (0, 0), smoothing_um / _PIXEL_UM)
    return np.asarray(cv2.Sobel(smooth, -1, 1, 0) ** 2 + cv2.Sobel(smooth, -1, 0, 1) ** 2)


def _steepest(slopes: Image) -> float:
    rank = int(0.97 * (len(slopes) - 1))
    return float(np.partition(slopes, rank)[rank:].mean())
