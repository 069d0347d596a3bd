"""Whether text or lines that are burnt into a case's images touch its counted objects."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import pdtrc

from smearscan.app.case.reader import Case
from smearscan.app.case.records import FieldRecord
from smearscan.app.engine.merging import LARGEST_REACH_UM
from smearscan.pipelines import overlays
from smearscan.pipelines.field import Image
from smearscan.pipelines.result import Check

KEY, TITLE = "no_overlay", "No overlay on the cells"
TOUCHED = 0.03
"""The share of an object's area under an overlay's edges."""
MOST_GRAZES, OBJECTS_A_GRAZE = 2, 15
"""A scale bar crosses a cell now and then. An overlay that is taken for a cell recurs."""
SAME_PLACE_UM, MARK_REACH_UM = 2.0, 10.0
CHANCE, HARMLESS_SHARE = 1e-4, 0.01


def check_live_overlay(case: Case) -> list[Check]:
    """A failed check, if a mark in the camera's picture is counted in field after field.

    Among a scan's thousands of objects, some always lie under a hair or a speck on the sensor. So
    here it takes objects that recur at one place in the picture, on an overlay.
    """
    ids, objects = [key for key, each in case.read_fields() if each.kind == "field"], case.objects()
    counted = objects[objects["field"].isin(ids) & (objects["machine_reject_reason"] == "")]
    if counted.empty:
        return []
    _, record = next(case.read_fields(after=ids[0] - 1))
    places_px = counted[["x_px", "y_px"]].to_numpy()
    reach_px = SAME_PLACE_UM / record.pixel_um
    others = KDTree(places_px).query_ball_point(places_px, reach_px, return_length=True) - 1
    by_chance = len(counted) * np.pi * reach_px**2 / (record.width_px * record.height_px)
    recurring = counted[(others > 1) & (pdtrc(np.maximum(others - 1, 0), by_chance) < CHANCE)]
    overlay = None if recurring.empty else _overlay(case, ids, single_cell=False)
    if overlay is None:
        return []
    count = int(_near(overlay, record, recurring, MARK_REACH_UM).sum())
    if count <= HARMLESS_SHARE * len(counted):
        return []
    detail = (
        "A time stamp or other mark stays in place in the camera's picture, and was counted as "
        f"{count:,} objects. Switch it off in the camera's settings, or clean the sensor, and "
        "scan into a new case."
    )
    return [Check(key=KEY, title=TITLE, passed=False, detail=detail, precondition="instrument")]


def check_overlays(
    case: Case, records: Mapping[int, FieldRecord], repeats: Container[int], single_cell: bool
) -> Check:
    """`repeats` are the fields that show another's place again, where cells stay in place too."""
    by_size = defaultdict(list)
    for field_id, record in records.items():
        by_size[record.width_px, record.height_px].append(field_id)
    touched = []
    for ids in by_size.values():
        overlay = _overlay(case, [key for key in ids if key not in repeats], single_cell)
        touched += [] if overlay is None else list(_touched(case, ids, overlay))
    counted = int((case.objects()["machine_reject_reason"] == "").sum())
    tolerated = min(MOST_GRAZES, counted // OBJECTS_A_GRAZE)
    passed = len(touched) <= tolerated
    if not passed:
        detail = (
            "A time stamp, scale bar or other overlay stays in place from image to image, and is "
            f"part of {len(touched):,} of the counted objects. Switch it off in the camera's "
            "software, or crop it from every image, and analyse again into a new case."
        )
    elif touched:
        detail = f"An overlay only grazes {len(touched)} of the counted objects."
    else:
        detail = "No overlay touches a counted object."
    return Check(
        key=KEY,
        title=TITLE,
        passed=passed,
        detail=detail,
        precondition="files",
        images=() if passed else tuple(sorted(set(touched))),
    )


def _overlay(case: Case, ids: Sequence[int], single_cell: bool) -> overlays.Edges | None:
    count = min(len(ids), overlays.PICTURES_WANTED)
    sample = (case.preview(ids[round(at)]) for at in np.linspace(0, len(ids) - 1, count))
    return overlays.fixed_edges(sample, count, single_cell)


def _touched(case: Case, ids: Sequence[int], overlay: overlays.Edges) -> Iterator[str]:
    """The image of each counted object that the overlay touches."""
    record, objects = case.field(ids[0]), case.objects()
    reduction = _reduction(overlay, record)
    counted = objects[objects["field"].isin(ids) & (objects["machine_reject_reason"] == "")]
    near = _near(overlay, record, counted, LARGEST_REACH_UM)
    for field_id in counted.loc[near, "field"].unique().tolist():
        outlines = [
            f.outline_px * reduction for f in case.findings_in(field_id).values() if f.accepted
        ]
        shares = [overlays.covered_share(overlay, outline) for outline in outlines]
        if max(shares) > TOUCHED:
            own = overlays.edges_of(case.preview(field_id))
            for outline, share in zip(outlines, shares, strict=True):
                if share > TOUCHED and overlays.is_shown(overlay, own, outline):
                    yield case.field(field_id).image


def _reduction(overlay: overlays.Edges, record: FieldRecord) -> Image:
    return np.divide(overlay.shape[:0:-1], (record.width_px, record.height_px), dtype="f4")


def _near(overlay: overlays.Edges, record: FieldRecord, objects: pd.DataFrame, um: float) -> Image:
    reduction = _reduction(overlay, record)
    places = objects[["x_px", "y_px"]].to_numpy() * reduction
    return np.asarray(overlays.distances(overlay, places) * record.pixel_um / reduction[0] < um)
