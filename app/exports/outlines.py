"""The accepted objects' outlines as valid polygons on the stitched slide."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from smearscan.app.case import rows
from smearscan.app.exports.case_view import CaseView
from smearscan.app.exports.layout import Points, SlideLayout

Shapes = NDArray[np.object_]
AT_ONCE = 2000
DECIMALS = 2
_COLOURS = (
    *((0, 114, 178), (230, 159, 0), (0, 158, 115), (204, 121, 167), (86, 180, 233), (153, 153, 51)),
    *((213, 94, 0), (51, 34, 136), (136, 34, 85), (128, 128, 128), (240, 228, 66), (255, 0, 0)),
)


def label_colours(source: CaseView) -> dict[str, tuple[int, int, int]]:
    return dict(zip(source.labels, cycle(_COLOURS)))


@dataclass(frozen=True)
class Outlines:
    objects: pd.DataFrame
    cells: Shapes
    nuclei: Shapes
    """None where the nucleus is the whole object. Outer rings run clockwise on the screen."""


@dataclass(frozen=True)
class _Rings:
    objects: pd.DataFrame
    points: Points
    """(N, 2), on the slide, ring after ring."""
    lengths: NDArray[np.int64]
    owners: NDArray[np.int64]
    """Each ring's row in `objects`. An object's first ring is its outline."""


def outlines(source: CaseView, layout: SlideLayout) -> Iterator[Outlines]:
    """A few thousand objects at a time, in the order of their ids."""
    for rings in _rings(source, layout):
        polygons = _polygons(rings.points, rings.lengths)
        _, first, counts = np.unique(rings.owners, return_index=True, return_counts=True)
        nuclei = np.full(len(first), None)
        nuclei[counts == 2] = polygons[first[counts == 2] + 1]
        for lobed in np.flatnonzero(counts > 2):
            nuclei[lobed] = shapely.union_all(polygons[first[lobed] :][1 : counts[lobed]])
        yield Outlines(rings.objects, *shapely.orient_polygons([polygons[first], nuclei]))


def bounding_boxes(source: CaseView, layout: SlideLayout) -> Iterator[tuple[list[int], Points]]:
    """As `outlines`: each object's field, and its left, top, right and bottom."""
    for rings in _rings(source, layout):
        starts = rings.lengths.cumsum() - rings.lengths
        boxes = np.hstack([x.reduceat(rings.points, starts) for x in (np.minimum, np.maximum)])
        yield rings.objects["field"].tolist(), boxes[np.unique(rings.owners, return_index=True)[1]]


def _rings(source: CaseView, layout: SlideLayout) -> Iterator[_Rings]:
    for start in range(0, len(source.accepted), AT_ONCE):
        objects = source.accepted.iloc[start : start + AT_ONCE]
        ids = objects.index.tolist()
        with source.case.reading() as db:
            stored = rows.read_corners(db, ids[0], ids[-1])
        points = []
        for field_id, own in groupby(zip(objects["field"], ids, strict=True), itemgetter(0)):
            corners = np.concatenate([stored[key][1] for _, key in own])
            points.append(layout.transforms[field_id].to_slide(corners))
        owned = [(row, n) for row, key in enumerate(ids) for n in stored[key][0] if n]
        owners, lengths = np.array(owned).T
        yield _Rings(objects, np.vstack(points).round(DECIMALS), lengths, owners)


def _polygons(points: Points, lengths: NDArray[np.int64]) -> Shapes:
    ring_of = np.repeat(np.arange(len(lengths)), lengths)
    copies = np.where(lengths[ring_of] < 3, 3, 1)  # A ring needs three corners, even equal ones.
    rings = shapely.linearrings(points.repeat(copies, axis=0), indices=ring_of.repeat(copies))
    polygons: Shapes = shapely.polygons(rings)
    for at in np.flatnonzero(~shapely.is_valid(polygons)):
        polygons[at] = _repaired(polygons[at])
    return polygons


def _repaired(polygon: Any) -> Any:
    """An outline traced along pixels may touch itself, or enclose nothing."""
    valid = shapely.make_valid(polygon, method="structure", keep_collapsed=False)
    if valid.is_empty:
        return shapely.box(*np.add(polygon.bounds, (-0.5, -0.5, 0.5, 0.5)))
    return max(shapely.get_parts(valid), key=shapely.area)
