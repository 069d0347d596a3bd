"""The map of the fields captured on a manual stand, and the registration of a new one in it.

The scan merges two observations of a cell by their places. So a field is captured only if it has
one place that agrees with every earlier field that shows any of its cells.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smearscan.drivers.manual.keypoints import Keypoints, Point, compare_overlap
from smearscan.drivers.manual.preview import Grey, PreviewFrame

REMEMBERED_FIELDS = 1000
RECENT_FIELDS = 60
"""A single cell has look-alikes, so it counts as a sign of overlap only among this many fields."""
NEIGHBOURS = 3
AGREE_UM = 2.0
"""Half of the distance within which the protocols merge observations."""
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
class MappedField:
    place: Place
    absorbed: NDArray[np.uint8]
    keypoints: Keypoints


@dataclass(frozen=True)
class FieldMatch:
    """An earlier field that shows the same cells, and the place that follows from it."""

    field: MappedField
    place: Place
    votes: int
    sure: bool


class FieldMap:
    def __init__(self) -> None:
        self._fields: deque[MappedField] = deque(maxlen=REMEMBERED_FIELDS)
        self._sheets = 0
        self.awaits_slide = False
        """No field is added until a frame shows several cells of an earlier one."""

    def register(self, preview: PreviewFrame, tracked: Place | None) -> tuple[Place | None, bool]:
        """The best estimate of the frame's place, and whether it was added there as a field.

        `tracked` is the place by frame-to-frame tracking, if the track holds.
        """
        keypoints = Keypoints.of(preview)
        matches = list(self._matches(preview, keypoints, tracked))
        sizes = Counter(field.place.sheet for field in self._fields)
        sure = [match for match in matches if match.sure]
        best = max(sure, key=lambda match: (sizes[match.place.sheet], match.votes), default=None)
        if self.awaits_slide and best is None:
            return None, False
        self.awaits_slide = False
        place = best.place if best else tracked
        if place and self._contradicts(preview, place, {match.field for match in sure}):
            if best:
                return place, False
            place = None
        reach_px = AGREE_UM / preview.pitch_um
        if any(place is None or match.place.distance_px(place) > reach_px for match in matches):
            return place, False
        if place is None:
            self._sheets += 1
            place = Place(self._sheets, np.zeros(2))
        if self._new_share(preview, place) < LEAST_NEW_SHARE:
            return place, False
        self.add(preview, place, keypoints)
        return place, True

    def add(self, preview: PreviewFrame, place: Place, keypoints: Keypoints | None = None) -> None:
        absorbed = np.rint(255 * preview.absorbed).astype(np.uint8)
        self._fields.append(MappedField(place, absorbed, keypoints or Keypoints.of(preview)))
        self._sheets = max(self._sheets, place.sheet)

    def _matches(
        self, preview: PreviewFrame, new: Keypoints, tracked: Place | None
    ) -> Iterator[FieldMatch]:
        pitch_um = preview.pitch_um
        for index, shifts in self._proposals(new).items():
            field, found = self._fields[index], []
            for shift_px, votes in _clusters(np.array(shifts), AGREE_UM / pitch_um):
                place = Place(field.place.sheet, field.place.corner_px + shift_px)
                expected = tracked is not None and place.distance_px(tracked) * pitch_um < DRIFT_UM
                if votes == 1 and not expected and index < len(self._fields) - RECENT_FIELDS:
                    continue
                match = compare_overlap(_stored(field), preview.absorbed, shift_px, pitch_um)
                sure = expected or votes > 1
                if match.mismatch < (SAME_PLACE if sure else SAME_CELL):
                    found.append(FieldMatch(field, place, votes, sure))
            if found:
                yield max(found, key=lambda match: (match.sure, match.votes))

    def _proposals(self, new: Keypoints) -> dict[int, list[Point]]:
        """For each earlier field, the shifts that lay a keypoint on one of its best matches."""
        proposals: dict[int, list[Point]] = defaultdict(list)
        old = [field.keypoints for field in self._fields]
        owners = np.repeat(np.arange(len(old)), [len(each.descriptors) for each in old])
        if not len(owners):
            return proposals
        places_px = np.concatenate([each.places_px for each in old])
        for index, place_px in zip(*_nearest(new, old), strict=True):
            proposals[int(owners[index])].append(places_px[index] - place_px)
        return proposals

    def _overlapping(
        self, preview: PreviewFrame, place: Place
    ) -> Iterator[tuple[MappedField, Point]]:
        size_px = preview.absorbed.shape[::-1]
        for field in self._fields:
            shift_px = place.corner_px - field.place.corner_px
            if field.place.sheet == place.sheet and (np.abs(shift_px) < size_px).all():
                yield field, shift_px

    def _contradicts(self, preview: PreviewFrame, place: Place, matched: set[MappedField]) -> bool:
        """Whether an earlier field shows other cells where this one would lie."""
        found = (
            compare_overlap(_stored(field), preview.absorbed, shift_px, preview.pitch_um)
            for field, shift_px in self._overlapping(preview, place)
            if field not in matched
        )
        return any(match.mismatch > 0.6 and match.content_um2 > CELL_UM2 for match in found)

    def _new_share(self, preview: PreviewFrame, place: Place) -> float:
        new = np.ones(preview.absorbed.shape, bool)
        for _, shift_px in self._overlapping(preview, place):
            (right, down), (height, width) = np.rint(shift_px).astype(int), preview.absorbed.shape
            new[max(-down, 0) : height - down, max(-right, 0) : width - right] = False
        return float(new.mean())


def _stored(field: MappedField) -> Grey:
    return np.asarray(field.absorbed * np.float32(1 / 255))


def _nearest(new: Keypoints, old: list[Keypoints]) -> tuple[list[int], list[Point]]:
    """Descriptor matches: indices into all the old keypoints, and the new ones' places."""
    descriptors = np.concatenate([each.descriptors for each in old])
    energies = np.einsum("ij,ij->i", descriptors, descriptors)
    indices, places = [], []
    for start in range(0, len(new.descriptors), 32):
        for row, products in enumerate(new.descriptors[start : start + 32] @ descriptors.T, start):
            mismatch = 1 - 2 * products / (energies + new.descriptors[row] @ new.descriptors[row])
            close = np.flatnonzero(mismatch < SAME_PLACE / 2)
            for index in close[np.argsort(mismatch[close])[:NEIGHBOURS]].tolist():
                indices.append(index)
                places.append(new.places_px[row])
    return indices, places


def _clusters(shifts_px: Point, within_px: float) -> Iterator[tuple[Point, int]]:
    """The median and the size of each cluster of (N, 2) shifts, the largest first."""
    for _ in range(4):
        if not len(shifts_px):
            return
        near = np.linalg.norm(shifts_px[:, None] - shifts_px, axis=2) < within_px
        members = near[near.sum(axis=1).argmax()]
        yield np.median(shifts_px[members], axis=0), int(members.sum())
        shifts_px = shifts_px[~members]
