"""Registration of the slide on the stage against a case's stored fields."""

from collections.abc import Callable
from math import dist

import cv2
import numpy as np

from smearscan.app.case.pictures import reduce_field
from smearscan.app.case.reader import Case
from smearscan.app.case.records import FieldRecord
from smearscan.configs.errors import UserError
from smearscan.drivers.frame import Frame
from smearscan.drivers.registration import shift_between

Point = tuple[float, float]
Capture = Callable[[float, float], Frame]

LEAST_CONFIDENCE = 0.6
UNMOVED_UM = 2.5
AGREEMENT_UM = 4.0
TRIES = 3


def relocate(case: Case, capture: Capture, offset_um: Point) -> Point:
    """The slide's present offset in µm, from stored fields at both ends of what was scanned.

    `capture` takes stage positions, and `offset_um` is the last known offset. A translation is
    corrected for. A rotation, or another slide, is refused.
    """
    counts = case.objects()["field"].value_counts()
    fields = {key: record for key, record in case.fields().items() if record.kind == "field"}
    usable = [key for key in fields if key in counts.index or fields[key].focus == "sharp"]
    if not usable:
        return offset_um
    reach = max(TRIES, len(usable) // 10)
    offsets = []
    for end in (usable[:reach], usable[-reach:]):
        fullest = sorted(end, key=lambda key: -counts.get(key, 0))[:TRIES]
        found = (_offset_at(case, key, fields[key], capture, offset_um) for key in fullest)
        offsets.append(next(filter(None, found), None))
    first, last = offsets
    if first is None or last is None or dist(first, last) > AGREEMENT_UM:
        raise UserError(
            "The slide on the stage does not match the stored fields: it is another slide, or it "
            "has been moved or turned. Seat the same slide as before, or scan into a new case."
        )
    mean = (first[0] + last[0]) / 2, (first[1] + last[1]) / 2
    return offset_um if dist(mean, offset_um) <= UNMOVED_UM else mean


def _offset_at(
    case: Case, field_id: int, record: FieldRecord, capture: Capture, guess_um: Point
) -> Point | None:
    stored = case.preview(field_id)
    frame = capture(record.x_um + guess_um[0], record.y_um + guess_um[1])
    now = cv2.resize(reduce_field(frame.pixels, record.white_level), stored.shape[1::-1])
    right, down, confidence = shift_between(stored, now)
    if confidence < LEAST_CONFIDENCE:
        return None
    scale = record.width_px / stored.shape[1]
    moved_x, moved_y = np.array(record.pixel_to_um) @ (right * scale, down * scale)
    return float(frame.x_um - record.x_um + moved_x), float(frame.y_um - record.y_um + moved_y)
