"""The published segmentation: thresholds in HSV, then morphology."""

import cv2
import numpy as np
from scipy import ndimage

from smearscan.configs.dna import HsvThresholds
from smearscan.pipelines.dna.candidate import Candidate, Mask, margin_um
from smearscan.pipelines.dna.light import Light
from smearscan.pipelines.field import Field
from smearscan.pipelines.threshold import otsu

_PALEST_VALUE = 0.88
"""Keeps the automatic threshold out of the noise and vignetting of an empty field."""
_MOST_COVER = 0.08


def segment_hsv(light: Light, thresholds: HsvThresholds, min_area_um2: float) -> list[Candidate]:
    field = light.field
    stained = np.zeros(light.shape, np.uint8)
    stained[light.inside] = _stained(field, thresholds)[light.inside]
    width = 2 * round(thresholds.opening_um / field.pixel_um) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    closed = cv2.morphologyEx(stained, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    opened = cv2.morphologyEx(
        ndimage.binary_fill_holes(closed).view(np.uint8), cv2.MORPH_OPEN, disc
    )
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(opened)
    candidates = []
    for label, (x, y, w, h, _) in enumerate(boxes[1:], 1):
        box = light.box_around(x, y, x + w, y + h, margin_um(0))
        mask = labels[box] == label
        if np.count_nonzero(mask) * field.pixel_um**2 >= min_area_um2:
            candidates.append(Candidate(box, light.crop(box), mask, (labels[box] > 0) & ~mask))
    return candidates


def _stained(field: Field, thresholds: HsvThresholds) -> Mask:
    pixels = field.pixels.astype(np.float32) / field.white_level
    if pixels.ndim == 2:
        return _dark(pixels, thresholds.max_value)
    hue, saturation, value = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV))
    low, high = thresholds.hue_degrees
    in_hue = (hue >= low) & (hue <= high) if low <= high else (hue >= low) | (hue <= high)
    # Feulgen's magenta passes red, and so keeps its value: saturation counts as darkness too.
    dark = _dark(value * (1 - saturation), thresholds.max_value)
    return np.asarray(in_hue & (saturation >= thresholds.min_saturation) & dark)


def _dark(value: np.ndarray, limit: float | None) -> Mask:
    relative = value / max(float(np.percentile(value[::4, ::4], 75)), 1e-6)
    if limit is None:
        levels = (relative[::2, ::2].clip(0, 1) * 255).astype(np.uint8)
        level = otsu(levels)
        # Nuclei never cover so much: this is stained cytoplasm, and they lie darker within it.
        for _ in range(3):
            if level < 255 * _PALEST_VALUE and np.mean(levels <= level) > _MOST_COVER:
                level = otsu(levels[levels <= level])
        limit = min(level / 255 + 0.05, _PALEST_VALUE)
    return np.asarray(relative < limit)
