"""The grid of fields that covers the area to be scanned."""

from typing import Self

import numpy as np

from smearscan.configs.geometry import Matrix
from smearscan.configs.protocol import ProtocolSettings
from smearscan.configs.settings import Settings
from smearscan.drivers.paths import meander
from smearscan.pipelines.survey import ScanArea, Stop


class Plan(Settings):
    """What fixes the grid. The case keeps it, so that a resume finds the same keys and places."""

    area: ScanArea
    field_um: tuple[float, float]
    overlap_um: tuple[float, float]

    @classmethod
    def covering(
        cls, area: ScanArea, field_um: tuple[float, float], settings: ProtocolSettings
    ) -> Self:
        across, down = (
            min(max(settings.overlap_fraction * side, settings.overlap_um), side / 2)
            for side in field_um
        )
        return cls(area=area, field_um=field_um, overlap_um=(across, down))

    def leaves_gaps(self, field_um: tuple[float, float]) -> bool:
        """Whether frames that cover only `field_um` would not meet."""
        return bool((np.subtract(self.field_um, self.overlap_um) > field_um).any())

    def grid(self) -> list[Stop]:
        """Every field, numbered along a meander."""
        places = meander(self.area.region, self.field_um, self.overlap_um, self.area.along)
        return [Stop(f"field-{number:05d}", x, y) for number, (x, y) in enumerate(places, 1)]


def upright_field_um(pixel_to_um: Matrix, shape: tuple[int, int]) -> tuple[float, float]:
    """The sides along the stage's axes of a rectangle that lies inside a rotated frame."""
    spans = np.abs(pixel_to_um) * (shape[1], shape[0])
    across, down = np.maximum(np.abs(spans[:, 0] - spans[:, 1]), spans.max(axis=1) / 2)
    return float(across), float(down)
