"""The labelled public cells, cut to one scale, and the split that every figure uses."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from benchmarks.blood_sets import PIXEL_UM, read_mask, read_rgb
from smearscan.pipelines.blood.cell import otsu
from smearscan.pipelines.blood.view import Floats, transmittance
from smearscan.pipelines.field import Field
from training.blood.simulated import TRAINING_SEEDS, simulated_cells

TILE_UM, TILE_PX = 32.0, 192
GLASS = 220
CYTOPLASM, NUCLEUS = 1, 2
TRAINABLE, SIMULATED = ("barcelona", "munich", "bcisc"), "simulated"
SETS = {
    "barcelona": "cells-barcelona",
    "munich": "cells-munich",
    "bcisc": "fields-bcisc",
    "zheng": "masks-zheng",
}


@dataclass(frozen=True)
class Cells:
    table: pd.DataFrame
    """`laboratory`, `label`, `held_out`, and `masked`."""
    tiles: np.ndarray
    """(N, TILE_PX, TILE_PX, 4) uint8: RGB with glass at GLASS, then CYTOPLASM and NUCLEUS."""


def labelled(data: Path, laboratory: str) -> pd.DataFrame:
    """`image`, `label`, `held_out`, and in a set of fields each cell's `x_px` and `y_px`."""
    folder = data / SETS[laboratory]
    if laboratory == "bcisc":
        table = pd.read_csv(folder / "cells.csv").query("label != 'unknown'")
        table = table.assign(x_px=(table.x0 + table.x1) / 2, y_px=(table.y0 + table.y1) / 2)
        return table.assign(held_out=False, slide=table.image.str.extract(r"_(\d+)"))
    table = pd.read_csv(folder / "labels.csv")
    fifth = table.groupby("label").cumcount() % 5 == 2
    return table.assign(held_out=fifth | (laboratory == "zheng"))


def read_field(data: Path, laboratory: str, image: str) -> Field:
    name = SETS[laboratory]
    pixels = read_rgb(data / name / "images" / image)
    return Field(pixels, PIXEL_UM[name], single_cell=laboratory != "bcisc")


def training_cells(data: Path, masks: Path, cache: Path) -> Cells:
    """`masks` is what `training.blood_finder.label` wrote. Tiles are kept in `cache`."""
    cache.mkdir(parents=True, exist_ok=True)
    tables, tiles = {}, []
    for name in (*TRAINABLE, SIMULATED):
        if not (path := cache / f"{name}.npz").exists():
            each = _simulated_tiles() if name == SIMULATED else _tiles(data, masks, name)
            labels, made = zip(*each, strict=True)
            np.savez(path, labels=labels, tiles=made)
        with np.load(path) as stored:
            drawn = pd.DataFrame({"label": stored["labels"], "held_out": False})
            tables[name] = drawn if name == SIMULATED else labelled(data, name)
            tiles.append(stored["tiles"])
    table, joined = pd.concat(tables, names=["laboratory", "row"]).reset_index(), np.vstack(tiles)
    return Cells(table.assign(masked=joined[..., 3].any(axis=(1, 2))), joined)


def make_tile(field: Field, centre_px: Floats, body: np.ndarray | None) -> np.ndarray:
    """Around the centroid of `body`, a mask as large as the field, where there is one."""
    parts = np.zeros((TILE_PX, TILE_PX), np.uint8)
    if body is not None:
        centre_px = np.argwhere(body).mean(axis=0)[::-1]
        step = TILE_UM / TILE_PX / field.pixel_um
        to_field = np.column_stack([step * np.eye(2), centre_px - step * (TILE_PX - 1) / 2])
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        parts = cv2.warpAffine(body * np.uint8(255), to_field, parts.shape, flags=flags) // 128
    colours = cv2.convertScaleAbs(transmittance(field, centre_px, None, TILE_UM, TILE_PX) * GLASS)
    if body is not None:
        green = cv2.GaussianBlur(colours[..., 1], (0, 0), 2)
        parts += parts * (green <= otsu(green[parts > 0]))
    return np.dstack([colours, parts])


def centre_of(field: Field, row: Any = None) -> Floats:
    """The middle of a crop, or the place that a row of `labelled` gives in a field."""
    if not field.single_cell:
        return np.array([row.x_px, row.y_px], np.float32)
    return (np.array(field.pixels.shape[1::-1], np.float32) - 1) / 2


def _simulated_tiles() -> Iterator[tuple[str, np.ndarray]]:
    for label, field in simulated_cells(TRAINING_SEEDS):
        yield label, make_tile(field, centre_of(field), None)


def _tiles(data: Path, masks: Path, laboratory: str) -> Iterator[tuple[str, np.ndarray]]:
    name = SETS[laboratory]
    folder = data / name / "cell_masks" if laboratory == "bcisc" else masks / name
    outlined = {path.stem for path in folder.iterdir()}
    for row in labelled(data, laboratory).itertuples():
        field = read_field(data, laboratory, row.image)
        centre = centre_of(field, row)
        body = None
        if Path(row.image).stem in outlined:
            pieces = cv2.connectedComponents((read_mask(folder, row.image) > 0).view(np.uint8))[1]
            if piece := pieces[round(centre[1]), round(centre[0])]:
                body = pieces == piece
        yield row.label, make_tile(field, centre, body)
