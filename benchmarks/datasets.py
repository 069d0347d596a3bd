"""The public sets of marked nuclei, and one-to-one matching against their marks."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from smearscan.pipelines.field import Field

NUCLEI_PIXEL_UM = {"nuclei-cervix93": 0.27, "nuclei-isbi": 0.35, "nuclei-oral": 0.25}


@dataclass(frozen=True)
class MarkedField:
    name: str
    field: Field
    points_px: np.ndarray
    mask: np.ndarray | None


def marked_nuclei(data: Path, name: str) -> Iterator[MarkedField]:
    folder = data / name
    with (folder / "nuclei.csv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table))
    for path in sorted((folder / "images").iterdir()):
        pixels = cv2.imread(str(path), cv2.IMREAD_ANYCOLOR)
        if pixels.ndim == 3:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
        points = [(float(row["x"]), float(row["y"])) for row in rows if row["image"] == path.name]
        masks = folder / "masks" / path.name
        mask = cv2.imread(str(masks), cv2.IMREAD_UNCHANGED) if masks.exists() else None
        field = Field(pixels, NUCLEI_PIXEL_UM[name])
        yield MarkedField(path.name, field, np.reshape(points, (-1, 2)), mask)


def match(found: np.ndarray, marked: np.ndarray, within: float) -> list[tuple[int, int]]:
    """Pairs of indices into two (N, 2) arrays of points, as many as can be made one to one."""
    distances = cdist(np.reshape(found, (-1, 2)), np.reshape(marked, (-1, 2)))
    pairs = linear_sum_assignment(np.where(distances <= within, distances, 1e6))
    return [(i, j) for i, j in zip(*pairs, strict=True) if distances[i, j] <= within]
