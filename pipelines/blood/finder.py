"""The default finder: a small U-Net marks cell bodies, their cores and their nuclei."""

from itertools import product

import cv2
import numpy as np
from skimage.segmentation import watershed

from smearscan.pipelines.blood.cell import Detection, box_around
from smearscan.pipelines.blood.reduced import GLASS, ReducedField
from smearscan.pipelines.bundle import implementation
from smearscan.pipelines.field import Image
from smearscan.pipelines.network import OnnxNetwork

DENSITY = -np.log((np.arange(256, dtype=np.float32) + 12) / (GLASS + 12))
"""The network's input for each level of a balanced image."""
PREPROCESSING = {"balanced-density": DENSITY}
TILE_PX = 768
_CONTEXT_PX = 96
_STRIDE_PX = 16
_SMALLEST_UM2 = 22.0
_SMALLEST_CORE_UM2 = 4.0
_SURE_CORE = 1.5
"""The logit that a core has to reach somewhere. A lone cell needs less if it has a nucleus."""
_SMALLEST_NUCLEUS_UM2, _FAINTEST_NUCLEUS = 10.0, -2.0


def find_cells(reduced: ReducedField, network: OnnxNetwork) -> list[Detection]:
    pixel_um = reduced.pixel_um
    body, core, nucleus = _logits(reduced.pixels, network)
    count, clumps, boxes, _ = cv2.connectedComponentsWithStats((body > 0).view(np.uint8))
    cells = []
    for number in range(1, count):
        x, y, width, height, area = boxes[number]
        if area * pixel_um**2 < _SMALLEST_UM2:
            continue
        box = box_around(np.s_[y : y + height, x : x + width], pixel_um)
        pieces = _split(clumps[box] == number, core[box], nucleus[box], pixel_um)
        corner = box[1].start, box[0].start
        for piece in range(1, pieces.max() + 1):
            if np.count_nonzero(own := pieces == piece) * pixel_um**2 >= _SMALLEST_UM2:
                cells.append(_detection(corner, own, body[box], nucleus[box], pixel_um))
    return cells


def _logits(pixels: Image, network: OnnxNetwork) -> Image:
    """(3, H, W) for body, core and nucleus. Overlapping tiles bound the memory."""
    height, width = pixels.shape[:2]
    logits = np.empty((3, height, width), np.float32)
    for y, x in product(range(0, height, TILE_PX), range(0, width, TILE_PX)):
        top, left = max(0, y - _CONTEXT_PX), max(0, x - _CONTEXT_PX)
        seen = pixels[top : y + TILE_PX + _CONTEXT_PX, left : x + TILE_PX + _CONTEXT_PX]
        tile = _run(seen, network)[:, y - top :, x - left :]
        logits[:, y : y + TILE_PX, x : x + TILE_PX] = tile[:, :TILE_PX, :TILE_PX]
    return logits


def _run(pixels: Image, network: OnnxNetwork) -> Image:
    height, width = pixels.shape[:2]
    below, right = -height % _STRIDE_PX, -width % _STRIDE_PX
    padded = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REPLICATE)
    table = implementation(network.input.preprocessing, PREPROCESSING)
    density = np.stack([cv2.LUT(plane, table) for plane in cv2.split(padded)])
    return np.asarray(network.run(density=density[None])[0][0, :, :height, :width])


def _split(clump: Image, core: Image, nucleus: Image, pixel_um: float) -> Image:
    """Number the cells of a clump from 1, by growing each core. With no core there is no cell."""
    count, marked = cv2.connectedComponents((clump & (core > 0)).view(np.uint8), connectivity=4)
    cores = np.asarray(marked, np.int32)
    large = np.bincount(cores.ravel(), minlength=count) * pixel_um**2 >= _SMALLEST_CORE_UM2
    large[0] = False
    kept = large & (np.bincount(cores[core > _SURE_CORE], minlength=count) > 0)
    if kept.sum() < 2:
        nucleus_um2 = np.count_nonzero(nucleus[clump] > _FAINTEST_NUCLEUS) * pixel_um**2
        nucleated = nucleus_um2 >= _SMALLEST_NUCLEUS_UM2
        return np.asarray(clump * int(kept.any() or (large.any() and nucleated)))
    return np.asarray(watershed(-core, (np.cumsum(kept) * kept)[cores], mask=clump))


def _detection(
    corner: tuple[int, int], own: Image, body: Image, nucleus: Image, pixel_um: float
) -> Detection:
    x, y, width, height = cv2.boundingRect(own.view(np.uint8))
    box = box_around(np.s_[y : y + height, x : x + width], pixel_um)
    # Logits make a ramp across the outline, which keeps its place between the pixels.
    inside, within = ((0.5 + logits[box] / 10).clip(0, 1) for logits in (body, nucleus))
    neighbours = (inside >= 0.5) & ~own[box]
    start = int(corner[0] + box[1].start), int(corner[1] + box[0].start)
    return Detection(start, np.where(neighbours, 0, inside), within)
