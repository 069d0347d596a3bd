"""The default defocus classifier on real images: `python -m benchmarks.defocus_stacks --data DATA`.

A nucleus's sharpest plane is where its own slope energy peaks. "Kept" is the classifier's call on
every marked nucleus; "measured" also needs the finder and the sorter to accept it.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks.matching import match
from benchmarks.tables import print_table, share
from smearscan.configs.dna import DnaImaging
from smearscan.pipelines.dna.analysis import DnaAnalyser
from smearscan.pipelines.dna.defocus import DefocusClassifier
from smearscan.pipelines.dna.faint import outline_at, slope_energy
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.field import Field
from training.datasets.marked import NUCLEUS_SETS, marked_nuclei
from training.datasets.splits import DEFOCUS_TRAINING_IMAGE

STACK_PIXEL_UM = {"smear": 0.3, "frame009": 0.47, "frame027": 0.47}
SMEAR_NUCLEI_PX = (
    (129, 39), (89, 54), (100, 87), (256, 109), (204, 138), (205, 191),
    (126, 181), (318, 228), (335, 204), (48, 267), (240, 267), (173, 37),
)  # fmt: skip
"""Model-labelled, in plane 9."""


@dataclass(frozen=True)
class Plane:
    field: Field
    points_px: np.ndarray


def stack(data: Path, name: str) -> list[Plane]:
    paths = sorted((data / "stacks" / name).glob("*.png"))
    images = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths]
    if name == "smear":
        places = [_registered(images[9], image, np.array(SMEAR_NUCLEI_PX)) for image in images]
    else:
        marks = pd.read_csv(data / "nuclei-cervix93" / "nuclei.csv").query(f"image == '{name}.png'")
        places = [marks[["x", "y"]].to_numpy() * (1 / 2, 2 / 3)] * len(images)
    fields = [Field(image, STACK_PIXEL_UM[name]) for image in images]
    return list(map(Plane, fields, places))


def _registered(marked: np.ndarray, image: np.ndarray, points_px: np.ndarray) -> np.ndarray:
    start = np.eye(2, 3, dtype=np.float32)
    start[[0, 1], [0, 1]] = np.divide(image.shape, marked.shape)[::-1]
    first, second = (cv2.GaussianBlur(each, (0, 0), 4) for each in (marked, image))
    _, warp = cv2.findTransformECC(first, second, start, cv2.MOTION_AFFINE)
    return points_px @ warp[:, :2].T + warp[:, 2]


def _disc(field: Field, x_px: float, y_px: float) -> Patch:
    turn = np.linspace(0, 2 * np.pi, 24)
    ring = np.column_stack([np.cos(turn), np.sin(turn)]) * 3.5 / field.pixel_um
    return Patch.from_outline((ring + np.array([x_px, y_px])).astype(np.float32))


def outlined(plane: Plane) -> tuple[list[Patch], list[bool]]:
    """The finder's mask of each marked nucleus, or else a rough one, and whether it is measured."""
    field = plane.field
    findings = DnaAnalyser(DnaImaging()).analyse(field).findings
    centres = np.array([(finding.x_px, finding.y_px) for finding in findings])
    found = {j: findings[i] for i, j in match(centres, plane.points_px, 4 / field.pixel_um)}
    patches = [
        Patch.from_outline(found[index].outline_px)
        if index in found
        else outline_at(field, x, y, 8) or outline_at(field, x, y, 18) or _disc(field, x, y)
        for index, (x, y) in enumerate(plane.points_px)
    ]
    return patches, [index in found and found[index].accepted for index in range(len(patches))]


def calls(plane: Plane) -> pd.DataFrame:
    patches, measured = outlined(plane)
    focuses = DefocusClassifier("default").classify(plane.field, patches)
    return pd.DataFrame({"kept": [not focus.blurred for focus in focuses], "measured": measured})


def planes_away(planes: list[Plane]) -> np.ndarray:
    """(planes, nuclei): how far each plane lies from each nucleus's sharpest."""
    middle = planes[len(planes) // 2]
    shapes = [
        outline_at(middle.field, x, y, 8) or outline_at(middle.field, x, y, 18)
        or _disc(middle.field, x, y)
        for x, y in middle.points_px
    ]  # fmt: skip
    energies = []
    for plane in planes:
        shifts = np.rint(plane.points_px - middle.points_px).astype(int).tolist()
        moved = [
            Patch(p.x0 + x, p.y0 + y, p.mask) for p, (x, y) in zip(shapes, shifts, strict=True)
        ]
        energies.append([slope_energy(plane.field, patch) for patch in moved])
    return np.abs(np.arange(len(planes))[:, None] - np.argmax(energies, axis=0))


def stack_calls(data: Path, name: str) -> pd.DataFrame:
    """`calls` for each nucleus in each plane, and how many planes `away` its sharpest is."""
    planes = stack(data, name)
    table = pd.concat(map(calls, planes), ignore_index=True)
    return table.assign(away=planes_away(planes).ravel())


def set_calls(data: Path, name: str) -> pd.DataFrame:
    """`calls` for the marked nuclei of the fields that the defocus network did not see."""
    fields = (each for each in marked_nuclei(data, name) if each.name != DEFOCUS_TRAINING_IMAGE)
    return pd.concat(calls(Plane(marked.field, marked.points_px)) for marked in fields)


def _stack_rows(data: Path, name: str) -> Iterator[tuple[object, ...]]:
    table = stack_calls(data, name)
    for low, high in ((0, 1), (2, 2), (3, 3), (4, 4), (5, 5), (6, 6), (7, 18)):
        rows = table[table.away.between(low, high)]
        if len(rows):
            span = low if low == high else f"{low} to {min(high, table.away.max())}"
            yield name, span, share(rows.kept), share(rows.measured)


def _set_row(data: Path, name: str) -> tuple[object, ...]:
    table = set_calls(data, name)
    return name, "unknown", share(table.kept), share(table.measured)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args(argv).data
    rows = [row for name in STACK_PIXEL_UM for row in _stack_rows(data, name)]
    rows += [_set_row(data, name) for name in NUCLEUS_SETS]
    print_table(("set", "planes from sharpest", "kept", "measured"), rows)


if __name__ == "__main__":
    main()
