"""Comparing what was found with what was marked: one-to-one matching, and the Dice coefficient."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist


def match(found: np.ndarray, marked: np.ndarray, within: float) -> list[tuple[int, int]]:
    """Pairs of indices into two (N, 2) arrays of points, as many as can be made one to one."""
    distances = cdist(np.reshape(found, (-1, 2)), np.reshape(marked, (-1, 2)))
    pairs = linear_sum_assignment(np.where(distances <= within, distances, 1e6))
    return [(i, j) for i, j in zip(*pairs, strict=True) if distances[i, j] <= within]


def dice(one: np.ndarray, other: np.ndarray) -> float:
    """The overlap of two masks of one shape: 0 if they share nothing, 1 if they are equal."""
    return 2 * np.count_nonzero(one & other) / (np.count_nonzero(one) + np.count_nonzero(other))
