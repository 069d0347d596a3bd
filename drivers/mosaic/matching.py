"""Tie points between two tiles, by masked normalised cross-correlation (Padfield, 2012)."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.drivers.mosaic.tiles import FAINTEST, Darkness, Floats, Tile
from smearscan.drivers.registration import subpixel_peak

Grey = NDArray[np.float32]

LEAST_CONTRAST_UM2 = 0.15
"""Of summed squared contrast. A shared part with less would match anything."""
NEAR_UM = 3.5
PEAK_UM = 2.6
PEAK_DROP = 0.06
"""A distinct peak has fallen by this much at `PEAK_UM`, in every direction."""
REPEAT_UM = 8.0
"""Backlash and landing errors move the picture of a stuck stage by less."""
REPEAT_SCORE = 0.85


@dataclass(frozen=True)
class OverlapMatch:
    """What one tile shows at `point_um`, the other shows at `point_um + shift_um`."""

    point_um: Floats
    shift_um: Floats
    score: float
    """The correlation of the shared part. 0 if its peak lies beyond the reach."""
    distinct: bool
    """False where other shifts do nearly as well, as with haze, a blur or a straight edge."""
    contrast_um2: float
    """What either tile surely shows in the shared part, if the places are nearly right."""


def match(
    tile: Tile, other: Tile, reach_um: float, least_share: float = 0.0
) -> OverlapMatch | None:
    """The best shift up to `reach_um` at which `least_share` of `tile` is shared.

    None if the overlap is bare, or if there is none. Only it is read, so a strip costs little.
    """
    reach = int(np.ceil(reach_um / tile.pitch_um))
    corners = np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * other.size - 0.5
    back = other.map_to(tile)
    outline = corners @ back[:, :2].T + back[:, 2]
    low, high = np.floor(outline.min(axis=0)).astype(int), np.ceil(outline.max(axis=0)).astype(int)
    start, end = np.maximum(low - reach, 0), np.minimum(high + reach, tile.size.astype(int))
    first, last = np.maximum(low - end, -reach), np.minimum(high - start, reach)
    if (end - start < 3).any() or (last - first < 2).any():
        return None
    part = np.asarray(tile.darkness[start[1] : end[1], start[0] : end[0]] / 255, np.float32)
    around, known = _resampled(other, tile.map_to(other), start + first, end + last)
    if max(part.max(), around.max()) < 2 * FAINTEST / 255:
        return None
    area_um2 = tile.pitch_um**2
    scores, contrast = _correlations(
        part, around, known, LEAST_CONTRAST_UM2 / area_um2, least_share * tile.darkness.size
    )
    _, score, _, (x, y) = cv2.minMaxLoc(scores)
    inside = 0 < x < scores.shape[1] - 1 and 0 < y < scores.shape[0] - 1
    shift = first + np.array([subpixel_peak(scores[y], x), subpixel_peak(scores[:, x], y)])
    shared = cv2.moments(part * around[y : y + part.shape[0], x : x + part.shape[1]])
    point = start + np.array([shared["m10"], shared["m01"]]) / max(shared["m00"], 1e-9)
    near = round(NEAR_UM / tile.pitch_um)
    (x0, y0), (x1, y1) = np.maximum(-first - near, 0), np.maximum(-first + near + 1, 0)
    surely = contrast[y0:y1, x0:x1]
    beside = cv2.circle(scores.copy(), (x, y), round(PEAK_UM / tile.pitch_um), (0.0,), cv2.FILLED)
    return OverlapMatch(
        tile.place_um(point),
        tile.to_um @ shift,
        score * inside,
        bool(
            beside.max() < score - PEAK_DROP and contrast[y, x] * area_um2 > 2 * LEAST_CONTRAST_UM2
        ),
        float(surely.min()) * area_um2 if surely.size else 0.0,
    )


def repeats(tile: Tile, other: Tile) -> bool:
    """Whether the two show the same specimen in the same part of the frame."""
    if not (tile.shows_specimen and other.shows_specimen):
        return False
    whole, inner = (each.coarser(2).darkness for each in (tile, other))
    margin = min(round(REPEAT_UM / (2 * tile.pitch_um)), min(inner.shape) // 4) or 1
    # Padded and not cut, since a sparse field's only nucleus may lie at its edge.
    padded = np.pad(whole, margin, "edge")
    return bool(cv2.matchTemplate(padded, inner, cv2.TM_CCOEFF_NORMED).max() > REPEAT_SCORE)


def _resampled(other: Tile, to_other: Floats, start: Floats, end: Floats) -> tuple[Grey, Grey]:
    """`other` on a box of another tile's pixels, and where it is known."""
    to_other = np.column_stack([to_other[:, :2], to_other @ (*start, 1)])
    size = int(end[0] - start[0]), int(end[1] - start[1])

    def warp(image: Darkness, flags: int, border: int) -> Grey:
        flags |= cv2.WARP_INVERSE_MAP
        warped = cv2.warpAffine(image, to_other, size, flags=flags, borderMode=border)
        return warped.astype(np.float32)

    mask = np.ones_like(other.darkness) if other.known is None else other.known
    known = warp(mask, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)
    return warp(other.darkness, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE) * known / 255, known


def _correlations(
    part: Grey, around: Grey, known: Grey, least_energy: float, least_pixels: float
) -> tuple[Grey, Grey]:
    """For each place of `part` in `around`: the correlation, and the greater energy."""
    height, width = part.shape

    def correlate(image: Grey, kernel: Grey) -> Grey:
        return np.asarray(cv2.matchTemplate(image, kernel, cv2.TM_CCORR), np.float32)

    def total(image: Grey) -> Grey:
        sums = cv2.integral(image, sdepth=cv2.CV_64F)
        rows = sums[height:] - sums[:-height]
        return (rows[:, width:] - rows[:, :-width]).astype(np.float32)

    count = np.maximum(total(known), 1)
    sum_a, sum_b = correlate(known, part), total(around)
    energy_a = correlate(known, part * part) - sum_a**2 / count
    energy_b = total(around * around) - sum_b**2 / count
    scale = np.sqrt(np.maximum(energy_a, least_energy) * np.maximum(energy_b, least_energy))
    scores = (correlate(around, part) - sum_a * sum_b / count) / scale
    return np.where(count >= least_pixels, scores, 0), np.maximum(energy_a, energy_b)
