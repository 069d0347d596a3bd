"""The labelled public cells, cut to one scale, and the split that every figure uses."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from benchmarks.blood_sets import PIXEL_UM, read_mask, read_rgb
from smearscan.pipelines.blood.cell import otsu
from smearscan.pipelines.blood.view import Floats, transmittance
from smearscan.pipelines.field import Field

TILE_UM, TILE_PX = 32.0, 192
GLASS = 220
CYTOPLASM, NUCLEUS = 1, 2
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


def public_cells(data: Path, masks: Path, cache: Path) -> Cells:
    """Barcelona, Munich and BCISC. `masks` is what `training.blood_finder.label` wrote."""
    tables = {name: labelled(data, name) for name in ("barcelona", "munich", "bcisc")}
    if not cache.exists():
        each = (tile for name, rows in tables.items() for tile in _tiles(data, masks, name, rows))
        np.save(cache, np.stack(list(each)))
    tiles = np.load(cache)
    table = pd.concat(tables, names=["laboratory", "row"]).reset_index()
    return Cells(table.assign(masked=tiles[..., 3].any(axis=(1, 2))), tiles)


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


def _tiles(data: Path, masks: Path, laboratory: str, rows: pd.DataFrame) -> Iterator[np.ndarray]:
    name = SETS[laboratory]
    folder = data / name / "cell_masks" if laboratory == "bcisc" else masks / name
    outlined = {path.stem for path in folder.iterdir()}
    for row in rows.itertuples():
        field = read_field(data, laboratory, row.image)
        middle = (np.array(field.pixels.shape[1::-1]) - 1) / 2
        centre = middle if field.single_cell else np.array([row.x_px, row.y_px])
        body = None
        if Path(row.image).stem in outlined:
            pieces = cv2.connectedComponents((read_mask(folder, row.image) > 0).view(np.uint8))[1]
            if piece := pieces[round(centre[1]), round(centre[0])]:
                body = pieces == piece
        yield make_tile(field, centre, body)
