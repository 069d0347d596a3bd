"""Measuring a cell that the machine missed and a person pointed at."""

from dataclasses import replace

import cv2
import numpy as np

from smearscan.app.case.attachments import stored_light
from smearscan.app.case.packed_field import Box, crop_box
from smearscan.app.case.reader import Case
from smearscan.app.case.records import FieldRecord
from smearscan.configs.errors import UserError
from smearscan.pipelines.field import Field, Finding, Illumination

SIZE_SUFFIXES = ("_um", "_um2")
UNMEASURED_RADIUS_UM = 4.0


def measure_at(case: Case, field_id: int, x_px: float, y_px: float, label: str) -> Finding:
    """The object at this pixel. From a reduced field it gets its sizes, and no other feature."""
    record = case.field(field_id)
    if not (-0.5 <= x_px <= record.width_px - 0.5 and -0.5 <= y_px <= record.height_px - 0.5):
        raise UserError("That place lies outside the field. Click on the cell itself.")
    unmeasured = _circle(x_px, y_px, UNMEASURED_RADIUS_UM / record.pixel_um, label)
    try:
        protocol = case.protocol()
    except UserError:  # Its imaging settings are no longer valid, and the cell must still count.
        return unmeasured
    box = crop_box(record, unmeasured, case.settings.thumbnail_um / 2)
    crop = case.cut_out(field_id, box)
    light = _light_within(stored_light(case), record, box) if crop.lossless else None
    field = Field(crop.pixels, crop.pixel_um, crop.white_level, light, single_cell=True)
    for found in protocol.analyse(field).findings:
        found = found.shifted(crop.x0_px, crop.y0_px)
        corners = found.outline_px.reshape(-1, 2)
        if len(corners) and np.all(
            (corners.min(0) <= (x_px, y_px)) & (corners.max(0) >= (x_px, y_px))
        ):
            return found if crop.lossless else _sizes_only(found)
    return unmeasured


def _light_within(light: Illumination | None, record: FieldRecord, box: Box) -> Illumination | None:
    if light is None:
        return None
    (x0, y0, x1, y1), size = box, (record.width_px, record.height_px)
    dark, blank = (
        np.array(cv2.resize(frame, size)[y0:y1, x0:x1], np.float32)
        for frame in (light.dark, light.blank)
    )
    return Illumination(dark, blank, light.glare)


def _sizes_only(found: Finding) -> Finding:
    sizes = {name: value for name, value in found.features.items() if name.endswith(SIZE_SUFFIXES)}
    return replace(found, features=sizes)


def _circle(x_px: float, y_px: float, radius_px: float, label: str) -> Finding:
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    outline = np.column_stack([x_px + radius_px * np.cos(turn), y_px + radius_px * np.sin(turn)])
    return Finding(x_px, y_px, outline.astype(np.float32), label, confidence=0.0)
