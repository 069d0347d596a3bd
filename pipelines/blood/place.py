"""Whether the leukocytes were counted in the monolayer."""

import math

import pandas as pd

from smearscan.configs.blood import LEUKOCYTES
from smearscan.pipelines.blood.appearance import ROOM_UM2, area_um2
from smearscan.pipelines.blood.survey import GOOD_SUITABILITY, SUITABILITY
from smearscan.pipelines.result import Check

_TAIL_SUITABILITY = 0.65
_SCATTER, _SCATTER_UM2 = 0.55, 10_000.0
"""How much lower the suitability may be by chance, over this area of a good film."""
_THICK_SIDE = 0.45
"""The cover above which a field is unsuitable for too many red cells, not too few."""
_FLATTENED = 0.3
"""With a smaller share pale in the middle, sparse red cells are a tail's, not an anaemia's."""
_SPHEROCYTE_UM = 7.0
"""Smaller cells lack pallor because they are round, not because a tail has spread them."""
_THICK = "in the thick part of the film, where red cells overlap"
_TAIL = "in the film's tail, where red cells are sparse and flat"


def place_check(fields: pd.DataFrame, objects: pd.DataFrame) -> Check | None:
    """None with no leukocyte, or with images too small to show how dense the film is."""
    counted = objects[objects["accepted"] & objects["label"].isin(LEUKOCYTES)]
    # Each field has one vote, so that a few with many false cells cannot decide.
    fields = fields[fields.index.isin(counted["field"]) & (area_um2(fields) >= ROOM_UM2)]
    if fields.empty:
        return None
    cover = fields["red_cell_cover"]
    suitability = fields[SUITABILITY] + _SCATTER / math.sqrt(area_um2(fields).sum() / _SCATTER_UM2)
    thick = (cover > _THICK_SIDE) & (suitability < GOOD_SUITABILITY)
    spherocytes = fields["red_cell_um"].between(0, _SPHEROCYTE_UM, "neither")
    flat = (fields["red_cells_pale"] < _FLATTENED) & ~spherocytes
    tail = (cover <= _THICK_SIDE) & (suitability < _TAIL_SUITABILITY) & flat
    outside = float((thick | tail).mean())
    detail = f"{1 - outside:.0%} of the fields with leukocytes lie in the monolayer."
    if outside > 0.5:
        part, where = (thick, _THICK) if thick.sum() > tail.sum() else (tail, _TAIL)
        detail = (
            f"{outside:.0%} of the fields with leukocytes lie outside the monolayer, mostly "
            f"{where} and cover {cover[part].median():.0%} of the glass. A count there can miss "
            "abnormal cells. Centre the film or choose a region where red cells just touch, and "
            "count again."
        )
    return Check(
        key="in_monolayer",
        title="Counted in the monolayer",
        precondition="place",
        passed=outside <= 0.5,
        detail=detail.replace("%", " %"),
    )
