"""The black surround of a picture taken through an eyepiece, which is no part of the specimen."""

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.pipelines.field import Image

_BLACK = 0.15
"""As a share of the glass's brightness."""
_LEAST_AREA = 0.005
_PENUMBRA = 0.03
"""The width of the stop's blurred edge, as a share of the picture's longer side."""


def without_field_stop(grey: Image) -> tuple[Image, NDArray[np.bool_]]:
    """An (H, W) uint8 picture whose surround continues the glass, and the mask of the rest.

    The surround is what is black and reaches a corner. Its edge is alike in all of one camera's
    pictures, and stronger than any cell's.
    """
    whole = np.ones(grey.shape, bool)
    black = grey < _BLACK * np.quantile(grey[::4, ::4], 0.9)
    corners = np.ix_((0, -1), (0, -1))
    if black[corners].sum() < 2:
        return grey, whole
    labels = np.asarray(cv2.connectedComponents(black.view(np.uint8))[1])
    surround = black & np.isin(labels, labels[corners])
    away_px = cv2.distanceTransform((~surround).view(np.uint8), cv2.DIST_L2, 3)
    lit = np.asarray(away_px > _PENUMBRA * max(grey.shape))
    if surround.mean() < _LEAST_AREA or not lit.any():
        return grey, whole
    return np.where(lit, grey, np.median(grey[lit])).astype(np.uint8), lit
