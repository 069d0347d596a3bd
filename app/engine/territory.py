"""Which field a table's cell belongs to, so that overlapping fields count it once.

A cell belongs to the first field that has its centre clear of the margin. Most cells are counted
and not stored, so this goes by place. Stored ones are matched too, since places err a little.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from math import dist

import numpy as np
from scipy.spatial import KDTree

from smearscan.app.case.records import FieldRecord
from smearscan.pipelines.cell_tables import Columns, Flags, TableKind
from smearscan.pipelines.field import Image

MARGIN_UM = 4.0
"""A cell nearer than this to a field's edge is left to the next field, which shows it whole."""
BUCKET_UM = 400.0


@dataclass(frozen=True, slots=True, eq=False)
class _Footprint:
    """The part of its sheet that a field covers. Its whole record would be far larger to keep."""

    centre_um: tuple[float, float]
    to_own_axes: Image
    """(2, 2): from µm on the sheet to µm along the field's rows and columns."""
    half_um: tuple[float, float]
    reach_um: float
    """From the centre to the farthest corner."""
    outer_edges: str
    stored_um: dict[str, Image]
    """By table, the (N, 2) places of its stored cells."""

    @classmethod
    def of(cls, record: FieldRecord, tables: dict[str, Columns]) -> "_Footprint":
        centre_um, pixel_um = (record.x_um, record.y_um), record.pixel_um
        return cls(
            centre_um,
            np.linalg.inv(record.pixel_to_um).T * pixel_um,
            (record.width_px * pixel_um / 2, record.height_px * pixel_um / 2),
            max(dist(corner, centre_um) for corner in _corners_um(record).T),
            record.outer_edges,
            {name: _places_um(record, columns) for name, columns in tables.items()},
        )

    def holds(self, places_um: Image, beyond_um: float = 0.0) -> Flags:
        """Whether each place lies in the field, and clear of the margin along its shared edges."""
        offsets_um = (places_um - self.centre_um) @ self.to_own_axes
        room_um = np.column_stack([self.half_um + offsets_um, self.half_um - offsets_um])
        margins_um = [MARGIN_UM * (edge not in self.outer_edges) - beyond_um for edge in "ltrb"]
        return np.asarray((room_um >= margins_um).all(axis=1))


class Territory:
    def __init__(self) -> None:
        self._grid: dict[tuple[str, int, int], list[_Footprint]] = defaultdict(list)

    def add(self, record: FieldRecord, tables: dict[str, Columns]) -> None:
        footprint = _Footprint.of(record, tables)
        for bucket in _buckets(record):
            self._grid[bucket].append(footprint)

    def own(self, record: FieldRecord, kind: TableKind, columns: Columns) -> Flags:
        places_um, new = _places_um(record, columns), _Footprint.of(record, {})
        own = new.holds(places_um)
        for earlier in {each for at in _buckets(record) for each in self._grid.get(at, ())}:
            gap_um = dist(new.centre_um, earlier.centre_um) - new.reach_um - earlier.reach_um
            if gap_um > 2 * kind.match_um:
                continue
            own &= ~earlier.holds(places_um)
            border = own & earlier.holds(places_um, kind.match_um)
            if kind.name in earlier.stored_um and border.any():
                apart_um, _ = KDTree(earlier.stored_um[kind.name]).query(places_um[border])
                own[border] = apart_um > kind.match_um
        return own


def _places_um(record: FieldRecord, columns: Columns) -> Image:
    return np.column_stack(
        record.to_um(*(columns[name].astype(float) for name in ("x_px", "y_px")))
    )


def _corners_um(record: FieldRecord) -> Image:
    """(2, 4): their x, then their y."""
    width, height = record.width_px, record.height_px
    return np.array(record.to_um(np.array([0, width, 0, width]), np.array([0, 0, height, height])))


def _buckets(record: FieldRecord) -> list[tuple[str, int, int]]:
    corners = _corners_um(record)
    spans = (range(int(at.min() // BUCKET_UM), int(at.max() // BUCKET_UM) + 1) for at in corners)
    return [(record.sheet, column, row) for column, row in product(*spans)]
