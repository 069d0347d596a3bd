"""The order in which a scan visits its fields."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from statistics import fmean

import numpy as np

from smearscan.configs.geometry import Matrix, Region
from smearscan.configs.protocol import ProtocolSettings
from smearscan.configs.settings import Settings
from smearscan.drivers.paths import meander

CROSSING_STOPS = 5
CROSSING_FIELDS = 3
POOR_SUITABILITY = 0.35


@dataclass(frozen=True)
class Stop:
    key: str
    x_um: float
    y_um: float
    required: bool = False
    """Visited even when the protocol has seen enough."""


class Plan(Settings):
    """What fixes a route. The case keeps it, so that a resume follows the same one."""

    region: Region
    field_um: tuple[float, float]
    overlap_um: tuple[float, float]
    start_x_um: float | None = None
    """The best column that a survey found. Without it the route is a plain meander."""

    @classmethod
    def covering(
        cls,
        region: Region,
        field_um: tuple[float, float],
        settings: ProtocolSettings,
        start_x_um: float | None = None,
    ) -> "Plan":
        across, down = (
            min(max(settings.overlap_fraction * side, settings.overlap_um), side / 2)
            for side in field_um
        )
        return cls(
            region=region, field_um=field_um, overlap_um=(across, down), start_x_um=start_x_um
        )


def upright_field_um(pixel_to_um: Matrix, shape: tuple[int, int]) -> tuple[float, float]:
    """The sides along the stage's axes of a rectangle that lies inside a turned frame."""
    spans = np.abs(pixel_to_um) * (shape[1], shape[0])
    across, down = np.maximum(np.abs(spans[:, 0] - spans[:, 1]), spans.max(axis=1) / 2)
    return float(across), float(down)


class Route:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    @cached_property
    def _stops(self) -> list[Stop]:
        plan = self.plan
        if plan.start_x_um is None:
            places = meander(plan.region, plan.field_um, plan.overlap_um, along="x")
        else:
            places = meander(plan.region, plan.field_um, plan.overlap_um, along="y")
        return [Stop(f"field-{number:05d}", x, y) for number, (x, y) in enumerate(places, 1)]

    def __len__(self) -> int:
        return len(self._stops)

    def stops(self, suitability: Mapping[str, float]) -> Iterator[Stop]:
        """`suitability` holds that of each stored field by key, and grows as the scan goes."""
        if self.plan.start_x_um is None:
            return iter(self._stops)
        return self._outward(self.plan.start_x_um, suitability)

    def _outward(self, start_x_um: float, suitability: Mapping[str, float]) -> Iterator[Stop]:
        """Columns from edge to edge, nearest to the best first, until each side turns poor."""
        columns = [
            sorted(column, key=lambda stop: stop.y_um)
            for _, column in groupby(self._stops, key=lambda stop: stop.x_um)
        ]
        first, *others = sorted(columns, key=lambda column: abs(column[0].x_um - start_x_um))
        yield from _crossing_first(first)
        latest, downward = {False: first, True: first}, True
        for column in others:
            side = column[0].x_um > first[0].x_um
            poor = min(POOR_SUITABILITY, _mean(first, suitability) / 2)
            if _mean(latest[side], suitability) >= poor:
                yield from column if downward else reversed(column)
                latest[side], downward = column, not downward


def _crossing_first(column: list[Stop]) -> Iterator[Stop]:
    """Sample both edges and the centre first: a leukaemic count is full after a dozen fields."""
    starts = np.linspace(0, max(len(column) - CROSSING_FIELDS, 0), CROSSING_STOPS).round()
    crossing = {int(start) + step for start in starts for step in range(CROSSING_FIELDS)}
    for index, stop in enumerate(column):
        if index in crossing:
            yield Stop(stop.key, stop.x_um, stop.y_um, required=True)
    yield from (column[index] for index in reversed(range(len(column))) if index not in crossing)


def _mean(column: list[Stop], suitability: Mapping[str, float]) -> float:
    known = [suitability[stop.key] for stop in column if stop.key in suitability]
    return fmean(known) if known else 1.0
