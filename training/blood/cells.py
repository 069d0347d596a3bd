"""The cells that may be trained on, cut to one scale and outlined by the finder."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from smearscan.pipelines.blood.segmentation import outline_cells
from smearscan.pipelines.blood.view import transmittance
from smearscan.pipelines.field import Field, Floats
from training.blood.simulated import LOOKALIKE_SEEDS, TRAINING_SEEDS, simulated_cells
from training.datasets.images import read_field
from training.datasets.labelled import LABORATORIES, centre_of, labelled_cells

TILE_UM, TILE_PX = 32.0, 192
GLASS = 220
CYTOPLASM, NUCLEUS = 1, 2
TRAINABLE, SIMULATED = ("barcelona", "munich", "bcisc", "bccd"), "simulated"
DEPOSIT = "deposit"


@dataclass(frozen=True)
class CellTiles:
    table: pd.DataFrame
    """`laboratory`, `label`, `held_out`, and whether the tile is `masked`."""
    tiles: np.ndarray
    """(N, TILE_PX, TILE_PX, 4) uint8: RGB with glass at GLASS, then CYTOPLASM and NUCLEUS."""


def training_cells(data: Path, cache: Path) -> CellTiles:
    cache.mkdir(parents=True, exist_ok=True)
    tables, tiles = {}, []
    for name in (*TRAINABLE, SIMULATED):
        if not (path := cache / f"{name}.npz").exists():
            each = _simulated_tiles() if name == SIMULATED else _real_tiles(data, name)
            labels, made = zip(*each, strict=True)
            np.savez(path, labels=labels, tiles=made)
        with np.load(path) as stored:
            drawn = pd.DataFrame({"label": stored["labels"], "held_out": False})
            tables[name] = drawn if name == SIMULATED else labelled_cells(data, name)
            tiles.append(stored["tiles"])
    table, joined = pd.concat(tables, names=["laboratory", "row"]).reset_index(), np.vstack(tiles)
    return CellTiles(table.assign(masked=(joined[..., 3] == NUCLEUS).any(axis=(1, 2))), joined)


def _simulated_tiles() -> Iterator[tuple[str, np.ndarray]]:
    deposits = simulated_cells(TRAINING_SEEDS, 8, [DEPOSIT])
    lookalikes = simulated_cells(LOOKALIKE_SEEDS, 4, ["blast", "lymphocyte"])
    for label, field in chain(simulated_cells(TRAINING_SEEDS), deposits, lookalikes):
        yield label, np.pad(_colours(field, centre_of(field)), ((0, 0), (0, 0), (0, 1)))


def _real_tiles(data: Path, laboratory: str) -> Iterator[tuple[str, np.ndarray]]:
    for row in labelled_cells(data, laboratory).itertuples():
        field = read_field(data, LABORATORIES[laboratory], row.image)
        yield row.label, _outlined_tile(field, centre_of(field, row))


def _outlined_tile(field: Field, near_px: Floats) -> np.ndarray:
    """Around the centroid of the cell at `near_px`."""
    square = Field(_colours(field, near_px), TILE_UM / TILE_PX, single_cell=True)
    (cell,), _ = outline_cells(square)
    shift = np.rint(cell.centre_px - centre_of(square))
    parts = np.zeros((TILE_PX, TILE_PX), np.uint8)
    for part, mask in ((CYTOPLASM, cell.body), (NUCLEUS, cell.nucleus)):
        for outline in cell.outlines_px(mask):
            cv2.fillPoly(parts, [np.rint((outline - shift) * 8).astype(np.int32)], part, shift=3)
    return np.dstack([_colours(field, near_px + shift * square.pixel_um / field.pixel_um), parts])


def _colours(field: Field, centre_px: Floats) -> np.ndarray:
    return cv2.convertScaleAbs(transmittance(field, centre_px, None, TILE_UM, TILE_PX) * GLASS)
