"""The density of red cells, which tells the monolayer from the thick part and the tail."""

import cv2
import numpy as np

from smearscan.pipelines.blood.cell import Detection
from smearscan.pipelines.blood.reduced import ReducedField, resample
from smearscan.pipelines.threshold import otsu

_PIXEL_UM = 1.0
_GLASS_REACH_UM = 30.0
_FAINTEST_CELL = 0.08
"""The least share of green light that a red cell takes."""
_THICK_COVER = 0.15
"""This far above the monolayer's cover, red cells lie two deep."""


def red_cell_cover(reduced: ReducedField, detections: list[Detection]) -> float:
    """The share of the glass between the leukocytes that red cells cover."""
    leukocytes = np.zeros(reduced.pixels.shape[:2], np.uint8)
    for detection in detections:
        (x, y), (height, width) = detection.corner, detection.body.shape
        leukocytes[y : y + height, x : x + width] |= detection.body >= 0.5
    green = resample(cv2.extractChannel(reduced.pixels, 1), reduced.pixel_um / _PIXEL_UM)
    free = cv2.resize(leukocytes, green.shape[::-1], interpolation=cv2.INTER_NEAREST) == 0
    if not free.any():
        return 0.0
    reach = (round(_GLASS_REACH_UM / _PIXEL_UM) | 1,) * 2
    glass = cv2.blur(cv2.dilate(green, np.ones(reach, np.uint8)), reach)
    absorbed = 255 - cv2.divide(green, glass, scale=255)[free]
    # Heaps of cells are far darker than single ones and would pull the threshold above those.
    level = min(otsu(absorbed), 0.5 * float(np.quantile(absorbed, 0.95)), 0.25 * 255)
    return float(np.mean(absorbed > max(level, _FAINTEST_CELL * 255)))


def monolayer_score(cover: float, best: tuple[float, float]) -> float:
    """1 where the cover is within `best`, falling to 0 on bare glass and in the thick part."""
    low, high = best
    return float(np.interp(cover, (low / 4, low, high, high + _THICK_COVER), (0, 1, 1, 0)))
