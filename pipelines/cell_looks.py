"""How cells look whatever their angle, and a search for the pairs that may be one cell.

The search takes O(n log n) time.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from smearscan.pipelines.field import Floats
from smearscan.pipelines.thumbnails import Indices, batches, leaves

RINGS_UM, ANGLES, HARMONICS = np.arange(1.0, 4.6, 0.5), 32, np.arange(1, 9)
AROUND_UM = np.outer(RINGS_UM, np.exp(2j * np.pi * np.arange(ANGLES) / ANGLES)).ravel()
"""Where a cell is sampled, as x + iy from its centre."""
TREES, TURNS = 4, np.exp(2j * np.pi * np.arange(120) / 120)
LEAST_CORRELATION = 0.7

Looks = NDArray[np.complex64]
"""(N, rings, harmonics): the Fourier series of the light on rings around each cell."""


class LookAlike(NamedTuple):
    cells: Indices
    """Two rows of the looks, the lower first."""
    turn: complex
    """Of modulus 1. It lays the first cell, once mirrored if need be, on the second."""
    mirrored: bool


def looks_of(light: Floats) -> Looks:
    """From (N, len(AROUND_UM)) samples. Each has a norm of 1."""
    series = fft.rfft(light.reshape(len(light), -1, ANGLES))[..., HARMONICS]
    # All nuclei are oval, so fine detail weighs more. A small ring has no room for it.
    series *= np.sqrt(HARMONICS) * (3 * RINGS_UM[:, None] >= HARMONICS)
    for axis in (2, 1):
        series /= np.sqrt(np.linalg.norm(series, axis=axis, keepdims=True)) + 1e-6
    return np.asarray(series / (np.linalg.norm(series, axis=(1, 2), keepdims=True) + 1e-6))


def correlations(one: Looks, other: Looks, turns: NDArray[np.complex128], mirrored: bool) -> Floats:
    """(N, turns), for N pairs of cells."""
    products = ((one if mirrored else one.conj()) * other).sum(axis=1)
    return np.asarray((products @ (turns ** HARMONICS[:, None]).astype(np.complex64)).real)


def look_alikes(looks: Looks, sources: Indices) -> Iterator[LookAlike]:
    """Pairs of cells from different sources, the most alike first."""
    found = []
    for pairs in batches(_neighbours(looks, sources)):
        one, other = looks[pairs.T]
        scores = np.hstack([correlations(one, other, TURNS, way) for way in (False, True)])
        rows = np.column_stack([scores.max(axis=1), scores.argmax(axis=1), pairs])
        found += rows[rows[:, 0] > LEAST_CORRELATION].tolist()
    for _, way, *cells in sorted(found, reverse=True):
        mirrored, turn = divmod(int(way), len(TURNS))
        yield LookAlike(np.array(cells, np.intp), complex(TURNS[turn]), bool(mirrored))


def _neighbours(looks: Looks, sources: Indices) -> Indices:
    """(N, 2) cells with like amplitudes, which turning and mirroring leave unchanged."""
    sizes, rng = np.abs(looks).reshape(len(looks), -1), np.random.default_rng(0)
    sizes -= sizes.mean(axis=0)
    sizes /= np.linalg.norm(sizes, axis=1, keepdims=True) + 1e-6
    nearest = []
    for _ in range(TREES):
        for leaf in leaves(sizes, np.arange(len(sizes)), rng):
            scores = sizes[leaf] @ sizes[leaf].T
            scores[sources[leaf, None] == sources[leaf]] = -np.inf
            nearest.append(np.column_stack([leaf, leaf[scores.argmax(axis=1)]]))
    pairs = np.unique(np.sort(np.concatenate(nearest)), axis=0)
    return np.asarray(pairs[sources[pairs[:, 0]] != sources[pairs[:, 1]]])
