"""Raw frames of a colour sensor, whose mosaic of filters would pass for a grey picture."""

import cv2
import numpy as np

from smearscan.drivers.frame import Pixels

CONVERSIONS = {
    "RGGB": cv2.COLOR_BayerRGGB2RGB,
    "GRBG": cv2.COLOR_BayerGRBG2RGB,
    "GBRG": cv2.COLOR_BayerGBRG2RGB,
    "BGGR": cv2.COLOR_BayerBGGR2RGB,
}
"""A pattern names the top left 2×2 pixels, row by row."""
LEAST_CHECKER = 0.03
"""Of the glass's brightness. A Feulgen nucleus gives about 0.15, and a grey sensor under 0.01."""
BLOCK = 4
STAINED_OD = 0.1


def demosaic(raw: Pixels, pattern: str) -> Pixels:
    """(H, W, 3) RGB from (H, W) counts, by bilinear interpolation."""
    return cv2.cvtColor(raw, CONVERSIONS[pattern])


def is_mosaic(grey: Pixels) -> bool:
    """Whether any patch is a checkerboard of single pixels, which no objective can draw.

    Uneven rows or columns are not one. Bare glass under balanced light shows none.
    """
    if min(grey.shape) < 8 * BLOCK:
        return False
    glass = max(float(np.quantile(grey[::7, ::7], 0.9)), 1.0)
    height, width = (side // 2 * 2 for side in grey.shape)
    rows = np.subtract(grey[:height:2, :width], grey[1:height:2, :width], dtype=np.float32)
    checker = (rows[:, ::2] - rows[:, 1::2]) / (4 * glass)
    blocks = cv2.resize(checker, None, fx=1 / BLOCK, fy=1 / BLOCK, interpolation=cv2.INTER_AREA)
    noise = float(np.mean(np.abs(np.diff(checker[::BLOCK]))))
    return float(np.abs(cv2.blur(blocks, (2, 2))).max()) > max(LEAST_CHECKER, noise)


def likely_pattern(raw: Pixels) -> str | None:
    """Feulgen's stain and red cells absorb green most and red least. None if they do not show.

    Leukocytes and violet Feulgen nuclei pass more blue than red, so the two may come out swapped.
    """
    if (od := _stain_od(raw)) is None:
        return None
    others = (1, 2) if od[0] + od[3] > od[1] + od[2] else (0, 3)
    red = min(others, key=lambda place: od[place])
    return next(pattern for pattern in CONVERSIONS if pattern[red] == "R")


def contradicts(raw: Pixels, pattern: str) -> bool:
    """Whether the pixels that `pattern` calls green cannot be: they differ, or absorb least."""
    if (od := _stain_od(raw)) is None:
        return False
    green = np.array([colour == "G" for colour in pattern])
    unlike = np.ptp(od[green]) > 3 * np.ptp(od[~green]) + 0.02
    return bool(unlike or od[green].mean() < 0.6 * od[~green].mean())


def _planes(raw: Pixels) -> list[Pixels]:
    height, width = (side // 2 * 2 for side in raw.shape)
    return [raw[row:height:2, column:width:2] for row, column in np.ndindex(2, 2)]


def _stain_od(raw: Pixels) -> Pixels | None:
    """(4,) the mean optical density of what is stained, at each place in the pattern."""
    planes = np.maximum(np.stack(_planes(raw)).astype(np.float32), 1)
    od = np.log10(np.quantile(planes[:, ::4, ::4], 0.9, axis=(1, 2), keepdims=True) / planes)
    stained = od.mean(axis=0) > STAINED_OD
    means = od[:, stained].mean(axis=1) if stained.sum() > 100 else np.zeros(4)
    return means if np.ptp(means) > 0.15 * means.max() else None
