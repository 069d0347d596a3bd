"""The one cell that a single-cell crop shows."""

import cv2
import numpy as np
from scipy import ndimage

from smearscan.pipelines.blood.cell import Detection
from smearscan.pipelines.blood.published.finder import enhance
from smearscan.pipelines.blood.reduced import ReducedField
from smearscan.pipelines.field import Image

_NEAR_UM = 3.0
_SMALLEST_PLATELET_UM2 = 2.0


def central_cell(reduced: ReducedField, detections: list[Detection]) -> Detection:
    """A leukocyte at the centre, or else a platelet there, or else the nearest leukocyte."""
    centre = (np.array(reduced.pixels.shape[1::-1]) - 1) / 2
    nearest = min(detections, key=lambda cell: _gap_px(cell, centre), default=None)
    if nearest is not None and _gap_px(nearest, centre) * reduced.pixel_um <= _NEAR_UM:
        return nearest
    rows, columns = np.indices(reduced.pixels.shape[:2])
    distance_um = np.hypot(columns - centre[0], rows - centre[1]) * reduced.pixel_um
    spot = _stained_spot(reduced, distance_um <= _NEAR_UM)
    if spot.sum() * reduced.pixel_um**2 >= _SMALLEST_PLATELET_UM2:
        return Detection((0, 0), spot.astype(np.float32))
    return nearest or Detection((0, 0), (distance_um <= 2 * _NEAR_UM).astype(np.float32))


def _gap_px(cell: Detection, point: Image) -> float:
    inside = np.argwhere(cell.body >= 0.5)[:, ::-1] + cell.corner
    return float(np.hypot(*(inside - point).T).min())


def _stained_spot(reduced: ReducedField, near: Image) -> Image:
    stain = cv2.blur(enhance(reduced.pixels), (3, 3))
    peak = np.unravel_index(np.argmax(stain * near), stain.shape)
    spots, _ = ndimage.label(stain > max(0.6 * stain[peak], 30))
    return np.asarray((spots == spots[peak]) & (spots > 0))
