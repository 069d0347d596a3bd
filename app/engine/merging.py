"""Merging the observations of overlapping fields, so that each object is counted once."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import hypot

import cv2
import numpy as np

from smearscan.app.case.records import FieldRecord
from smearscan.pipelines.field import Finding

# Of two observations of one object, the higher is kept; of two equal ones, the first.
QUALITY = {"cut": 0, "defocused": 1, "artefact": 2, "overlapping": 3, "": 4}
CUT, BLURRED, SINGLE = QUALITY["cut"], QUALITY["defocused"], QUALITY[""]
EDGE_UM = 0.5
BUCKET_UM = 64.0
LARGEST_REACH_UM = BUCKET_UM / 2


@dataclass(frozen=True, slots=True)
class Observation:
    """One object as one field shows it, placed on the field's sheet."""

    sheet: str
    x_um: float
    y_um: float
    radius_um: float
    """Of the disc of equal area."""
    reach_um: float
    """From the centre to the farthest point of the outline."""
    quality: int
    at_edge: bool = False
    """A protocol may accept an object that the field's edge only grazes."""

    @classmethod
    def of(cls, record: FieldRecord, finding: Finding) -> "Observation":
        outline = np.asarray(finding.outline_px, np.float32)
        radius_px = (cv2.contourArea(outline) / np.pi) ** 0.5
        xs, ys = outline.T.tolist()  # A few corners are quicker as lists.
        reach_px = max(hypot(x - finding.x_px, y - finding.y_px) for x, y in outline.tolist())
        x_um, y_um = record.to_um(finding.x_px, finding.y_px)
        room_px = min(*xs, *ys, record.width_px - 1 - max(xs), record.height_px - 1 - max(ys))
        return cls(
            record.sheet,
            float(x_um),
            float(y_um),
            radius_px * record.pixel_um,
            min(reach_px * record.pixel_um, LARGEST_REACH_UM),
            QUALITY[finding.reject_reason],
            room_px * record.pixel_um < EDGE_UM,
        )

    def distance_um(self, other: "Observation") -> float:
        return hypot(self.x_um - other.x_um, self.y_um - other.y_um)

    def improves_on(self, other: "Observation") -> bool:
        if self.quality == other.quality == CUT:
            return self.radius_um > other.radius_um
        return (self.quality, not self.at_edge) > (other.quality, not other.at_edge)


@dataclass(frozen=True)
class Merge:
    keep: list[int]
    """Indices of the field's observations that enter the case."""
    supersedes: list[int]
    """Ids of the objects that they replace."""


class ObservationIndex:
    """A spatial hash of a case's objects, so a field costs the same however many came before."""

    def __init__(self, match_um: float) -> None:
        self._match_um = match_um
        self._by_id: dict[int, Observation] = {}
        self._grid: dict[tuple[str, int, int], set[int]] = defaultdict(set)

    def __len__(self) -> int:
        return len(self._by_id)

    def get(self, object_id: int) -> Observation | None:
        return self._by_id.get(object_id)

    def add(self, object_id: int, observation: Observation) -> None:
        self._by_id[object_id] = observation
        self._grid[_bucket(observation)].add(object_id)

    def remove(self, object_id: int) -> None:
        self._grid[_bucket(self._by_id.pop(object_id))].remove(object_id)

    def merge(self, seen: list[Observation], retaken: int | None = None) -> Merge:
        """Which of one field's observations are new or better. `retaken` is a retake's object."""
        pairs = sorted(
            (observation.distance_um(self._by_id[known]), index, known)
            for index, observation in enumerate(seen)
            for known in self._candidates(observation)
        )
        partner: dict[int, int] = {}
        taken: set[int] = set()
        for _, index, known in pairs:
            if index not in partner and known not in taken:
                partner[index] = known
                taken.add(known)
        keep = [
            index
            for index, observation in enumerate(seen)
            if self._enters(observation, partner.get(index), retaken)
        ]
        replaced = {partner[index] for index in keep if index in partner}
        if retaken is not None:
            blurs = {known for known in replaced if self._by_id[known].quality == BLURRED}
            unknown = (index for index in range(len(seen)) if index not in partner)
            keep += [at for at in unknown if self._was_hidden(seen[at], blurs | {retaken})]
            keep.sort()
        # On a corner, up to three fields have each left a fragment of the same object.
        fragments = {
            known
            for _, index, known in pairs
            if known not in taken
            and self._by_id[known].quality == CUT < seen[index].quality
            and index in keep
        }
        return Merge(keep, sorted(replaced | fragments))

    def _enters(self, observation: Observation, known: int | None, retaken: int | None) -> bool:
        if retaken is None:
            return known is None or observation.improves_on(self._by_id[known])
        if known == retaken and observation.quality > BLURRED:
            return True  # at the object's own focus, so it also overrules a first acceptance
        usable = observation.quality > BLURRED or known == retaken
        return known is not None and usable and observation.improves_on(self._by_id[known])

    def _was_hidden(self, observation: Observation, blurs: set[int]) -> bool:
        """A blur may turn out to be two cells. Whatever else a retake shows was not asked for."""
        return observation.quality > BLURRED and any(
            observation.distance_um(blur) <= blur.reach_um
            for blur in filter(None, map(self._by_id.get, blurs))
        )

    def _candidates(self, observation: Observation) -> Iterator[int]:
        sheet, column, row = _bucket(observation)
        for right, down in product((-1, 0, 1), repeat=2):
            for known in self._grid.get((sheet, column + right, row + down), ()):
                other = self._by_id[known]
                if observation.distance_um(other) <= self._tolerance_um(observation, other):
                    yield known

    def _tolerance_um(self, one: Observation, other: Observation) -> float:
        worse, better = sorted((one, other), key=lambda observation: observation.quality)
        if worse.quality == SINGLE:
            return max(self._match_um, min(one.radius_um, other.radius_um))
        if worse.quality == CUT:
            # A fragment's centre lies anywhere inside the whole object.
            return max(one.reach_um, other.reach_um) + self._match_um / 2
        return max(self._match_um, worse.radius_um, better.radius_um)


def _bucket(observation: Observation) -> tuple[str, int, int]:
    return observation.sheet, int(observation.x_um // BUCKET_UM), int(observation.y_um // BUCKET_UM)
