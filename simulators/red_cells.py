"""The red cells of a smear, from the thick part through the monolayer to the tail."""

import math
from functools import lru_cache

import cv2
import numpy as np

from smearscan.simulators.raster import Raster, RasterBox
from smearscan.simulators.settings import START_UM
from smearscan.simulators.sketch import Sketch
from smearscan.simulators.slide import TILE_UM, tiles_in
from smearscan.simulators.texture import Array, mottle, ramp

ONE_CELL = 64
"""The haemoglobin of a red cell's rim, in the uint8 that it is summed in."""
MONOLAYER = 0.75
PROFILE_X_UM = (1500, 2500, 8000, 13_000, 17_000, 25_000, 30_000, 35_000)
PROFILE_LAYERS = (0, 3, 2.6, 1.4, 0.85, 0.65, 0.32, 0)
SITES = (31, 36)
"""Columns and rows of a tile's lattice, on which cells just touch."""
VARIANTS = 64
REACH_UM = 5.4


class RedCells:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        rng = np.random.default_rng([seed, 9])
        self._shift_um = rng.uniform(-2000, 2000)
        self._phases = rng.random((4, 2))
        self._tile = lru_cache(32)(self._scatter)

    def layers(self, x_um: Array, y_um: Array) -> Array:
        """Cells a lattice site, at 2-D arrays of places. The smear is shaped like a bullet."""
        across = (y_um - START_UM[1]) / 9000
        layers = np.interp(x_um + self._shift_um + 3000 * across**2, PROFILE_X_UM, PROFILE_LAYERS)
        streaks = mottle(x_um / 12, y_um, 45, self._phases[0])
        unevenness = np.interp(layers, (0.2, 0.6), (0.6, 0.07))
        return np.asarray(layers * (1 + unevenness * streaks).clip(0) * ramp(abs(across), 1, 0.97))

    def haemoglobin(self, window: RasterBox, taken_um: Array) -> Array:
        """No red cell lies within the circles `taken_um`: rows of x, y and radius."""
        looks = _sprites(window.raster.pitch_um)
        side = looks[0].shape[0]
        total = np.zeros((window.height + 2 * side, window.width + 2 * side), np.uint8)
        for tile in tiles_in(window.region(), margin_um=20):
            places_um, kinds = self._tile(*tile)
            corners = _corners(window.raster, places_um, side) - (window.column, window.row)
            inside: Array = np.all(
                (corners >= 0) & (corners <= (window.width + side, window.height + side)), axis=1
            )
            near = np.flatnonzero(inside)
            apart_um = np.hypot(
                *(places_um[near, axis, None] - taken_um[:, axis] for axis in (0, 1))
            )
            inside[near] = (apart_um > taken_um[:, 2] + 1.5).all(axis=1)
            for (left, top), kind in zip(
                corners[inside].tolist(), kinds[inside].tolist(), strict=True
            ):
                part = total[top : top + side, left : left + side]
                cv2.add(part, looks[kind], part)
        return total[side:-side, side:-side]

    def _scatter(self, column: int, row: int) -> tuple[Array, Array]:
        """Places and looks. A warp and a jitter hide the lattice."""
        rng = np.random.default_rng([self._seed, 10, column, row])
        i, j = np.meshgrid(np.arange(SITES[0]), np.arange(SITES[1]))
        x, y = (column + (i + j % 2 / 2) / SITES[0]) * TILE_UM, (row + j / SITES[1]) * TILE_UM
        layers = self.layers(x, y).ravel()
        warp = np.stack(
            [mottle(x, y, 11, phase).clip(-2.5, 2.5) for phase in self._phases[1:3]], -1
        )
        sites = (np.stack([x, y], -1) + 2.2 * warp).reshape(-1, 2)
        first = rng.random(len(sites)) < np.minimum(0.93 * layers, 0.97)
        extra = rng.poisson(layers - np.minimum(0.93 * layers, 0.97))
        chosen = np.concatenate([np.flatnonzero(first), np.repeat(np.arange(len(sites)), extra)])
        jitter_um = np.where(np.arange(len(chosen)) < first.sum(), 0.65, 2.6)[:, None]
        places = sites[chosen] + jitter_um * rng.normal(size=(len(chosen), 2)).clip(-2, 2)
        zone = np.digitize(layers[chosen] * rng.uniform(0.75, 1.25, len(chosen)), (0.38, 1.4))
        return places, zone * VARIANTS + rng.integers(VARIANTS, size=len(chosen))


def _corners(raster: Raster, places_um: Array, side: int) -> Array:
    return np.asarray(np.rint(raster.locate(places_um)).astype(int) + side - side // 2)


@lru_cache(4)
def _sprites(pitch_um: float) -> list[Array]:
    """Flat cells of the tail, cells of the monolayer, and small dense ones of the thick part."""
    reach = math.ceil(REACH_UM / pitch_um)
    steps = np.arange(-reach, reach + 1, dtype=np.float32) * pitch_um
    x, y = np.meshgrid(steps, steps)
    zones = ((4.05, 0.15, 0.85), (3.7, 0.75, 1.0), (3.35, 0.45, 1.1))
    return [
        _red_cell(Sketch(x, y, pitch_um, index * VARIANTS + variant), *zone)
        for index, zone in enumerate(zones)
        for variant in range(VARIANTS)
    ]


def _red_cell(sketch: Sketch, radius_um: float, pallor: float, depth: float) -> Array:
    radius_um *= sketch.between(0.9, 1.08)
    shape = sketch.uneven(sketch.oval(radius_um, sketch.between(1, 1.22)), 0.1, 1.1)
    centre_um = sketch.between(-0.3, 0.3), sketch.between(-0.3, 0.3)
    dimple = sketch.oval(radius_um * sketch.between(0.28, 0.45), sketch.between(1, 1.5), centre_um)
    dimple = ramp(sketch.uneven(dimple, 0.12, 0.7), 1.1, -0.8)
    hollow = pallor * sketch.between(0.35, 1.2) * dimple * dimple * (3 - 2 * dimple)
    thickness = (0.75 + 0.25 * ramp(shape, 0, -0.7)) * (1 - hollow) * (1 + 0.02 * sketch.noise(0.3))
    amount = sketch.fill(shape) * thickness * depth * sketch.between(0.88, 1.12)
    return np.asarray(np.rint(amount * ONE_CELL), np.uint8)
