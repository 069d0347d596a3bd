"""The fields captured so far, and where a new one may lie among them.

The scan merges two sightings of a cell by their places. So a field is captured only if it has one
place that agrees with every earlier field that shows any of its cells.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smearscan.drivers.manual.landmarks import Landmarks, Point, likeness
from smearscan.drivers.manual.preview import Glimpse, Grey

REMEMBERED_FIELDS = 1000
RECENT_FIELDS = 60
"""A single cell has look-alikes, so it counts as a sign of overlap only among this many fields."""
NEIGHBOURS = 3
AGREE_UM = 2.0
"""Half of the distance within which the protocols merge sightings."""
DRIFT_UM = 15.0
SAME_PLACE = 0.12
SAME_CELL = 0.012
"""Mismatches: where cells or the track confirm the place, and where one cell stands alone."""
CELL_UM2 = 25.0
LEAST_NEW_SHARE = 0.15


@dataclass(frozen=True)
class Place:
    sheet: int
    """Places on one sheet share an origin. A new sheet begins where the track was lost."""
    corner_px: Point

    def distance_px(self, other: "Place") -> float:
        return math.dist(self.corner_px, other.corner_px) if self.sheet == other.sheet else math.inf


@dataclass(frozen=True, eq=False)
class Captured:
    place: Place
    absorbed: NDArray[np.uint8]
    landmarks: Landmarks


@dataclass(frozen=True)
class Link:
    """An earlier field that shows the same cells, and the place that follows from it."""

    field: Captured
    place: Place
    votes: int
    sure: bool


class Atlas:
    def __init__(self) -> None:
        self._fields: deque[Captured] = deque(maxlen=REMEMBERED_FIELDS)
        self._sheets = 0

    def offer(self, glimpse: Glimpse, tracked: Place | None) -> tuple[Place | None, bool]:
        """The best knowledge of the place, and whether the field was taken in there."""
        landmarks = Landmarks.of(glimpse)
        links = list(self._links(glimpse, landmarks, tracked))
        sizes = Counter(field.place.sheet for field in self._fields)
        sure = [link for link in links if link.sure]
        best = max(sure, key=lambda link: (sizes[link.place.sheet], link.votes), default=None)
        place = best.place if best else tracked
        if place and self._contradicts(glimpse, place, {link.field for link in sure}):
            if best:
                return place, False
            place = None
        reach_px = AGREE_UM / glimpse.pitch_um
        if any(place is None or link.place.distance_px(place) > reach_px for link in links):
            return place, False
        if place is None:
            self._sheets += 1
            place = Place(self._sheets, np.zeros(2))
        if self._new_share(glimpse, place) < LEAST_NEW_SHARE:
            return place, False
        self._fields.append(
            Captured(place, np.rint(255 * glimpse.absorbed).astype(np.uint8), landmarks)
        )
        return place, True

    def _links(self, glimpse: Glimpse, new: Landmarks, tracked: Place | None) -> Iterator[Link]:
        pitch_um = glimpse.pitch_um
        for index, shifts in self._proposals(new).items():
            field, found = self._fields[index], []
            for shift_px, votes in _clusters(np.array(shifts), AGREE_UM / pitch_um):
                place = Place(field.place.sheet, field.place.corner_px + shift_px)
                expected = tracked is not None and place.distance_px(tracked) * pitch_um < DRIFT_UM
                if votes == 1 and not expected and index < len(self._fields) - RECENT_FIELDS:
                    continue
                like = likeness(_stored(field), glimpse.absorbed, shift_px, pitch_um)
                sure = expected or votes > 1
                if like.mismatch < (SAME_PLACE if sure else SAME_CELL):
                    found.append(Link(field, place, votes, sure))
            if found:
                yield max(found, key=lambda link: (link.sure, link.votes))

    def _proposals(self, new: Landmarks) -> dict[int, list[Point]]:
        """For each earlier field, the shifts that lay a landmark on one of its closest likes."""
        proposals: dict[int, list[Point]] = defaultdict(list)
        old = [field.landmarks for field in self._fields]
        owners = np.repeat(np.arange(len(old)), [len(each.looks) for each in old])
        if not len(owners):
            return proposals
        places_px = np.concatenate([each.places_px for each in old])
        for look, place_px in zip(*_nearest(new, old), strict=True):
            proposals[int(owners[look])].append(places_px[look] - place_px)
        return proposals

    def _overlapping(self, glimpse: Glimpse, place: Place) -> Iterator[tuple[Captured, Point]]:
        size_px = glimpse.absorbed.shape[::-1]
        for field in self._fields:
            shift_px = place.corner_px - field.place.corner_px
            if field.place.sheet == place.sheet and (np.abs(shift_px) < size_px).all():
                yield field, shift_px

    def _contradicts(self, glimpse: Glimpse, place: Place, linked: set[Captured]) -> bool:
        """Whether an earlier field shows other cells where this one would lie."""
        found = (
            likeness(_stored(field), glimpse.absorbed, shift_px, glimpse.pitch_um)
            for field, shift_px in self._overlapping(glimpse, place)
            if field not in linked
        )
        return any(like.mismatch > 0.6 and like.content_um2 > CELL_UM2 for like in found)

    def _new_share(self, glimpse: Glimpse, place: Place) -> float:
        new = np.ones(glimpse.absorbed.shape, bool)
        for _, shift_px in self._overlapping(glimpse, place):
            (right, down), (height, width) = np.rint(shift_px).astype(int), glimpse.absorbed.shape
            new[max(-down, 0) : height - down, max(-right, 0) : width - right] = False
        return float(new.mean())


def _stored(field: Captured) -> Grey:
    return np.asarray(field.absorbed * np.float32(1 / 255))


def _nearest(new: Landmarks, old: list[Landmarks]) -> tuple[list[int], list[Point]]:
    """Pairs of an index into all the old landmarks and the place of a new one like it."""
    looks = np.concatenate([each.looks for each in old])
    energies = np.einsum("ij,ij->i", looks, looks)
    indices, places = [], []
    for start in range(0, len(new.looks), 32):
        for row, products in enumerate(new.looks[start : start + 32] @ looks.T, start):
            mismatch = 1 - 2 * products / (energies + new.looks[row] @ new.looks[row])
            close = np.flatnonzero(mismatch < SAME_PLACE / 2)
            for index in close[np.argsort(mismatch[close])[:NEIGHBOURS]].tolist():
                indices.append(index)
                places.append(new.places_px[row])
    return indices, places


def _clusters(shifts_px: Point, within_px: float) -> Iterator[tuple[Point, int]]:
    """The mean and the size of each group of like shifts, the largest first."""
    for _ in range(4):
        if not len(shifts_px):
            return
        near = np.linalg.norm(shifts_px[:, None] - shifts_px, axis=2) < within_px
        members = near[near.sum(axis=1).argmax()]
        yield np.median(shifts_px[members], axis=0), int(members.sum())
        shifts_px = shifts_px[~members]
