"""Text and lines that a camera burns into its pictures.

They are the sharp edges that stay in place while the slide moves (Dekel et al. 2017). Dust,
glare and vignetting stay in place too, but are out of focus.
"""

import math
from collections.abc import Iterable
from functools import reduce

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from smearscan.pipelines.field import Floats, Image

PICTURES_NEEDED, PICTURES_WANTED, CROPS_NEEDED = 3, 10, 6
LEAST_STEP = 20
"""In 8-bit counts, between a pixel's two neighbours."""
BORDER_PX = 6
"""Many cameras leave a thin dark frame."""
LEAST_LENGTH_PX = 16
REACH_PX = 2

Edges = NDArray[np.bool_]
"""(4, H, W): a step up and a step down, across and down the picture."""


def edges_of(rgb: Image) -> Edges:
    """From (H, W, 3) uint8. A slope is no edge, however steep: its blurred copy is as steep."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    detail = cv2.subtract(grey, cv2.blur(grey, (7, 7)), dtype=cv2.CV_16S)
    steps = [cv2.Sobel(detail, cv2.CV_16S, *order, ksize=1) for order in ((1, 0), (0, 1))]
    return np.stack([side for step in steps for side in (step > LEAST_STEP, step < -LEAST_STEP)])


def fixed_edges(pictures: Iterable[Image], count: int, single_cell: bool) -> Edges | None:
    """The edges that most of `count` different pictures of one size share, if there are any.

    Crops are centred on cells of much the same size, so all but one of them must agree.
    """
    if count < (CROPS_NEEDED if single_cell else PICTURES_NEEDED):
        return None
    needed = count - 1 if single_cell else max(PICTURES_NEEDED, math.ceil(0.6 * count))
    votes: Image = reduce(np.add, (edges_of(each).view(np.uint8) for each in pictures))
    edges = votes >= needed
    inner = np.zeros(edges.shape[1:], bool)
    inner[BORDER_PX:-BORDER_PX, BORDER_PX:-BORDER_PX] = True
    edges &= inner
    if not edges.any():
        return None
    # Among granules a few edges coincide by chance, and most do not.
    agreed, cast = (cv2.blur(v.sum(axis=0, dtype="f4"), (11, 11)) for v in (votes * edges, votes))
    edges &= agreed > cast / 2
    edges &= _in_long_strokes(edges.max(axis=0))
    return edges if edges.any() else None


def distances(overlay: Edges, places: Image) -> Image:
    """In pixels, from each of (N, 2) places (column, row) to the nearest edge."""
    return np.asarray(KDTree(np.argwhere(overlay.any(axis=0))[:, ::-1]).query(places)[0])


def covered_share(overlay: Edges, outline: Floats) -> float:
    """Of an object's area and rim. `outline` is (N, 2) corners in the overlay's pixels."""
    near, inside = _around(overlay, outline)
    return float(near.max(axis=0)[inside].mean())


def is_shown(overlay: Edges, own: Edges, outline: Floats) -> bool:
    """Whether a picture, whose edges are `own`, has the overlay at an object's place."""
    near, present = (_around(each, outline)[0] for each in (overlay, own))
    return bool(present[near].mean() > 0.4)


def _in_long_strokes(mask: Image) -> Image:
    joined = cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(joined)
    lengths: Image = boxes[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1)
    return np.asarray(lengths[np.asarray(labels, np.intp)] >= LEAST_LENGTH_PX)


def _around(edges: Edges, outline: Floats) -> tuple[Edges, Image]:
    """The edges in an object's box, and the object's mask there."""
    corners = np.rint(outline).clip(0, np.array(edges.shape[:0:-1]) - 1).astype(np.int32)
    left, top = (corners.min(axis=0) - REACH_PX).clip(min=0)
    right, bottom = corners.max(axis=0) + REACH_PX + 1
    near, moved = edges[:, top:bottom, left:right], [corners - (left, top)]
    inside = cv2.fillPoly(np.zeros(near.shape[1:], np.uint8), moved, 1)
    return near, cv2.polylines(inside, moved, True, 1, 2 * REACH_PX).view(bool)
