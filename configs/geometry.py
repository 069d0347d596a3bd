"""Places on the stage, in µm."""

from typing import Self

from pydantic import model_validator

from smearscan.configs.settings import Settings

Matrix = tuple[tuple[float, float], tuple[float, float]]
"""Rows of the 2×2 matrix that turns a step in pixels (column, row) into a step in stage µm."""


def pixel_size_um(pixel_to_um: Matrix) -> float:
    (a, b), (c, d) = pixel_to_um
    return float(abs(a * d - b * c) ** 0.5)


class StageGeometry(Settings):
    """How the picture follows the stage. Its scale is the stage's own."""

    pixel_to_um: Matrix
    backlash_um: tuple[float, float] = (0.0, 0.0)
    """Of x and of y."""


class Region(Settings):
    """An upright rectangle in stage coordinates."""

    x0_um: float
    y0_um: float
    x1_um: float
    y1_um: float

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.x1_um < self.x0_um or self.y1_um < self.y0_um:
            raise ValueError("the second corner must not lie before the first")
        return self

    @classmethod
    def between(cls, x0_um: float, y0_um: float, x1_um: float, y1_um: float) -> Self:
        """The rectangle with these two opposite corners, in either order."""
        (left, right), (top, bottom) = sorted((x0_um, x1_um)), sorted((y0_um, y1_um))
        return cls(x0_um=left, y0_um=top, x1_um=right, y1_um=bottom)

    @property
    def centre_um(self) -> tuple[float, float]:
        return (self.x0_um + self.x1_um) / 2, (self.y0_um + self.y1_um) / 2

    def contains(self, x_um: float, y_um: float) -> bool:
        return self.x0_um <= x_um <= self.x1_um and self.y0_um <= y_um <= self.y1_um

    def __str__(self) -> str:
        return f"{self.x0_um:g},{self.y0_um:g},{self.x1_um:g},{self.y1_um:g}"
