"""What one image shows of its specimen and its scale, as features of its field.

Colours are optical densities against the image's own glass, and are compared as ratios, which
neither a colour cast nor a gamma changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from smearscan.pipelines.blood.glass import glass_of_patch
from smearscan.pipelines.blood.red_cells import RedCells, find_red_cells, optical_density
from smearscan.pipelines.blood.reduced import balance
from smearscan.pipelines.blood.samples import balanced, overview_of, samples
from smearscan.pipelines.field import Field, Finding, Floats, Image

_STAINED, _DARK, _COLOURED = 0.06, 0.25, 0.03
"""Densities: of a stained and of a dark pixel, and between the channels of a coloured one."""
_STAINED_GROUND = 0.45
"""In an inverted film the glass itself seems stained, so more than this share does."""
_BETTER = 1.5
"""A later sample shows the same cells unless it weighs this much more."""
_BLACK = 16
"""Below this level lie an eyepiece's corners, which are no part of the specimen."""


@dataclass(frozen=True)
class _Sample:
    pixels: Image
    pixel_um: float
    cells: RedCells


def measure_evidence(field: Field, findings: Sequence[Finding]) -> dict[str, float]:
    small = overview_of(field.pixels)
    overview = balance(small, glass_of_patch(small.astype(np.float32)))
    stain = _stain(overview)
    best, inverse = _Sample(overview, field.pixel_um, RedCells()), 0.0
    for pixels, pixel_um in samples(field, overview):
        sample = balanced(pixels)
        cells = find_red_cells(sample)
        if cells.weight > _BETTER * best.cells.weight:
            best = _Sample(sample, pixel_um, cells)
        if cells.beyond_doubt:
            break
        if stain["stained"] > _STAINED_GROUND:
            negative = find_red_cells(balanced(np.full_like(pixels, field.white_level) - pixels))
            inverse = max(inverse, negative.weight * negative.beyond_doubt)
    brightness = np.sort(small.max(axis=2), axis=None).astype(float)
    leukocytes_px = sum(cv2.contourArea(finding.outline_px) for finding in findings)
    return {
        "leukocyte_cover": leukocytes_px / (field.pixels.size / 3),
        **_red_cells(best),
        **stain,
        "inverted": float(inverse > 3 * best.cells.weight),
        "ground": brightness[int(0.7 * len(brightness))] / max(brightness[-1], 1),
    }


def _red_cells(sample: _Sample) -> dict[str, float]:
    cells, density = sample.cells, optical_density(sample.pixels)
    return {
        "red_cells": float(cells.count),
        "red_cell_um": cells.diameter_px * sample.pixel_um,
        "red_cells_typical": cells.typical,
        "red_cells_pale": cells.pallor,
        "red_cells_of_stain": cells.of_stain,
        **_channels("red_cell", np.array(cells.density)),
        **_channels("nucleus", _second_stain(density, cells)),
    }


def _second_stain(density: Floats, cells: RedCells) -> Floats:
    """The colour of the most colourful spot that is denser than the red cells, or zeros.

    That is a leukocyte's nucleus, or a platelet.
    """
    red, green, blue = cv2.split(density)
    darkest, palest = cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)
    side = max(3, round(cells.diameter_px / 5))
    denser = (darkest - palest) * (darkest > 1.3 * max(*cells.density, _STAINED))
    solid = cv2.erode(denser, np.ones((side, side), np.uint8), borderValue=(0,))
    if not cells.count or (most := solid.max()) < _STAINED:
        return np.zeros(3, np.float32)
    return np.asarray(density[solid > 0.7 * most].mean(axis=0))


def _stain(overview: Image) -> dict[str, float]:
    """Shares of the image, and of its stained part those where green is not absorbed most."""
    red, green, blue = planes = np.array(cv2.split(optical_density(overview))).reshape(3, -1)
    darkest, palest = planes.max(axis=0), planes.min(axis=0)
    lit = palest < optical_density(np.array([[_BLACK]], np.uint8)).item()
    stained = lit & (darkest > _STAINED) & (darkest - palest > _COLOURED)
    count, beyond = max(int(stained.sum()), 1), 1.15 * green + 0.02
    return {
        "stained": float(stained.mean()),
        "dark": float((lit & (darkest > _DARK)).mean()),
        "stain_cyan": np.count_nonzero(stained & (red > beyond) & (blue <= beyond)) / count,
        "stain_yellow": np.count_nonzero(stained & (blue > beyond)) / count,
        **_channels("stain", planes @ stained.astype(np.float32) / count),
    }


def _channels(name: str, density: Floats) -> dict[str, float]:
    names = (f"{name}_{channel}" for channel in ("red", "green", "blue"))
    return dict(zip(names, density.tolist(), strict=True))
