"""What the report shows of the cell tables: pictures of their findings, and their review."""

from collections.abc import Iterator
from typing import Any

import cv2

from smearscan.app.case.pictures import Crop, to_rgb8
from smearscan.app.exports.case_view import CaseView
from smearscan.app.exports.report.gallery import unpacked_png
from smearscan.pipelines.field import Image

ACROSS, SIDE_PX = 12, 128


def table_pictures(source: CaseView) -> tuple[list[dict[str, Any]], dict[str, bytes]]:
    """One row of cells, shared among the findings, and the picture files by name."""
    tables = source.case.tables
    pages = {} if source.result.void else tables.summary().pages
    reported = [(name, x) for name, page in pages.items() for x in page.galleries if x.reported]
    cells, files = [], {}
    for table, gallery in reported[:ACROSS]:
        ids = gallery.ids[: max(ACROSS // len(reported), 1)]
        for key, crop in zip(ids, tables.crops(table, ids), strict=True):
            name, width_um = f"{table}-{key}.png", max(crop.pixels.shape[:2]) * crop.pixel_um
            files[name] = unpacked_png(_square(crop))
            cells.append(
                {"file": name, "caption": gallery.title, "width": f"{width_um:.0f} µm wide"}
            )
    return cells, files


def table_changes(source: CaseView) -> Iterator[str]:
    for name, kind in source.case.tables.kinds.items():
        if changed := source.cells(name)["corrected"].sum():
            yield f"{kind.title} named or corrected: {changed:,}"


def _square(crop: Crop) -> Image:
    """A cell at its field's edge is filled out with white."""
    rgb = to_rgb8(crop.pixels, crop.white_level)
    down, across = (max(rgb.shape[:2]) - side for side in rgb.shape[:2])
    whole = cv2.copyMakeBorder(rgb, 0, down, 0, across, cv2.BORDER_CONSTANT, value=(255,) * 3)
    return cv2.resize(whole, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
