"""The camera-to-stage transform (rotation, mirroring and scale), measured from stage moves."""

import logging

import numpy as np
from numpy.typing import NDArray

from smearscan.configs.geometry import Matrix
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.registration import shift_between

STEP_SHARE = 0.35
"""Of the field's short side."""
LEAST_CONFIDENCE = 0.4
SCALE_TOLERANCE = 0.08
"""A few short moves cannot improve on the configured pixel size unless it is this far out."""

log = logging.getLogger(__name__)


def measure_orientation(microscope: Microscope, centre: Frame | None = None) -> Matrix | None:
    """Set `microscope.pixel_to_um` from up to four small moves around a focused field.

    `centre` is a frame just taken here. Returns None when the picture does not tell.
    """
    centre = centre or microscope.snap()
    step_px = STEP_SHARE * min(microscope.shape)
    step_um = step_px * microscope.pixel_um
    moves_um, shifts_px = [(0.0, 0.0)], [(0.0, 0.0)]
    for right, down in ((1, 0), (0, 1), (-1, 0), (0, -1)):
        target = centre.x_um + right * step_um, centre.y_um + down * step_um
        if not microscope.limits.reaches(*target):
            continue
        microscope.move_to(*target, microscope.limits.nearest_z(centre.z_um))
        frame = microscope.snap()
        dx, dy, confidence = shift_between(centre.pixels, frame.pixels, beyond_px=step_px / 4)
        if confidence >= LEAST_CONFIDENCE:
            moves_um.append((frame.x_um - centre.x_um, frame.y_um - centre.y_um))
            shifts_px.append((-dx, -dy))
    microscope.move_to(*microscope.limits.nearest_xy(centre.x_um, centre.y_um))
    matrix = _agreed_fit(np.array(shifts_px), np.array(moves_um), step_um, microscope.pixel_um)
    if matrix is not None:
        microscope.pixel_to_um = matrix
    return matrix


def _agreed_fit(
    shifts_px: NDArray[np.float64], moves_um: NDArray[np.float64], step_um: float, pixel_um: float
) -> Matrix | None:
    """Fit all the moves or, since one may be a false match, all but one of them."""
    everything = np.arange(len(moves_um))
    for kept in (everything, *(np.delete(everything, left_out) for left_out in everything[1:])):
        px, um = (points[kept] - points[kept].mean(axis=0) for points in (shifts_px, moves_um))
        if len(kept) < 3 or np.linalg.svd(um)[1][1] < step_um / 4:
            continue
        left, strengths, right = np.linalg.svd(um.T @ px)
        turn, scale_um = left @ right, float(strengths.sum() / (px**2).sum())
        if np.abs(um - scale_um * px @ turn.T).max() > max(2.5, 0.06 * step_um):
            continue
        if abs(scale_um / pixel_um - 1) > SCALE_TOLERANCE:
            if len(kept) < 4:
                continue
            log.warning("A pixel measures %.4g µm, not the configured %.4g.", scale_um, pixel_um)
            pixel_um = scale_um
        (a, b), (c, d) = (turn * pixel_um).tolist()
        return (a, b), (c, d)
    return None
