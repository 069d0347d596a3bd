"""Finding a slide that was seated again: where to look for its stored fields, and the fit."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.drivers.mosaic.matching import OverlapMatch, match
from smearscan.drivers.mosaic.seating import Seating
from smearscan.drivers.mosaic.stage_model import SIGNIFICANT
from smearscan.drivers.mosaic.tiles import Floats, Tile

Places = NDArray[np.complexfloating]
"""As x + iy in µm, so that a rotation is a product."""
SEARCH_UM = 1500.0
"""1 mm along both axes at once."""
ANGLES_DEG = (0.0, -1.5, 1.5)
"""A picture still matches 1° from the nearest of these."""
COARSE_UM = 2.0
LONGEST_STEP_UM = 500.0
"""Even a large scan is looked at in some thirty places, as most may be bare."""
MOST_PLACES = 400
"""Enough to find a single field of 245 by 184 µm."""
LEAST_SHARE = 0.3
MARGIN = 0.2
"""Of a field. With it, the least share is seen even at the mosaic's corner."""
LANDING_UM = 1.0
MATCHING_UM = 0.3
"""With `LANDING_UM`, the standard errors between two frames and within one."""


@dataclass(frozen=True)
class TiePoints:
    """One or two points of one frame: (N, 2) on the slide, and on the stage."""

    slide_um: Floats
    stage_um: Floats


def stitched(tiles: Sequence[Tile]) -> Tile:
    """One coarse, upright tile of them all."""
    centres = np.array([tile.centre_um for tile in tiles])
    half_um = np.abs(tiles[0].span_um).sum(axis=1) / 2
    low, high = centres.min(axis=0) - half_um, centres.max(axis=0) + half_um
    width, height = np.ceil((high - low) / COARSE_UM).astype(int).tolist()
    darkness, known = np.zeros((2, height, width), np.uint8)
    whole = Tile(darkness, (low + high) / 2, np.diag([width, height]) * COARSE_UM, known)
    for tile in tiles:
        small = tile.coarser(COARSE_UM / tile.pitch_um)
        for source, target in ((small.darkness, darkness), (np.ones_like(small.darkness), known)):
            size, onto = (width, height), cv2.BORDER_TRANSPARENT
            cv2.warpAffine(source, small.map_to(whole), size, target, borderMode=onto)
    return whole


def search_places(mosaic: Tile, field_um: Floats) -> Iterator[Floats]:
    """A lattice, from its middle outward, of which one place meets the mosaic wherever it lies."""
    assert mosaic.known is not None
    filled = cv2.integral(mosaic.known)
    best = 0, mosaic.centre_um, field_um
    for across, down in product(np.geomspace(0.93, 8, 12), repeat=2):
        sides_um = np.minimum(field_um * (across, down), LONGEST_STEP_UM + MARGIN * field_um)
        width, height = (sides_um / COARSE_UM).astype(int).tolist()
        rows = (filled[height:] - filled[:-height])[::4]
        sums = (rows[:, width:] - rows[:, :-width])[:, ::4]
        if sums.size and sums.max() > max(best[0], 0.97 * width * height):
            row, column = np.unravel_index(sums.argmax(), sums.shape)
            middle = 4 * np.array([column, row]) + (width / 2, height / 2)
            best = sums.max(), mosaic.place_um(middle), sides_um
    _, middle_um, sides_um = best
    step_um = sides_um - MARGIN * field_um
    counts = np.ceil(SEARCH_UM / step_um).astype(int)
    lattice = np.array(list(product(*(range(-count, count + 1) for count in counts)))) * step_um
    lattice = lattice[np.hypot(*np.maximum(np.abs(lattice) - step_um / 2, 0).T) < SEARCH_UM]
    rings = np.hypot(*lattice.T) // step_um.max()
    yield from middle_um + lattice[np.lexsort((np.arctan2(*lattice.T), rings))][:MOST_PLACES]


def best_match(tile: Tile, stored: Tile, reach_um: float) -> tuple[OverlapMatch, Tile] | None:
    """The best at any angle, and `tile` turned and moved to lie on `stored`."""
    turned = (replace(tile, span_um=Seating(angle_deg=a).turn @ tile.span_um) for a in ANGLES_DEG)
    found = [(at, each) for each in turned if (at := match(each, stored, reach_um, LEAST_SHARE))]
    if not found:
        return None
    best, tile = max(found, key=lambda pair: pair[0].score)
    return best, replace(tile, centre_um=tile.centre_um + best.shift_um)


def halves(tile: Tile) -> list[Tile]:
    """Its left and its right. Matched apart, they give the angle."""
    width = tile.darkness.shape[1]
    return [
        Tile(
            tile.darkness[:, start:end],
            tile.place_um(np.array([(start + end - 1) / 2, (tile.size[1] - 1) / 2])),
            tile.span_um * ((end - start) / width, 1),
        )
        for start, end in ((0, width // 2), (width // 2, width))
    ]


def fit_seating(ties: Sequence[TiePoints], before: Seating) -> Seating:
    """The rigid fit. It keeps the angle of `before` unless the ties show another."""
    slide = [each.slide_um @ (1, 1j) for each in ties]
    stage = [each.stage_um @ (1, 1j) for each in ties]
    middles = [np.array([points.mean() for points in side]) for side in (slide, stage)]
    between = _moment(*middles) / LANDING_UM**2
    moment = between + sum(map(_moment, slide, stage)) / MATCHING_UM**2
    if abs(np.angle(moment * between.conjugate())) * abs(between) ** 0.5 > SIGNIFICANT:
        moment = between  # The pictures' own angle is the camera's too, which may have changed.
    angle_deg = math.degrees(np.angle(moment))
    if math.radians(abs(angle_deg - before.angle_deg)) * abs(moment) ** 0.5 < SIGNIFICANT:
        angle_deg = before.angle_deg
    offset = middles[1].mean() - middles[0].mean() * np.exp(1j * math.radians(angle_deg))
    return Seating(offset_um=(float(offset.real), float(offset.imag)), angle_deg=angle_deg)


def _moment(slide: Places, stage: Places) -> complex:
    """Its angle turns the first onto the second, and its size is their spread in µm²."""
    return complex(np.vdot(slide - slide.mean(), stage - stage.mean()))
