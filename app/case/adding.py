"""Measuring a cell that the machine missed and a person pointed at."""

from dataclasses import replace

import numpy as np

from smearscan.app.case.packing import crop_box
from smearscan.app.case.reader import Case
from smearscan.configs.errors import UserError
from smearscan.pipelines.field import Field, Finding

SIZE_SUFFIXES = ("_um", "_um2")
UNMEASURED_RADIUS_UM = 4.0


def measure_at(case: Case, field_id: int, x_px: float, y_px: float, label: str) -> Finding:
    """The object at this pixel. From a reduced field it gets its sizes, and no other feature."""
    record, protocol = case.field(field_id), case.protocol(case.attachment("model"))
    if not (-0.5 <= x_px <= record.width_px - 0.5 and -0.5 <= y_px <= record.height_px - 0.5):
        raise UserError("That place lies outside the field. Click on the cell itself.")
    unmeasured = _circle(x_px, y_px, UNMEASURED_RADIUS_UM / record.pixel_um, label)
    crop = case.cut_out(field_id, crop_box(record, unmeasured, protocol.settings.thumbnail_um / 2))
    field = Field(crop.pixels, crop.pixel_um, crop.white_level, single_cell=True)
    for found in protocol.analyse(field).findings:
        found = _moved(found, crop.x0_px, crop.y0_px)
        corners = found.outline_px.reshape(-1, 2)
        if len(corners) and np.all(
            (corners.min(0) <= (x_px, y_px)) & (corners.max(0) >= (x_px, y_px))
        ):
            return found if crop.lossless else _sizes_only(found)
    return unmeasured


def _sizes_only(found: Finding) -> Finding:
    sizes = {name: value for name, value in found.features.items() if name.endswith(SIZE_SUFFIXES)}
    return replace(found, features=sizes)


def _moved(found: Finding, right_px: int, down_px: int) -> Finding:
    step = np.array([right_px, down_px], np.float32)
    return replace(
        found,
        x_px=found.x_px + right_px,
        y_px=found.y_px + down_px,
        outline_px=found.outline_px + step,
        nucleus_outlines_px=tuple(ring + step for ring in found.nucleus_outlines_px),
    )


def _circle(x_px: float, y_px: float, radius_px: float, label: str) -> Finding:
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    outline = np.column_stack([x_px + radius_px * np.cos(turn), y_px + radius_px * np.sin(turn)])
    return Finding(x_px, y_px, outline.astype(np.float32), label, confidence=0.0)
