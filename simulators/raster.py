"""The grid on which light is computed. It is fixed to the slide and parallel to the sensor."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from smearscan.configs.geometry import Region
from smearscan.simulators.settings import Optics
from smearscan.simulators.texture import Array

WAVELENGTHS_UM = (0.62, 0.55, 0.46)


@dataclass(frozen=True)
class Raster:
    pitch_um: float
    angle_deg: float
    orientation: int

    @classmethod
    def of(cls, optics: Optics) -> Self:
        return cls(optics.pixel_um * binning(optics), optics.angle_deg, optics.orientation)

    @cached_property
    def to_um(self) -> Array:
        """The matrix from a step in (column, row) to a step on the slide."""
        angle = math.radians(self.angle_deg + 90 * self.orientation)
        cos, sin = math.cos(angle), math.sin(angle)
        mirror = -1 if self.orientation >= 4 else 1
        return np.multiply(self.pitch_um, [[mirror * cos, -sin], [mirror * sin, cos]])

    def locate(self, places_um: Array | tuple[float, float]) -> Array:
        return np.asarray(np.asarray(places_um) @ self.to_um / self.pitch_um**2)

    def grid_um(self, columns: Array, rows: Array) -> tuple[Array, Array]:
        (xx, xy), (yx, yy) = self.to_um.tolist()
        return xx * columns + xy * rows[:, None], yx * columns + yy * rows[:, None]


@dataclass(frozen=True)
class RasterBox:
    """A rectangle of a raster."""

    raster: Raster
    column: int
    row: int
    width: int
    height: int

    def grown(self, margin: int) -> "RasterBox":
        size = self.width + 2 * margin, self.height + 2 * margin
        return RasterBox(self.raster, self.column - margin, self.row - margin, *size)

    def region(self, margin_um: float = 0) -> Region:
        """The part of the slide that holds this window and a margin."""
        x, y = self.raster.grid_um(
            np.array([self.column, self.column + self.width]),
            np.array([self.row, self.row + self.height]),
        )
        return Region.between(
            x.min() - margin_um, y.min() - margin_um, x.max() + margin_um, y.max() + margin_um
        )

    def shared(self, other: "RasterBox") -> tuple[tuple[slice, slice], tuple[slice, slice]] | None:
        """The rows and columns that two windows share, as indices into this and into the other."""
        left, top = max(self.column, other.column), max(self.row, other.row)
        right = min(self.column + self.width, other.column + other.width)
        bottom = min(self.row + self.height, other.row + other.height)
        if right <= left or bottom <= top:
            return None
        mine, theirs = (
            (slice(top - w.row, bottom - w.row), slice(left - w.column, right - w.column))
            for w in (self, other)
        )
        return mine, theirs


def binning(optics: Optics) -> int:
    """2 where every second pixel already samples all that the objective passes in green."""
    return 2 if 2 * optics.pixel_um <= WAVELENGTHS_UM[1] / (4 * optics.aperture) else 1
