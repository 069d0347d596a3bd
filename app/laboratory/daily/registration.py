"""The first day's cells among today's, though the slide never lies twice in the same place."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter
from scipy.spatial import KDTree

Points = NDArray[np.complex128]
"""Places as x + iy in µm, so that a turn is a product."""
MOST_SHIFT_UM = 600.0
TURNS = np.exp(1j * np.radians(np.arange(-2, 2.01, 0.2)))
BIN_UM = 6.0
MOST_VOTERS = 200


def seated(first: Points, today: Points) -> Points:
    """Where each of the first day's cells should lie today."""
    if not len(today):
        return first
    first = first - (centre := first.mean())
    voters = first[:: len(first) // MOST_VOTERS + 1]
    _, shift, turn = max(
        ((*_commonest_shift(voters * turn + centre, today), turn) for turn in TURNS),
        key=lambda found: found[0],
    )
    moved: Points = first * turn + centre + shift
    for within_um in (2 * BIN_UM, BIN_UM):
        distances, partners = _tree(today).query(_columns(moved))
        if (near := distances < within_um).sum() >= 3:
            # The scale is free too, since the pixel size or the stage's steps may differ a little.
            moved = np.polyval(np.polyfit(first[near], today[partners[near]], 1), first)
    return moved


def count_found(expected: Points, today: Points, within_um: float) -> int:
    """One of today's objects answers for one cell at most."""
    if not len(today) or not len(expected):
        return 0
    distances, partners = _tree(today).query(_columns(expected))
    return len(set(partners[distances <= within_um]))


def _commonest_shift(first: Points, today: Points) -> tuple[float, complex]:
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
