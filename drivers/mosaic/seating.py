"""How a slide lies on the stage, against how it lay when its case began."""

import math
from dataclasses import dataclass

import numpy as np

from smearscan.drivers.mosaic.tiles import Floats


@dataclass(frozen=True)
class Seating:
    """A place on the slide is turned about the origin, and then shifted."""

    offset_um: tuple[float, float] = (0.0, 0.0)
    angle_deg: float = 0.0

    @property
    def turn(self) -> Floats:
        angle = math.radians(self.angle_deg)
        return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])

    def on_stage(self, slide_um: Floats) -> Floats:
        return self.turn @ slide_um + self.offset_um

    def on_slide(self, stage_um: Floats) -> Floats:
        return self.turn.T @ (stage_um - self.offset_um)
