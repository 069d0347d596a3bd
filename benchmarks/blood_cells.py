"""The labelled public cells, their split, and how a classifier sees them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.blood_sets import PIXEL_UM, read_rgb
from smearscan.pipelines.blood.segmentation import outline_cells
from smearscan.pipelines.blood.view import Floats
from smearscan.pipelines.field import Field, Finding

SETS = {
    "barcelona": "cells-barcelona",
    "munich": "cells-munich",
    "bcisc": "fields-bcisc",
    "bccd": "fields-bccd",
    "zheng": "masks-zheng",
}
BCCD_LABELS = Path(__file__).parents[1] / "training/blood/bccd_model_labels.csv"
"""Model-labelled, so trained on and never scored. Doubtful cells are left out."""


def labelled(data: Path, laboratory: str) -> pd.DataFrame:
    """`image`, `label`, `held_out`, and in a set of fields each cell's `x_px` and `y_px`."""
    folder = data / SETS[laboratory]
    if _in_fields(laboratory):
        table = pd.read_csv(folder / "cells.csv")
        if laboratory == "bccd":
            table = table.assign(cell=table.groupby("image").cumcount())
            table = table.merge(pd.read_csv(BCCD_LABELS))
        table = table.assign(x_px=(table.x0 + table.x1) / 2, y_px=(table.y0 + table.y1) / 2)
        return table[table.label != "unknown"].assign(held_out=False)
    table = pd.read_csv(folder / "labels.csv")
    fifth = table.groupby("label").cumcount() % 5 == 2
    return table.assign(held_out=fifth | (laboratory == "zheng"))


def read_field(data: Path, laboratory: str, image: str) -> Field:
    name = SETS[laboratory]
    pixels = read_rgb(data / name / "images" / image)
    return Field(pixels, PIXEL_UM[name], single_cell=not _in_fields(laboratory))


def _in_fields(laboratory: str) -> bool:
    return SETS[laboratory].startswith("fields-")


def centre_of(field: Field, row: Any = None) -> Floats:
    """The middle of a crop, or the place that a row of `labelled` gives in a field."""
    if not field.single_cell:
        return np.array([row.x_px, row.y_px], np.float32)
    return (np.array(field.pixels.shape[1::-1], np.float32) - 1) / 2


def outlined(field: Field, label: str, near_px: Floats) -> Finding:
    """The cell that the finder sees nearest to a place, under its true label."""
    cell = min(outline_cells(field)[0], key=lambda each: np.hypot(*(each.centre_px - near_px)))
    return Finding(*cell.centre_px.tolist(), cell.outlines_px(cell.body)[0], label, 1)


def scored_cells(data: Path, laboratory: str) -> Iterator[tuple[Field, Finding]]:
    """The held-out cells. Of BCISC all, which only a network trained without it may be given."""
    table = labelled(data, laboratory)
    for row in table[table.held_out | (laboratory == "bcisc")].itertuples():
        field = read_field(data, laboratory, row.image)
        yield field, outlined(field, row.label, centre_of(field, row))
