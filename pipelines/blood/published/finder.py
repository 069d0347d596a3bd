"""Finding leukocytes as Bodzas, Kodytek and Zidek do, with sizes in µm and adaptive thresholds."""

import cv2
import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from smearscan.pipelines.blood.cell import Detection, box_around
from smearscan.pipelines.blood.reduced import GLASS, ReducedField, disc
from smearscan.pipelines.field import Image
from smearscan.pipelines.threshold import otsu

PIXEL_UM = 0.5
SMALLEST_UM2 = 22.0
_CYTOPLASM_UM = 5.0
_CLUMP_UM2 = 130.0
_LARGEST_UM2 = 700.0
_LEAST_STAIN = 70
"""Keeps the threshold above the red cells in a field that holds no leukocyte."""


def find_published(reduced: ReducedField) -> list[Detection]:
    stain = enhance(reduced.pixels)
    stained = (stain > _threshold(stain)).view(np.uint8)
    green = cv2.extractChannel(reduced.pixels, 1)
    clumps, _ = ndimage.label(_with_cytoplasm(reduced.pixels, stained))
    cells = []
    for number, tight in enumerate(ndimage.find_objects(clumps), 1):
        box = box_around(tight, PIXEL_UM)
        clump = clumps[box] == number
        if _area_um2(clump) >= SMALLEST_UM2:
            corner = box[1].start, box[0].start
            cells += [
                Detection(corner, cv2.blur(piece.astype(np.float32), (3, 3)))
                for piece in _split(clump, green[box])
                if _is_cell(piece, green[box], stained[box])
            ]
    return cells


def enhance(pixels: Image) -> Image:
    """Leukocytes take green light and pass blue; red cells take both. The formula is ours."""
    _, green, blue = cv2.split(cv2.blur(pixels, (3, 3)).astype(np.float32))
    excess = np.log((blue + 8) / (green + 8))
    # Stains differ in how blue they leave the red cells, which are most of what is not glass.
    dark = green < 0.85 * GLASS
    if dark.any():
        excess -= np.clip(np.quantile(excess[dark], 0.4), 0, 0.2)
    return np.asarray(255 * (excess / 1.2).clip(0, 1) ** 0.7, np.uint8)


def _threshold(stain: Image) -> float:
    return max(0.6 * otsu(stain), _LEAST_STAIN)


def _with_cytoplasm(pixels: Image, stained: Image) -> Image:
    """The first phase: opening and closing. Between them, pale cytoplasm joins its nucleus."""
    small = disc(1.0, PIXEL_UM)
    nuclei = cv2.morphologyEx(stained, cv2.MORPH_OPEN, disc(1.5, PIXEL_UM))
    near = cv2.dilate(nuclei, disc(_CYTOPLASM_UM, PIXEL_UM))
    pale = cv2.morphologyEx(_bluer_than_red_cells(pixels, near) & near, cv2.MORPH_OPEN, small)
    closed = cv2.morphologyEx(cv2.bitwise_or(nuclei, pale), cv2.MORPH_CLOSE, small)
    filled = ndimage.binary_fill_holes(closed).view(np.uint8)
    return cv2.morphologyEx(filled, cv2.MORPH_OPEN, disc(2.0, PIXEL_UM))


def _bluer_than_red_cells(pixels: Image, near_nuclei: Image) -> Image:
    _, green, blue = cv2.split(np.log((GLASS + 8) / (cv2.blur(pixels, (3, 3)) + np.float32(8))))
    red_cells = (green > 0.15) & (near_nuclei == 0)
    ratio = np.quantile(blue[red_cells] / green[red_cells], 0.2) if red_cells.any() else 0.7
    return np.asarray((ratio * green - blue > 0.025 + 0.08 * green) & (green > 0.05), np.uint8)


def _is_cell(piece: Image, green: Image, stained: Image) -> bool:
    """The second and third phases: drop what is small, and what is large, or black, or pale."""
    dense = piece & (stained > 0)
    if _area_um2(dense) < SMALLEST_UM2 or _area_um2(piece) > _LARGEST_UM2:
        return False
    return bool(0.02 * GLASS < green[dense].mean() < 0.75 * GLASS)


def _split(clump: Image, green: Image) -> list[Image]:
    """A large object that erosion breaks into pieces is a clump. It is cut along Sobel edges."""
    if _area_um2(clump) < _CLUMP_UM2:
        return [clump]
    depth = cv2.distanceTransform(clump.view(np.uint8), cv2.DIST_L2, 5) * PIXEL_UM
    erosions = (_pieces_left(depth, radius_um) for radius_um in np.arange(2.5, 6.5, 0.5))
    seeds, count = max(erosions, key=lambda found: found[1])
    if count < 2:
        return [clump]
    edges = np.hypot(cv2.Sobel(green, cv2.CV_32F, 1, 0), cv2.Sobel(green, cv2.CV_32F, 0, 1))
    pieces = watershed(edges / (edges.max() + 1) - depth, seeds, mask=clump)
    return [pieces == number for number in range(1, count + 1)]


def _pieces_left(depth_um: Image, radius_um: float) -> tuple[Image, int]:
    """The pieces after an erosion, without crumbs that one more pixel would wear away."""
    pieces, _ = ndimage.label(depth_um > radius_um)
    lasting = np.isin(pieces, pieces[depth_um > radius_um + PIXEL_UM])
    numbered, count = ndimage.label(lasting)
    return numbered, count


def _area_um2(mask: Image) -> float:
    return np.count_nonzero(mask) * PIXEL_UM**2
