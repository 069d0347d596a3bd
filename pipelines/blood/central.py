"""The one cell that a single-cell crop shows."""

import cv2
import numpy as np
from scipy import ndimage

from smearscan.pipelines.blood.cell import Detection
from smearscan.pipelines.blood.overview import OVERVIEW_UM, Overview
from smearscan.pipelines.blood.published.finder import enhance
from smearscan.pipelines.field import Image

_NEAR_UM = 3.0
_SMALLEST_PLATELET_UM2 = 2.0


def central_cell(overview: Overview, sightings: list[Detection]) -> Detection:
    """A leukocyte at the centre, or else a platelet there, or else the nearest leukocyte."""
    centre = (np.array(overview.pixels.shape[1::-1]) - 1) / 2
    nearest = min(sightings, key=lambda cell: _gap_um(cell, centre), default=None)
    if nearest is not None and _gap_um(nearest, centre) <= _NEAR_UM:
        return nearest
    rows, columns = np.indices(overview.pixels.shape[:2])
    distance_um = np.hypot(columns - centre[0], rows - centre[1]) * OVERVIEW_UM
    spot = _stained_spot(overview, distance_um <= _NEAR_UM)
    if spot.sum() * OVERVIEW_UM**2 >= _SMALLEST_PLATELET_UM2:
        return Detection((0, 0), spot.astype(np.float32))
    return nearest or Detection((0, 0), (distance_um <= 2 * _NEAR_UM).astype(np.float32))


def _gap_um(cell: Detection, point: Image) -> float:
    inside = np.argwhere(cell.body >= 0.5)[:, ::-1] + cell.corner
    return float(np.hypot(*(inside - point).T).min() * OVERVIEW_UM)


def _stained_spot(overview: Overview, near: Image) -> Image:
    stain = cv2.blur(enhance(overview.pixels), (3, 3))
    peak = np.unravel_index(np.argmax(stain * near), stain.shape)
    spots, _ = ndimage.label(stain > max(0.6 * stain[peak], 30))
    return np.asarray((spots == spots[peak]) & (spots > 0))
