"""How well leukocytes are found and outlined, on real images that the finder was not trained on.

python -m benchmarks.leukocytes --data DATA [--finder published] [--only TABLE...]
"""

import argparse
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.blood_fields import (
    DEGRADATIONS,
    cutouts,
    leukaemic_field,
    painted,
    without_leukocytes,
)
from benchmarks.matching import dice, match
from benchmarks.tables import mean_text, print_table
from smearscan.configs.blood import BloodSettings
from smearscan.pipelines.blood.cell import Cell
from smearscan.pipelines.blood.segmentation import outline_cells
from smearscan.pipelines.field import Field
from smearscan.pipelines.statistics import share_text
from training.datasets.images import read_field, read_mask
from training.datasets.marked import MarkedField, marked_leukocytes

MATCH_UM = 6.0
CUT_LIMIT = BloodSettings.model_fields["cut_limit"].default
SETS = ("fields-bcisc", "fields-bccd")
CLUMPED = {"cells-munich": "blast", "masks-zheng": "lymphocyte"}
"""The class of each set from which leukaemic fields are composed."""
Conditions = Mapping[str, Callable[[Field], Field]]
UNCHANGED: Conditions = {"as it is": lambda field: field}
Table = Iterator[tuple[object, ...]]
"""A header, then rows."""


@dataclass
class DetectionScore:
    marked: int = 0
    found: int = 0
    matched: int = 0
    stray_whole: int = 0
    """Objects that match no mark, and that the field's edge does not cut."""

    def add(self, marked: MarkedField, cells: list[Cell]) -> list[tuple[int, int]]:
        centres = np.array([cell.centre_px for cell in cells])
        pairs = match(centres, marked.points_px, MATCH_UM / marked.field.pixel_um)
        self.marked += len(marked.points_px)
        self.found += len(cells)
        self.matched += len(pairs)
        strays = set(range(len(cells))) - {found for found, _ in pairs}
        self.stray_whole += sum(cells[each].edge_share <= CUT_LIMIT for each in strays)
        return pairs

    @property
    def rates(self) -> tuple[str, str]:
        return share_text(self.matched, self.marked), share_text(self.matched, self.found)


def detection(
    data: Path, name: str, finder: str, conditions: Conditions
) -> dict[str, DetectionScore]:
    scores = {condition: DetectionScore() for condition in conditions}
    for marked in marked_leukocytes(data, name):
        for condition, degrade in conditions.items():
            scores[condition].add(marked, outline_cells(degrade(marked.field), finder)[0])
    return scores


def outline_dice(data: Path, finder: str) -> dict[str, list[float]]:
    """The Dice of each marked cell. One that is not found has 0."""
    bcisc, zheng, nuclei = [], [], []
    for marked in marked_leukocytes(data, "fields-bcisc"):
        cells, _ = outline_cells(marked.field, finder)
        _, pieces = cv2.connectedComponents(marked.mask)
        pairs = DetectionScore().add(marked, cells)
        bcisc += [0.0] * (len(marked.points_px) - len(pairs))
        for found, mark in pairs:
            x, y = marked.points_px[mark].astype(int)
            body = painted(marked.field, cells[found].outlines_px(cells[found].body))
            bcisc.append(dice(body, pieces == pieces[y, x]))
    for path in sorted((data / "masks-zheng" / "images").iterdir()):
        field = read_field(data, "masks-zheng", path.name)
        (cell,), _ = outline_cells(field, finder)
        truth = read_mask(data / "masks-zheng" / "masks", path.name)
        zheng.append(dice(painted(field, cell.outlines_px(cell.body)), truth > 0))
        nuclei.append(dice(painted(field, cell.outlines_px(cell.nucleus)), truth == 2))
    return {"BCISC, whole cell": bcisc, "Zheng, whole cell": zheng, "Zheng, nucleus": nuclei}


def false_objects(data: Path, name: str, finder: str) -> list[int]:
    """For each field, how many objects are found in a strip that holds no marked leukocyte."""
    strips = map(without_leukocytes, marked_leukocytes(data, name))
    return [len(outline_cells(strip, finder)[0]) for strip in strips]


def composed(data: Path, name: str, label: str) -> Iterator[tuple[MarkedField, np.ndarray]]:
    rng = np.random.default_rng(0)
    cells = cutouts(data, name, label)
    others = cutouts(data, "cells-munich", "smudge"), cutouts(data, "cells-barcelona", "platelet")
    for ground in islice(marked_leukocytes(data, "fields-bcisc"), 0, None, 3):
        yield leukaemic_field(rng, without_leukocytes(ground), cells, *others)


def separation(data: Path, name: str, finder: str) -> tuple[DetectionScore, list[bool]]:
    """On clumps of one set's cells: the score, and whether each cell comes out singly.

    It does if one object, and only one, is centred within 3.5 µm of it.
    """
    score, singly = DetectionScore(), []
    for marked, smudged in composed(data, name, CLUMPED[name]):
        cells, _ = outline_cells(marked.field, finder)
        score.add(marked, cells)
        centres = np.reshape([cell.centre_px for cell in cells], (-1, 2))
        apart_px = np.linalg.norm(marked.points_px[:, None] - centres, axis=2)
        singly += list((apart_px * marked.field.pixel_um <= 3.5).sum(axis=1)[~smudged] == 1)
    return score, singly


def finding(data: Path, finder: str, conditions: Conditions = UNCHANGED) -> Table:
    yield "set", "condition", "recall", "precision", "false objects not rejected as cut"
    for name in SETS:
        for title, score in detection(data, name, finder, conditions).items():
            yield name, title, *score.rates, score.stray_whole


def spoilt(data: Path, finder: str) -> Table:
    return finding(data, finder, DEGRADATIONS)


def outlines(data: Path, finder: str) -> Table:
    yield "outline", "cells", "mean Dice"
    for title, values in outline_dice(data, finder).items():
        yield title, len(values), mean_text(values)


def empty(data: Path, finder: str) -> Table:
    yield "parts of fields with no marked leukocyte", "images", "objects found"
    for name in SETS:
        counts = false_objects(data, name, finder)
        yield name, len(counts), sum(counts)


def clumps(data: Path, finder: str) -> Table:
    yield "touching cells", "come out singly", "recall", "precision"
    for name, label in CLUMPED.items():
        score, singly = separation(data, name, finder)
        yield f"{label}s of {name}", share_text(sum(singly), len(singly)), *score.rates


def main(argv: list[str] | None = None) -> None:
    tables = {table.__name__: table for table in (finding, outlines, clumps, empty, spoilt)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--finder", choices=("default", "published"), default="default")
    parser.add_argument("--only", nargs="+", choices=tables, default=list(tables))
    given = parser.parse_args(argv)
    for name in given.only:
        rows = tables[name](given.data, given.finder)
        print_table(next(rows), rows)


if __name__ == "__main__":
    main()
