"""The held-out public cells, outlined by the finder as a classifier gets them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks.stains import restained
from smearscan.pipelines.blood.bundles import BUNDLES
from smearscan.pipelines.blood.cell import Cell
from smearscan.pipelines.blood.learner import BloodLearner
from smearscan.pipelines.blood.segmentation import outline_cells
from smearscan.pipelines.field import Field, Finding, Floats
from smearscan.pipelines.learner import Example
from training.datasets.images import read_field
from training.datasets.labelled import LABORATORIES, SMUDGE_LABELS, centre_of, labelled_cells

Cells = Iterable[tuple[Field, Finding]]
CROP_UM = 36.0
LYMPHOBLAST_UM = 11.0
"""The median diameter of the lymphoblasts of Bodzas et al."""
IMITATED = ("stain 1", "stain 2", "stain 3")
NORMAL = ("neutrophil", "lymphocyte", "monocyte", "eosinophil", "basophil")


def outlined(field: Field, label: str, near_px: Floats, subtype: str = "") -> Finding:
    """The cell that the finder sees nearest to a place, under its true class."""
    cell = min(outline_cells(field)[0], key=lambda each: np.hypot(*(each.centre_px - near_px)))
    return as_finding(cell, label, subtype)


def as_finding(cell: Cell, label: str, subtype: str = "") -> Finding:
    x_px, y_px = cell.centre_px.tolist()
    nuclei = cell.outlines_px(cell.nucleus)
    return Finding(
        x_px, y_px, cell.outline_px, label, 1, nucleus_outlines_px=nuclei, subtype=subtype
    )


@cache
def scored_cells(data: Path, laboratory: str) -> Cells:
    """Read and outlined once, since every stain and scale starts from them."""
    return tuple(_scored_cells(data, laboratory))


def _scored_cells(data: Path, laboratory: str) -> Iterator[tuple[Field, Finding]]:
    for row in labelled_cells(data, laboratory).query("held_out").itertuples():
        field = read_field(data, LABORATORIES[laboratory], row.image)
        subtype = "" if row.cell_class == row.label else row.cell_class
        yield field, outlined(field, row.label, centre_of(field, row), subtype)


def edge_smudges(data: Path) -> Iterator[tuple[Field, Finding]]:
    """Each in a crop that is centred on it, with bare glass beyond the image's edge."""
    for row in pd.read_csv(SMUDGE_LABELS).itertuples():
        field = read_field(data, row.data_set, row.image)
        half = round(CROP_UM / 2 / field.pixel_um)
        glass = np.quantile(field.pixels.reshape(-1, 3)[::50], 0.85, axis=0)
        padded = np.empty(np.add(field.pixels.shape, (2 * half, 2 * half, 0)), np.uint8)
        padded[:], padded[half:-half, half:-half] = glass, field.pixels
        pixels = padded[row.y_px :, row.x_px :][: 2 * half, : 2 * half].copy()
        crop = replace(field, pixels=pixels, single_cell=True)
        yield crop, outlined(crop, "smudge", centre_of(crop))


def in_laboratory(cells: Cells, laboratory: int) -> Iterator[tuple[Field, Finding]]:
    """The same crops under an imitated laboratory's stain, and outlined again."""
    for field, cell in cells:
        crop = restained(field, laboratory)
        yield crop, outlined(crop, cell.label, centre_of(crop), cell.subtype)


def with_wrong_pixel_size(cells: Cells, factor: float) -> Cells:
    return ((replace(field, pixel_um=field.pixel_um * factor), cell) for field, cell in cells)


def shrunk_blasts(cells: Cells) -> Cells:
    for field, cell in cells:
        if cell.label == "blast":
            diameter_px = 2 * np.sqrt(cv2.contourArea(cell.outline_px) / np.pi)
            yield replace(field, pixel_um=LYMPHOBLAST_UM / diameter_px), cell


def examples_of(cells: Cells) -> list[Example]:
    learner = BloodLearner(BUNDLES.default)
    return [example for cell in cells for example in learner.examples(*cell)]


@cache
def held_out(data: Path, name: str) -> list[Example]:
    """One of `SETS`, as the default bundle describes its cells."""
    return examples_of(SETS[name](data))


def _public(data: Path) -> Cells:
    return chain(scored_cells(data, "barcelona"), scored_cells(data, "munich"), edge_smudges(data))


SETS: dict[str, Callable[[Path], Cells]] = {
    "Barcelona": lambda data: scored_cells(data, "barcelona"),
    "Munich": lambda data: scored_cells(data, "munich"),
    "edge smudges": edge_smudges,
    "small blasts": lambda data: shrunk_blasts(scored_cells(data, "munich")),
    "Munich × 0.8": lambda data: with_wrong_pixel_size(scored_cells(data, "munich"), 0.8),
    "Munich × 1.2": lambda data: with_wrong_pixel_size(scored_cells(data, "munich"), 1.2),
    **{
        name: lambda data, number=number: in_laboratory(_public(data), number)
        for number, name in enumerate(IMITATED, 1)
    },
}
