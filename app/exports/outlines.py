"""The accepted objects' outlines as valid polygons on the stitched slide."""

from collections.abc import Iterator
from typing import Any

import shapely

from smearscan.app.exports.layout import Layout, Points
from smearscan.app.exports.source import Source

DECIMALS = 2
_COLOURS = (
    *((0, 114, 178), (230, 159, 0), (0, 158, 115), (204, 121, 167), (86, 180, 233), (153, 153, 51)),
    *((213, 94, 0), (51, 34, 136), (136, 34, 85), (128, 128, 128), (240, 228, 66)),
)


def label_colours(source: Source) -> dict[str, tuple[int, int, int]]:
    labels = source.settings.labels
    return {label.name: _COLOURS[at % len(_COLOURS)] for at, label in enumerate(labels)}


def cell_outlines(source: Source, layout: Layout) -> Iterator[tuple[int, Any, Any]]:
    """Each object's id, its outline and its nucleus, which may be the whole object."""
    for field_id, findings in source.findings(source.accepted):
        to_slide = layout.placements[field_id].to_slide
        for object_id, finding in findings.items():
            cell = _polygon(to_slide(finding.outline_px))
            pieces = [_polygon(to_slide(ring)) for ring in finding.nucleus_outlines_px if len(ring)]
            nucleus = shapely.union_all(pieces) if len(pieces) > 1 else next(iter(pieces), cell)
            yield object_id, cell, nucleus


def _polygon(points: Points) -> Any:
    points = points.round(DECIMALS)
    if len(points) >= 3:
        polygon = shapely.polygons(points)
        if not polygon.is_valid:  # An outline traced along pixels may touch itself.
            polygon = shapely.make_valid(polygon, method="structure", keep_collapsed=False)
        if not polygon.is_empty:
            return max(shapely.get_parts(polygon), key=shapely.area)
    return shapely.box(*points.min(axis=0) - 0.5, *points.max(axis=0) + 0.5)
