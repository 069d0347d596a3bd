"""Fields in which the sets' authors marked the nuclei or the leukocytes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from smearscan.pipelines.field import Field
from training.datasets.images import read_field, read_mask
from training.datasets.splits import finder_held_out

NUCLEUS_SETS = ("nuclei-cervix93", "nuclei-isbi", "nuclei-oral")


@dataclass(frozen=True)
class MarkedField:
    name: str
    field: Field
    points_px: np.ndarray
    """(N, 2): x and y of each marked object."""
    mask: np.ndarray | None


def marked_nuclei(data: Path, data_set: str) -> Iterator[MarkedField]:
    folder = data / data_set
    table = pd.read_csv(folder / "nuclei.csv")
    for image in sorted(path.name for path in (folder / "images").iterdir()):
        points = table.loc[table.image == image, ["x", "y"]].to_numpy(float)
        mask = read_mask(folder / "masks", image) if (folder / "masks").exists() else None
        yield MarkedField(image, read_field(data, data_set, image), points, mask)


def marked_leukocytes(data: Path, data_set: str) -> Iterator[MarkedField]:
    """The fields that the finder was not trained on. Where a set has no masks, boxes stand in."""
    folder = data / data_set
    for image, rows in pd.read_csv(folder / "cells.csv").groupby("image"):
        if finder_held_out(data_set, image):
            boxes = rows[["x0", "y0", "x1", "y1"]].to_numpy(int)
            field = read_field(data, data_set, image)
            if data_set == "fields-bcisc":
                mask = read_mask(folder / "cell_masks", image)
            else:
                mask = np.zeros(field.pixels.shape[:2], np.uint8)
                for x0, y0, x1, y1 in boxes:
                    mask[y0:y1, x0:x1] = 1
            yield MarkedField(image, field, (boxes[:, :2] + boxes[:, 2:]) / 2, mask)
