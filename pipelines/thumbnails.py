"""Small thumbnails, and a search among them for the pairs that may show one picture.

The search takes O(n log n) time. It is tolerant of brightness, focus, size, small shifts and
crops, mirroring and quarter turns.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from smearscan.pipelines.field import Floats, Image
from smearscan.pipelines.field_stop import without_field_stop

SIDE_PX = 32
CYCLES = (1.5, 11.5)
"""The band of spatial frequencies that is compared, in cycles across the picture."""
TREES, LEAF, NEIGHBOURS = 3, 512, 3
ZOOMS = (1.0, 0.91, 1.1)
MOST_SHIFT_PX = 5
LEAST_CORRELATION = 0.6
BATCH = 256

Thumbnail = NDArray[np.uint8]
Indices = NDArray[np.intp]

_CYCLES = np.hypot(fft.fftfreq(SIDE_PX)[:, None], fft.rfftfreq(SIDE_PX)) * SIDE_PX
_IN_BAND = (CYCLES[0] < _CYCLES) & (CYCLES[1] > _CYCLES)
_RINGS = [_CYCLES.round() == ring for ring in np.unique(_CYCLES[_IN_BAND].round())]
_RAMP = np.sin(np.minimum(np.arange(SIDE_PX) + 0.5, 5) * np.pi / 10) ** 2
_WINDOW = np.outer(_RAMP * _RAMP[::-1], _RAMP * _RAMP[::-1]).astype(np.float32)
_SHIFTS_PX = np.arange(-MOST_SHIFT_PX, MOST_SHIFT_PX + 1)


@dataclass(frozen=True)
class SimilarPair:
    """Two thumbnails that look alike once the second is in `orientation`."""

    first: int
    second: int
    orientation: int
    zoom: float
    shift: tuple[float, float]
    """With `zoom` about the centre, the map from the first to the second, in shares of a side."""
    correlation: float


def oriented(pixels: Image, orientation: int, rows: int = 0) -> Image:
    """One of the eight ways to lay a picture down, whose rows are along the axis `rows`.

    Adding 4 is a half turn.
    """
    pixels = pixels.swapaxes(rows, rows + 1) if orientation & 1 else pixels
    pixels = np.flip(pixels, rows) if orientation & 2 else pixels
    return np.flip(pixels, (rows, rows + 1)) if orientation & 4 else pixels


def thumbnail(rgb: Image) -> Thumbnail:
    """(32, 32) from (H, W, 3) uint8: the logarithm of the green channel, at full contrast."""
    green = cv2.resize(cv2.extractChannel(rgb, 1), (8 * SIDE_PX,) * 2)
    small, _ = without_field_stop(cv2.resize(green, (2 * SIDE_PX,) * 2, None, 0, 0, cv2.INTER_AREA))
    smooth = cv2.GaussianBlur(np.log(small + np.float32(16)), (0, 0), 0.8)
    light = cv2.resize(smooth, (SIDE_PX, SIDE_PX))
    return np.asarray(np.rint(255 * (light - light.min()) / (np.ptp(light) + 1e-6)), np.uint8)


def candidates(thumbnails: Sequence[Thumbnail]) -> list[SimilarPair]:
    """At most `NEIGHBOURS` pairs a thumbnail, the most alike first."""
    if len(thumbnails) < 2:
        return []
    details = np.concatenate([_whitened(np.stack(some)) for some in batches(thumbnails)])
    found = (each for pairs in batches(_neighbours(details)) for each in _aligned(details, pairs))
    return sorted(found, key=lambda each: -each.correlation)


def batches(items: Any) -> Iterator[Any]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def _whitened(small: Thumbnail) -> Floats:
    """(N, 32, 32), with equal power at each frequency of the band. That undoes defocus."""
    light = small.astype(np.float32)
    detail = light - ndimage.uniform_filter(light, (1, 11, 11))
    spectra = fft.rfft2(detail * _WINDOW) * _IN_BAND
    for ring in _RINGS:
        spectra[:, ring] /= np.abs(spectra[:, ring]).mean(axis=1, keepdims=True) + 1e-3
    return _normalised(fft.irfft2(spectra))


def _normalised(items: Floats) -> Floats:
    power = np.square(items).sum(axis=tuple(range(1, items.ndim)), keepdims=True)
    return np.asarray(items / np.sqrt(power + 1e-18), np.float32)


def _neighbours(details: Floats) -> Indices:
    """Pairs with like amplitude spectra, which a shift or a half turn leaves unchanged.

    A row is two indices and the second one's orientation, below 4.
    """
    count, rng = len(details), np.random.default_rng(0)
    spectra = np.concatenate(
        [_amplitudes(oriented(some, way, 1)) for way in range(4) for some in batches(details)]
    )
    nearest = [dict[int, float]() for _ in range(count)]
    for _ in range(TREES if len(spectra) > LEAF else 1):
        for leaf in leaves(spectra, np.arange(len(spectra)), rng):
            asked = leaf[leaf < count]
            scores = spectra[asked] @ spectra[leaf].T
            scores[asked[:, None] == leaf % count] = -np.inf
            best = np.argpartition(-scores, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
            for first, row, picks in zip(asked, scores, best, strict=True):
                nearest[first].update(zip(leaf[picks].tolist(), row[picks].tolist(), strict=True))
    pairs = [
        (first, other % count, other // count)
        for first, score_of in enumerate(nearest)
        for other in sorted(score_of, key=score_of.__getitem__)[-NEIGHBOURS:]
    ]
    return np.array(pairs)


def _amplitudes(details: Floats) -> Floats:
    rows = np.abs(fft.rfft2(details))[:, _IN_BAND]
    return _normalised(rows - rows.mean(axis=1, keepdims=True))


def leaves(points: Floats, among: Indices, rng: np.random.Generator) -> Iterator[Indices]:
    """The leaves of a random projection tree (Dasgupta and Freund 2008)."""
    if len(among) <= LEAF:
        yield among
        return
    along = points[among] @ rng.standard_normal(points.shape[1], np.float32)
    for half in np.array_split(among[np.argsort(along, kind="stable")], 2):
        yield from leaves(points, half, rng)


def _aligned(details: Floats, pairs: Indices) -> Iterator[SimilarPair]:
    """The pairs that correlate at their best zoom, half turn and shift."""
    seconds = np.stack([oriented(details[second], way) for _, second, way in pairs])
    others = {turn: fft.rfft2(oriented(seconds, turn, 1)) for turn in (0, 4)}
    ones = {zoom: fft.rfft2(_zoomed(details[pairs[:, 0]], zoom)).conj() for zoom in ZOOMS}
    trials = list(product(ZOOMS, others))
    every_shift = np.stack([fft.irfft2(ones[zoom] * others[turn]) for zoom, turn in trials], 1)
    scores = every_shift[:, :, _SHIFTS_PX[:, None], _SHIFTS_PX]
    for at in np.flatnonzero(scores.max(axis=(1, 2, 3)) > LEAST_CORRELATION):
        trial, y, x = np.unravel_index(scores[at].argmax(), scores[at].shape)
        (first, second, way), (zoom, turn) = pairs[at].tolist(), trials[trial]
        shift = float(_SHIFTS_PX[x]) / SIDE_PX, float(_SHIFTS_PX[y]) / SIDE_PX
        yield SimilarPair(first, second, way + turn, zoom, shift, float(scores[at].max()))


def _zoomed(details: Floats, zoom: float) -> Floats:
    places = np.arange(SIDE_PX, dtype=np.float32) - (SIDE_PX - 1) / 2
    interpolation = np.sinc(places[:, None] / zoom - places)
    return _normalised(interpolation @ details @ interpolation.T)
