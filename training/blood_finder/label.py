"""Model-label whole-cell masks on Barcelona's and Munich's cells, with SAM 2.1 (Apache-2.0).

python -m training.blood_finder.label DATA MASKS
"""

import argparse
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import torch
from scipy import ndimage
from transformers import Sam2Model

from smearscan.pipelines.blood.cell import largest_piece
from smearscan.pipelines.blood.glass import glass_of_field
from smearscan.pipelines.blood.published.finder import enhance
from smearscan.pipelines.blood.reduced import balance, disc
from training.datasets.images import PIXEL_UM, read_field
from training.precision import fast_arithmetic

TILE_UM, TILE_PX, TILES_A_SIDE = 28.0, 192, 5
LEAST_SCORE = 0.9
MOST_A_CLASS = {"cells-barcelona": 80, "cells-munich": 100}
MOST_BLASTS = 260


def tile_of(pixels: np.ndarray, pixel_um: float) -> np.ndarray:
    centre = (np.array(pixels.shape[1::-1]) - 1) / 2
    square = cv2.getRectSubPix(pixels, (round(TILE_UM / pixel_um),) * 2, tuple(centre))
    tile = cv2.resize(square, (TILE_PX, TILE_PX), interpolation=cv2.INTER_AREA)
    return balance(tile, glass_of_field(pixels, pixel_um))


def prompt_box(tile: np.ndarray) -> np.ndarray:
    """A box 2.3 µm around the stained thing in the middle."""
    stain = cv2.GaussianBlur(enhance(tile), (0, 0), 2)
    middle = (slice(TILE_PX // 3, -TILE_PX // 3),) * 2
    stained = (stain >= 0.65 * np.quantile(stain[middle], 0.95)).view(np.uint8)
    closed = cv2.morphologyEx(stained, cv2.MORPH_CLOSE, disc(1.2, TILE_UM / TILE_PX))
    pieces, _ = ndimage.label(closed)
    chosen = np.bincount(pieces[middle].ravel(), minlength=2)[1:].argmax() + 1
    x, y, width, height = cv2.boundingRect((pieces == chosen).view(np.uint8))
    return np.clip([x - 16, y - 16, x + width + 16, y + height + 16], 0, TILE_PX)


@torch.inference_mode()
def outline(sam: Sam2Model, tiles: list[np.ndarray]) -> list[tuple[np.ndarray, float]]:
    """Encode the tiles as one mosaic, then decode each from its own part of the embedding."""
    corners = [TILE_PX * np.array(divmod(i, TILES_A_SIDE)) for i in range(len(tiles))]
    mosaic = np.zeros((1024, 1024, 3), np.float32)
    for (y, x), tile in zip(corners, tiles, strict=True):
        mosaic[y : y + TILE_PX, x : x + TILE_PX] = tile / 255
    standard = (mosaic - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    with fast_arithmetic():
        maps = sam.get_image_embeddings(torch.tensor(standard).float().permute(2, 0, 1)[None])
    maps.append(sam.get_image_wide_positional_embeddings())
    found = []
    for (y, x), tile in zip(corners, tiles, strict=True):
        box = torch.tensor(prompt_box(tile) + np.array([x, y, x, y])).float()[None, None]
        sparse, dense = sam.prompt_encoder(None, None, box, None)
        *fine, image, places, dense = (_part(each, x, y) for each in (*maps, dense))
        logits, scores, *_ = sam.mask_decoder(image, places, sparse, dense, True, fine)
        # Of SAM's three guesses, the last is the whole cell.
        whole = cv2.resize(logits[0, 0, 2].numpy(), tile.shape[:2], interpolation=cv2.INTER_CUBIC)
        found.append((largest_piece((whole > 0).view(np.uint8)), float(scores[0, 0, 2])))
    return found


def _part(whole: torch.Tensor, x: int, y: int) -> torch.Tensor:
    stride = 1024 // whole.shape[-1]
    rows, columns = (slice(start // stride, (start + TILE_PX) // stride) for start in (y, x))
    return whole[..., rows, columns].float().contiguous()


def label_set(sam: Sam2Model, folder: Path, out: Path) -> None:
    table = pd.read_csv(folder / "labels.csv").sample(frac=1, random_state=0)
    most = np.where(table.label == "blast", MOST_BLASTS, MOST_A_CLASS[folder.name])
    rows = table[table.groupby("label").cumcount() < most].itertuples()
    out.mkdir(parents=True, exist_ok=True)
    pixel_um = PIXEL_UM[folder.name]
    while batch := list(islice(rows, TILES_A_SIDE**2)):
        images = [read_field(folder.parent, folder.name, row.image).pixels for row in batch]
        masks = outline(sam, [tile_of(image, pixel_um) for image in images])
        for row, image, (mask, score) in zip(batch, images, masks, strict=True):
            # Smudge cells have no sharp outline, and are too scarce to drop.
            if score >= LEAST_SCORE or row.label == "smudge":
                zoom = TILE_UM / TILE_PX / pixel_um
                shift = (np.array(image.shape[1::-1]) - 1 - zoom * (TILE_PX - 1)) / 2
                to_image = np.column_stack([zoom * np.eye(2), shift])
                full = cv2.warpAffine(mask * 255, to_image, image.shape[1::-1])
                cv2.imwrite(str(out / Path(row.image).with_suffix(".png")), full // 128 * 255)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("masks", type=Path)
    given = parser.parse_args()
    sam = Sam2Model.from_pretrained("facebook/sam2.1-hiera-tiny").eval()
    for name in MOST_A_CLASS:
        label_set(sam, given.data / name, given.masks / name)


if __name__ == "__main__":
    main()
