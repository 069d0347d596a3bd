"""The held-out public cells, outlined by the finder as a classifier gets them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from smearscan.pipelines.blood.segmentation import outline_cells
from smearscan.pipelines.field import Field, Finding, Floats
from training.datasets.images import read_field
from training.datasets.labelled import LABORATORIES, centre_of, labelled_cells

Cells = Iterable[tuple[Field, Finding]]


def outlined(field: Field, label: str, near_px: Floats) -> Finding:
    """The cell that the finder sees nearest to a place, under its true label."""
    cell = min(outline_cells(field)[0], key=lambda each: np.hypot(*(each.centre_px - near_px)))
    return Finding(*cell.centre_px.tolist(), cell.outlines_px(cell.body)[0], label, 1)


def scored_cells(data: Path, laboratory: str) -> Iterator[tuple[Field, Finding]]:
    """The held-out cells. Of BCISC all, which only a network trained without it may be given."""
    table = labelled_cells(data, laboratory)
    for row in table[table.held_out | (laboratory == "bcisc")].itertuples():
        field = read_field(data, LABORATORIES[laboratory], row.image)
        yield field, outlined(field, row.label, centre_of(field, row))
