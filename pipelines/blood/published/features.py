"""The sixteen features of Bodzas, Kodytek and Zidek, in µm and inside the masks."""

import cv2
import numpy as np

from smearscan.pipelines.blood.cell import CELL_UM, Cell, contours
from smearscan.pipelines.blood.reduced import GLASS
from smearscan.pipelines.field import Image

FEATURES = (
    "cytoplasm_area_um2",
    "cell_area_um2",
    "nc_ratio",
    "nucleus_perimeter_um",
    "nucleus_compactness",
    "nucleus_form_factor",
    "nucleus_elongation",
    "nucleus_eccentricity",
    "nucleus_solidity",
    "nucleus_energy",
    "cell_contrast",
    "cell_entropy",
    "nucleus_correlation",
    "cell_dissimilarity",
    "cytoplasm_mean_grey",
    "nucleus_mean_grey",
)
_LEVELS = 32
_STEPS = np.abs(np.subtract.outer(np.arange(_LEVELS), np.arange(_LEVELS)))


def measure(cell: Cell) -> dict[str, float]:
    """Where no nucleus was told from the cytoplasm, the whole cell stands in for it."""
    nucleus = cell.nucleus if cell.nucleus.any() else cell.body
    grey = cv2.cvtColor(cell.pixels, cv2.COLOR_RGB2GRAY)
    cell_px, nucleus_px = cv2.countNonZero(cell.body), cv2.countNonZero(nucleus)
    cytoplasm = cell.body - nucleus if cell_px > nucleus_px else cell.body
    values = {
        "cytoplasm_area_um2": (cell_px - nucleus_px) * CELL_UM**2,
        "cell_area_um2": cell_px * CELL_UM**2,
        # A bare nucleus is given a ratio of 50, not infinity.
        "nc_ratio": nucleus_px / max(cell_px - nucleus_px, nucleus_px / 50),
        "cytoplasm_mean_grey": cv2.mean(grey, cytoplasm)[0] / GLASS,
        "nucleus_mean_grey": cv2.mean(grey, nucleus)[0] / GLASS,
        **nucleus_shape(nucleus),
        **_nucleus_texture(cooccurrence(grey, nucleus)),
        **_cell_texture(cooccurrence(grey, cell.body)),
    }
    return {name: float(values[name]) for name in FEATURES}


def nucleus_shape(mask: Image) -> dict[str, float]:
    pieces = contours(mask)
    boundary = np.concatenate(pieces)
    moments = cv2.moments(mask, binaryImage=True)
    area = moments["m00"]
    # A chain of pixels overstates a smooth curve by 5 %, and runs half a pixel inside it.
    perimeter = sum(0.948 * cv2.arcLength(piece, True) + np.pi for piece in pieces)
    radii = np.hypot(*(boundary[:, 0] - (moments["m10"] / area, moments["m01"] / area)).T) + 0.5
    width, length = np.sort(cv2.minAreaRect(boundary)[1]) + 1
    hull = cv2.convexHull(boundary)
    return {
        "nucleus_perimeter_um": perimeter * CELL_UM,
        "nucleus_compactness": perimeter**2 / area,
        "nucleus_form_factor": 4 * np.pi * area / perimeter**2,
        "nucleus_elongation": radii.max() / radii.min(),
        "nucleus_eccentricity": 1 - width / length,
        "nucleus_solidity": area / cv2.countNonZero(cv2.fillConvexPoly(mask.copy(), hull, (1,))),
    }


def cooccurrence(grey: Image, mask: Image) -> Image:
    """The symmetric, normalised GLCM of neighbours along rows and columns, both inside `mask`."""
    counts = np.zeros((_LEVELS, _LEVELS))
    for here, there in ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])):
        pair, inside = [grey[here], grey[there]], np.minimum(mask[here], mask[there])
        counts += cv2.calcHist(pair, [0, 1], inside, [_LEVELS] * 2, [0, 256] * 2)
    return np.asarray((counts + counts.T) / max(2 * counts.sum(), 1))


def _nucleus_texture(glcm: Image) -> dict[str, float]:
    levels, marginal = np.arange(_LEVELS), glcm.sum(axis=0)
    centred = levels - levels @ marginal
    variance = centred**2 @ marginal
    return {
        "nucleus_energy": (glcm**2).sum(),
        "nucleus_correlation": centred @ glcm @ centred / variance if variance > 1e-12 else 1.0,
    }


def _cell_texture(glcm: Image) -> dict[str, float]:
    seen = glcm[glcm > 0]
    return {
        "cell_contrast": (_STEPS**2 * glcm).sum(),
        "cell_entropy": -(seen * np.log2(seen)).sum(),
        "cell_dissimilarity": (_STEPS * glcm).sum(),
    }
