"""Point-set registration of a control slide's reference cells with today's."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter
from scipy.spatial import KDTree

Points = NDArray[np.complex128]
"""Places as x + iy in µm, so that a rotation is a product."""
MOST_SHIFT_UM = 600.0
ROTATIONS = np.exp(1j * np.radians(np.arange(-2, 2.01, 0.2)))
BIN_UM = 6.0
MOST_SAMPLED = 200


def register_points(first: Points, today: Points) -> Points:
    """The (N,) places of the `first` cells in the coordinates of `today`'s (M,).

    A vote over pairwise shifts at each rotation gives a first transform. A least-squares
    similarity transform on nearest neighbours refines it.
    """
    if not len(today):
        return first
    first = first - (centre := first.mean())
    sample = first[:: len(first) // MOST_SAMPLED + 1]
    _, shift, rotation = max(
        (
            (*_commonest_shift(sample * rotation + centre, today), rotation)
            for rotation in ROTATIONS
        ),
        key=lambda found: found[0],
    )
    moved: Points = first * rotation + centre + shift
    for within_um in (2 * BIN_UM, BIN_UM):
        distances, partners = _tree(today).query(_columns(moved))
        if (near := distances < within_um).sum() >= 3:
            # The scale is free too, since the pixel size or the stage's steps may differ a little.
            moved = np.polyval(np.polyfit(first[near], today[partners[near]], 1), first)
    return moved


def count_found(expected: Points, today: Points, within_um: float) -> int:
    """How many expected cells have a neighbour today. Each neighbour counts once."""
    if not len(today) or not len(expected):
        return 0
    distances, partners = _tree(today).query(_columns(expected))
    return len(set(partners[distances <= within_um]))


def _commonest_shift(first: Points, today: Points) -> tuple[float, complex]:
    """The votes for the commonest pairwise shift, and that shift in µm."""
    shifts = (today[:, None] - first).ravel()
    shifts = shifts[np.abs(shifts) < MOST_SHIFT_UM]
    edges = np.arange(-MOST_SHIFT_UM, MOST_SHIFT_UM + 1, BIN_UM)
    votes = uniform_filter(np.histogram2d(shifts.real, shifts.imag, (edges, edges))[0], 2)
    column, row = np.unravel_index(votes.argmax(), votes.shape)
    return float(votes.max()), complex(edges[column], edges[row])


def _tree(points: Points) -> KDTree:
    return KDTree(_columns(points))


def _columns(points: Points) -> NDArray[np.float64]:
    return np.column_stack([points.real, points.imag])
