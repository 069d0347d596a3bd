"""A field's cell table on its way to the store, with pictures of the cells that may need one."""

from dataclasses import dataclass, replace

import numpy as np

from smearscan.app.case import pictures
from smearscan.app.case.cell_pictures import encode_picture, picture_box
from smearscan.app.case.records import FieldRecord
from smearscan.pipelines.cell_tables import CellTable, Shortlist, TableKind
from smearscan.pipelines.field import Image


@dataclass(frozen=True)
class PackedTable:
    table: CellTable
    pictures: dict[int, tuple[float, bytes]]
    """By row: the width of slide in µm that it shows, and the JPEG."""
    unusual: frozenset[int] = frozenset()
    """The rows that need their picture though they are on no shortlist."""


def pack_table(
    kind: TableKind,
    table: CellTable,
    record: FieldRecord,
    pixels: Image,
    keep_whole: bool,
    coarse: bool = False,
) -> PackedTable:
    """No cell needs a picture where the case holds its field at the camera's scale."""
    # Rounded as the case will hold them, so that a reader works out the same box.
    steps = {name: kind.steps[name] for name in ("x_px", "y_px")}
    places = {name: np.rint(table.columns[name] / step) * step for name, step in steps.items()}
    packed = PackedTable(replace(table, columns=table.columns | places), {})
    if keep_whole or pictures.reduction(record.width_px, record.height_px) == 1:
        return packed
    wanted = [(table.candidates.get(x.key, ()), x.picture_um) for x in kind.shortlists]
    if coarse and kind.unusual:
        unusual = np.flatnonzero(table.listed & kind.unusual(table.columns))
        wanted.append((unusual, Shortlist.picture_um))
        packed = replace(packed, unusual=frozenset(unusual.tolist()))
    for rows, width_um in wanted:
        for row in map(int, rows):
            if row not in packed.pictures:
                x_px, y_px = (float(each[row]) for each in places.values())
                box = picture_box(record, x_px, y_px, width_um)
                packed.pictures[row] = width_um, encode_picture(record, pixels, box)
    return packed
