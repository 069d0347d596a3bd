"""Whether the leukocytes were counted in the monolayer."""

import math

import numpy as np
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
_THICK = "in the thick part of the film, where red cells overlap"
_TAIL = "in the film's tail, where red cells are sparse and flat"


def place_check(fields: pd.DataFrame, objects: pd.DataFrame) -> Check | None:
    """None with no leukocyte, or with images too small to show how dense the film is."""
    counted = objects[objects["accepted"] & objects["label"].isin(LEUKOCYTES)]
    cells = counted["field"].value_counts().reindex(fields.index, fill_value=0)
    fields = fields[(cells > 0) & (area_um2(fields) >= ROOM_UM2)]
    if fields.empty:
        return None
    cells, cover = cells[fields.index], fields["red_cell_cover"]
    suitability = fields[SUITABILITY] + _SCATTER / math.sqrt(area_um2(fields).sum() / _SCATTER_UM2)
    thick = (cover > _THICK_SIDE) & (suitability < GOOD_SUITABILITY)
    flat = fields["red_cells_pale"] < _FLATTENED
    tail = (cover <= _THICK_SIDE) & (suitability < _TAIL_SUITABILITY) & flat
    outside = float(np.average(thick | tail, weights=cells))
    detail = f"{1 - outside:.0%} of the leukocytes were counted in the monolayer."
    if outside > 0.5:
        part, where = (thick, _THICK) if cells[thick].sum() > cells[tail].sum() else (tail, _TAIL)
        detail = (
            f"{outside:.0%} of the leukocytes were counted outside the monolayer, mostly {where} "
            f"and cover {cover[part].median():.0%} of the glass. A count there can miss abnormal "
            "cells. Centre the film or choose a region where red cells just touch, and count again."
        )
    return Check(
        key="in_monolayer",
        title="Counted in the monolayer",
        precondition="place",
        passed=outside <= 0.5,
        detail=detail.replace("%", " %"),
    )
