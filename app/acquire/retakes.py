"""Second images of the blurred, cut and doubtful objects that a protocol asks for."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from smearscan.app.acquire.frame_queue import FrameQueue
from smearscan.app.acquire.placement import Placer
from smearscan.app.engine.acquisition import Acquisition
from smearscan.app.engine.merging import BLURRED, CUT, Observation
from smearscan.configs.geometry import Region
from smearscan.pipelines.protocol import Retake

CENTRED, REFOCUSED = "centred-", "retake-"
"""Begin the keys of retakes at the slide's focus, and of those at the object's own."""
CLUMP_UM = 30.0
"""Blurred objects this close are likely to lie at one height."""
MARGIN_UM = 20.0
"""A cut object this far inside a frame is whole in it."""


@dataclass(frozen=True)
class _Due:
    asked: Retake
    seen: Observation

    @property
    def key(self) -> str:
        return f"{CENTRED if self.asked.sharp else REFOCUSED}{self.asked.object_id}"

    def may_mend(self, other: "_Due", field_um: tuple[float, float]) -> bool:
        """Whether this object's frame is likely to show the other one well too."""
        if other.seen.quality > BLURRED or other.asked.sharp != self.asked.sharp:
            return False
        apart_um = np.abs([other.seen.x_um - self.seen.x_um, other.seen.y_um - self.seen.y_um])
        in_view = bool((apart_um < np.divide(field_um, 2) - MARGIN_UM).all())
        return in_view and (self.asked.sharp or self.seen.distance_um(other.seen) < CLUMP_UM)


def retake_objects(
    acquisition: Acquisition,
    placer: Placer,
    frames: FrameQueue,
    region: Region,
    field_um: tuple[float, float],
) -> None:
    """Call it when every field is stored. It returns when the retakes are stored too.

    Neighbours share a frame. Any that it does not mend get their own in a further round.
    """
    if due := _due(acquisition, region):
        acquisition.notify(f"Blurred or cut objects to image again: {len(due)}.")
    planned = {each.asked.object_id for each in due}
    while due:
        _, last = next(acquisition.case.read_fields(acquisition.case.last_field - 1))
        for first, others in _tour(due, (last.x_um, last.y_um), field_um):
            seen = first.seen
            placed = placer.retake(seen.x_um, seen.y_um, seen.radius_um, first.asked)
            frames.put_retake(first.key, placed, first.asked.object_id, [seen, *others])
        frames.drain()
        due = _due(acquisition, region, planned)


def _due(acquisition: Acquisition, region: Region, only: set[int] | None = None) -> list[_Due]:
    """An object is refocused once at most, and a cut one is retaken only if it lies in the region.

    With `only`, those objects, and any that a centred frame has shown to be blurred after all.
    """
    case = acquisition.case
    objects = case.objects()
    retakes = {key: record.key for key, record in case.read_fields() if record.kind == "retake"}
    due = []
    for asked in acquisition.protocol.retakes(objects):
        if (seen := acquisition.observation(asked.object_id)) is None:
            continue
        if (retake := retakes.get(int(objects["field"][asked.object_id]))) is None:
            wanted = only is None or asked.object_id in only
        else:
            wanted = retake.startswith(CENTRED) and not asked.sharp
        inside = seen.quality != CUT or region.contains(seen.x_um, seen.y_um)
        taken = (f"{kind}{asked.object_id}" in acquisition.stored for kind in (CENTRED, REFOCUSED))
        if wanted and inside and not any(taken):
            due.append(_Due(asked, seen))
    return due


def _tour(
    due: list[_Due], here_um: tuple[float, float], field_um: tuple[float, float]
) -> Iterator[tuple[_Due, list[Observation]]]:
    """Always the nearest object next, with the others that may share its frame."""
    places_um = np.array([(each.seen.x_um, each.seen.y_um) for each in due])
    left, apart_um = np.ones(len(due), bool), np.hypot(*(places_um - here_um).T)
    while left.any():
        at = int(np.where(left, apart_um, np.inf).argmin())
        left[at], apart_um = False, np.hypot(*(places_um - places_um[at]).T)
        near = np.flatnonzero(left & (apart_um < max(field_um)))
        sharing = [other for other in near if due[at].may_mend(due[other], field_um)]
        left[sharing] = False
        yield due[at], [due[other].seen for other in sharing]
