"""The dark ovals of a field, found by thresholds that assume neither a stain nor a scale.

The finder cannot serve here: it sees nuclei in anything, and only at the scale that it is told.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.pipelines.dna.light import Plane
from smearscan.pipelines.dna.peaks import Mask, Values

Places = NDArray[np.complex128]
"""Column + i row."""

LEVELS = (0.88, 0.78, 0.67, 0.55, 0.42, 0.28)
"""The transmissions at which a field is cut."""
DENSE = 2
"""The level below which no faint counterstain lies."""
_LEAST_OUTLINE_PX = 7
_MOST_A_LEVEL = 120
_FAINTEST_OD = 0.06
_HALFWAY = 0.08
"""Over half the widest gap between levels, so that no oval falls between two."""
_FILL, _FILL_AT_EDGE = 0.93, 0.975
"""Of the ellipse of equal moments. A rectangle, such as the whole frame, fills 0.955."""
_RADII = np.array([0.2, 0.62, 1.55])
_RING = np.exp(2j * np.pi * np.arange(10) / 10)


@dataclass(frozen=True)
class Ovals:
    """Roughly elliptical blobs, each outlined half-way down its edge. Of very many, a sample."""

    area_px: Values
    od: Values
    """Optical density, over that of the ground."""
    centre_od: Values
    ground_od: Values
    rings_px: Places
    """(N, 3, 10) places near the centre, in the body and on the ground around."""
    stands_for: Values
    """How many ovals of the field each one represents."""
    dense_blobs: int
    """How many blobs of any shape there are at the level `DENSE`."""
    dense_oval_px: float
    """The area of those that are oval."""


def find_ovals(light: Plane) -> Ovals:
    """`light` is (H, W), and 1 on bare glass."""
    rows = [(n, *row) for n, level in enumerate(LEVELS) for row in _blobs(light < level)]
    cut, stands_for, whole, inner, outline, *moments = np.reshape(rows, (-1, 10)).T
    rings_px, fill = _ellipses(inner, *moments)
    oval = fill > np.where(whole > 0, _FILL, _FILL_AT_EDGE)
    area = inner + outline / 2 + 1  # an outline runs through the middle of the outer pixels
    through = np.maximum(values_at(light, rings_px), 0.01)
    centre, body = through[:, 0].mean(1), through[:, 1].mean(1)
    ground = np.sort(through[:, 2])[:, len(_RING) // 2]
    halfway = np.abs((body + ground) / 2 - np.take(LEVELS, cut.astype(int))) < _HALFWAY
    od = np.log10(ground / body)
    kept = np.flatnonzero(oval & halfway & (od > _FAINTEST_OD))
    kept = kept[_unnested(rings_px[kept, 0].mean(1), area[kept], od[kept])]
    return Ovals(
        area_px=area[kept],
        od=od[kept],
        centre_od=np.log10(ground / centre)[kept],
        ground_od=-np.log10(ground[kept]),
        rings_px=rings_px[kept],
        stands_for=stands_for[kept],
        dense_blobs=int(stands_for[cut == DENSE].sum()),
        dense_oval_px=float((stands_for * area)[oval & (cut == DENSE)].sum()),
    )


def values_at(image: NDArray[Any], places_px: Places) -> Values:
    """The nearest pixels, with the image's channels as a last axis."""
    rows = np.clip(np.rint(places_px.imag), 0, image.shape[0] - 1).astype(int)
    columns = np.clip(np.rint(places_px.real), 0, image.shape[1] - 1).astype(int)
    return np.asarray(image[rows, columns], float)


def _blobs(dark: Mask) -> list[tuple[float, ...]]:
    contours, _ = cv2.findContours(dark.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    # The outline of a hole runs the other way round.
    outer = [c for c in contours if len(c) >= _LEAST_OUTLINE_PX and cv2.contourArea(c, True) < 0]
    step, (height, width) = len(outer) // _MOST_A_LEVEL + 1, dark.shape
    rows: list[tuple[float, ...]] = []
    for contour in outer[::step]:
        moments, (left, top, wide, high) = cv2.moments(contour), cv2.boundingRect(contour)
        whole = left > 0 and top > 0 and left + wide < width and top + high < height
        means = [moments[name] / moments["m00"] for name in ("m10", "m01", "mu20", "mu11", "mu02")]
        rows.append((step, whole, moments["m00"], len(contour), *means))
    return rows


def _ellipses(
    area: Values, x: Values, y: Values, xx: Values, xy: Values, yy: Values
) -> tuple[Places, Values]:
    """Rings in each blob's ellipse of equal moments, and how well it fills that: 0 for a fibre."""
    mean, half = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    long, short = 2 * np.sqrt(mean + half), 2 * np.sqrt(np.maximum(mean - half, 0.01))
    ring = (long[:, None] + 0.5) * _RING.real + 1j * (short[:, None] + 0.5) * _RING.imag
    ring *= np.exp(0.5j * np.arctan2(2 * xy, xx - yy))[:, None]
    places = (x + 1j * y)[:, None, None] + _RADII[:, None] * ring[:, None]
    return places, area / (np.pi * long * short) * (long < 4 * short)


def _unnested(centres_px: Places, area_px: Values, od: Values) -> Mask:
    """Keep a nucleus, and neither the pale cell around it nor the clumps of chromatin in it."""
    apart = np.abs(centres_px[:, None] - centres_px)
    holds = (np.pi * apart**2 < area_px[:, None]) & (area_px[:, None] > area_px)
    cell = (holds & (area_px[:, None] > 4 * area_px) & (od > 1.3 * od[:, None])).any(1)
    return np.asarray(~cell & ~holds[~cell].any(0))
