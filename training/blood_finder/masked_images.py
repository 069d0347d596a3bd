"""Real images with their masks, at the scale on which scenes are composed."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy import ndimage

from smearscan.pipelines.blood.cell import contours, largest_piece
from smearscan.pipelines.blood.central import central_cell
from smearscan.pipelines.blood.glass import glass_of_field
from smearscan.pipelines.blood.published.finder import enhance
from smearscan.pipelines.blood.reduced import balance, disc, reduce_field, resample
from smearscan.pipelines.field import Field
from smearscan.pipelines.threshold import otsu
from training.blood.inputs import FINDER_UM
from training.datasets.images import PIXEL_UM, read_field, read_mask
from training.datasets.splits import finder_held_out

SCENE_UM = 0.25
UNKNOWN = 255


@dataclass(frozen=True)
class MaskedImage:
    pixels: np.ndarray
    cells: np.ndarray
    """0 for no cell, a number for each cell, and `UNKNOWN`."""
    nuclei: np.ndarray
    """0, 1 and `UNKNOWN`."""
    label: str = ""
    source: str = ""


def read_cells(data: Path, masks: Path, name: str) -> list[MaskedImage]:
    labels = pd.read_csv(data / name / "labels.csv", index_col="image").label
    pictures = []
    for image, label in labels.items():
        if finder_held_out(name, image):
            continue
        if label == "platelet":
            mask = _platelet_mask(read_field(data, name, image).pixels, PIXEL_UM[name])
            pictures.append(_picture(data / name, image, mask, label))
        elif (masks / name / image).with_suffix(".png").exists():
            mask = read_mask(masks / name, image)
            if label == "smudge" or _is_one_cell(mask):
                pictures.append(_picture(data / name, image, mask, label))
    return pictures


def _platelet_mask(pixels: np.ndarray, pixel_um: float) -> np.ndarray:
    spot = central_cell(reduce_field(Field(pixels, pixel_um), FINDER_UM), []).body
    return largest_piece((cv2.resize(spot, pixels.shape[1::-1]) > 0.5).view(np.uint8))


def _is_one_cell(mask: np.ndarray) -> bool:
    """SAM sometimes takes in a neighbour, which leaves a waist."""
    piece = contours(mask)[0]
    return cv2.contourArea(piece) > 0.935 * cv2.contourArea(cv2.convexHull(piece))


def read_bcisc(data: Path) -> list[MaskedImage]:
    folder = data / "fields-bcisc"
    table = pd.read_csv(folder / "cells.csv").sort_values("label").drop_duplicates("image")
    return [
        _picture(folder, row.image, read_mask(folder / "cell_masks", row.image), row.label)
        for row in table.itertuples()
        if not finder_held_out(folder.name, row.image)
    ]


def _picture(folder: Path, image: str, mask: np.ndarray, label: str) -> MaskedImage:
    scale = PIXEL_UM[folder.name] / SCENE_UM
    raw = resample(read_field(folder.parent, folder.name, image).pixels, scale)
    pixels = balance(raw, glass_of_field(raw, SCENE_UM))
    body = resample((mask > 0).view(np.uint8) * 255, scale) > 127
    cells = ndimage.label(body)[0].astype(np.uint8)
    nuclei = np.zeros_like(cells)
    for number in range(1, cells.max() + 1):
        nuclei |= nucleus_of(pixels, cells == number, label)
    if folder.name.startswith("cells-"):
        others = _other_leukocytes(pixels, body) | (raw.max(axis=2) < 8)
        cells[others & ~body] = nuclei[others & ~body] = UNKNOWN
    return MaskedImage(pixels, cells, nuclei, label, folder.name)


def nucleus_of(pixels: np.ndarray, body: np.ndarray, label: str) -> np.ndarray:
    """A threshold inside the cell, kept only where it falls into a clear gap."""
    # Eosinophils' granules are as dark as the nucleus in green, but not in red.
    weights = (0.8, 0.2, 0) if label == "eosinophil" else (0, 1, 0)
    grey = cv2.GaussianBlur(pixels @ np.float32(weights), (0, 0), 0.8)
    level = otsu(grey[body].astype(np.uint8))
    dark = ((grey <= level) & body).view(np.uint8)
    pieces, _ = ndimage.label(cv2.morphologyEx(dark, cv2.MORPH_OPEN, disc(0.4, SCENE_UM)))
    nucleus = (np.bincount(pieces.ravel()) * SCENE_UM**2 > 3)[pieces] & (pieces > 0)
    holes, _ = ndimage.label(~nucleus)
    nucleus |= (np.bincount(holes.ravel()) * SCENE_UM**2 < 2.5)[holes]
    if label in ("basophil", "smudge") or not 0 < nucleus.sum() < body.sum():
        return body * np.uint8(UNKNOWN)
    gap = np.median(grey[body & ~nucleus]) - np.median(grey[nucleus])
    doubtful = body & (np.abs(grey - level) < 0.12 * gap)
    clear = doubtful.sum() < 0.2 * nucleus.sum()
    return nucleus.view(np.uint8) if clear else body * np.uint8(UNKNOWN)


def _other_leukocytes(pixels: np.ndarray, body: np.ndarray) -> np.ndarray:
    """Only the central cell of a crop is outlined, so other large stained things are unknown."""
    stain = enhance(pixels)
    outside = cv2.dilate(body.view(np.uint8), disc(0.6, SCENE_UM)) == 0
    stained = ((stain > 0.6 * np.quantile(stain[body], 0.8)) & outside).view(np.uint8)
    large = cv2.morphologyEx(stained, cv2.MORPH_OPEN, disc(1.8, SCENE_UM))
    small = cv2.morphologyEx(stained, cv2.MORPH_OPEN, disc(0.6, SCENE_UM))
    small[3:-3, 3:-3] = 0
    return cv2.dilate(large | small, disc(4.5, SCENE_UM)) > 0
