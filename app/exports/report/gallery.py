"""Pictures of the cells that decide a case, all at one scale."""

from typing import Any

import cv2
import imagecodecs
import numpy as np

from smearscan.app.case.annotations import annotation_text
from smearscan.app.case.pictures import Crop, to_rgb8
from smearscan.app.case.report_cells import report_cells
from smearscan.app.exports.case_view import CaseView
from smearscan.app.exports.cell_notes import cell_notes
from smearscan.pipelines.field import Finding, Image

SIDE_PX = 256
SCALE_BAR_UM = 10


def cells_to_show(source: CaseView) -> list[int]:
    return list(report_cells(source.table, source.assessment, source.case.rules()).tolist())


def gallery(source: CaseView, ids: list[int]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The gallery's values for the template, and its picture files by name."""
    deciding = len(source.assessment.deciding)
    crops = {object_id: source.case.crop(object_id) for object_id in ids}
    findings = {object_id: source.case.finding(object_id) for object_id in ids}
    extents_um = [
        float(np.ptp(finding.outline_px, axis=0).max()) * crops[key].pixel_um
        for key, finding in findings.items()
    ]
    usual_um = source.settings.thumbnail_um
    side_um = min(max([usual_um, *extents_um]), 2 * usual_um)
    pictures = {
        f"{key}.png": unpacked_png(thumbnail(crops[key], finding, side_um))
        for key, finding in findings.items()
    }
    title = f"Deciding cells ({len(ids)} of {deciding:,})" if deciding else "Typical cells"
    if (source.table["pictured"] == 1).any():
        title = "Cells chosen by the reviewer"
    tags = source.table["tags"]
    cells = [
        {
            "file": f"{key}.png",
            "caption": _caption(source, key),
            "id": key,
            "tags": annotation_text(tags[key], "", source.settings.tags),
        }
        for key in ids
    ]
    bar = {"share": SCALE_BAR_UM / side_um, "text": f"{SCALE_BAR_UM} µm"}
    return {"title": title, "cells": cells, "bar": bar, "notes": cell_notes(source)}, pictures


def unpacked_png(picture: Image) -> bytes:
    """Typst compresses it again, and doing so twice took half of a report's time."""
    return bytes(imagecodecs.png_encode(picture, level=0, filter=imagecodecs.PNG.FILTER.NONE))


def _caption(source: CaseView, object_id: int) -> str:
    if source.result.void:
        return ""
    row: Any = source.table.loc[object_id]
    if not row["accepted"]:
        return f"rejected: {row['reject_reason']}"
    return source.case.rules().caption(row)


def thumbnail(crop: Crop, finding: Finding, side_um: float) -> Image:
    """A square of the slide around the object. Beyond the crop, it is one flat colour."""
    rgb = to_rgb8(crop.pixels, crop.white_level)
    rim = np.vstack([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]])
    zoom = SIDE_PX * crop.pixel_um / side_um
    middle = (finding.outline_px.min(axis=0) + finding.outline_px.max(axis=0)) / 2
    shift = (SIDE_PX - 1) / 2 - zoom * (middle - (crop.x0_px, crop.y0_px))
    return cv2.warpAffine(
        rgb,
        np.column_stack([zoom * np.eye(2), shift]),
        (SIDE_PX, SIDE_PX),
        flags=cv2.INTER_CUBIC,
        borderValue=np.median(rim, axis=0).tolist(),
    )
