"""Where the axes may go. Every command to a motor passes `Limits.check`."""

import math
from dataclasses import dataclass
from typing import Self

from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import Instrument


class BeyondLimits(UserError):
    """A move was refused before it began."""


@dataclass(frozen=True)
class Limits:
    travel: Region | None
    z_min_um: float
    z_max_um: float

    @classmethod
    def of(cls, instrument: Instrument, start_z_um: float) -> Self:
        low, high, reach = instrument.z_min_um, instrument.z_max_um, instrument.focus_range_um
        limits = cls(
            instrument.travel,
            start_z_um - reach if low is None else low,
            start_z_um + reach if high is None else high,
        )
        if not limits.z_min_um - 1 <= start_z_um <= limits.z_max_um + 1:
            raise BeyondLimits(
                f"The focus stands at {start_z_um:g} µm, outside the limits in {instrument.file}. "
                "Focus by hand, or correct z_min_um and z_max_um."
            )
        return limits

    def restated(self, instrument: Instrument, z_um: float) -> Self:
        """With the stated limits of `instrument`. A side that it leaves unset grows no wider."""
        new = self.of(instrument, z_um)
        low = max(new.z_min_um, self.z_min_um) if instrument.z_min_um is None else new.z_min_um
        high = min(new.z_max_um, self.z_max_um) if instrument.z_max_um is None else new.z_max_um
        return type(self)(new.travel, low, high)

    def reaches(self, x_um: float, y_um: float) -> bool:
        finite = math.isfinite(x_um) and math.isfinite(y_um)
        return finite and (self.travel is None or self.travel.contains(x_um, y_um))

    def nearest_xy(self, x_um: float, y_um: float) -> tuple[float, float]:
        if (box := self.travel) is None:
            return x_um, y_um
        return min(max(x_um, box.x0_um), box.x1_um), min(max(y_um, box.y0_um), box.y1_um)

    def nearest_z(self, z_um: float) -> float:
        return min(max(z_um, self.z_min_um), self.z_max_um)

    def room_um(self, z_um: float) -> float:
        """From a height to the nearer limit."""
        return min(z_um - self.z_min_um, self.z_max_um - z_um)

    def check(self, xy_um: tuple[float, float] | None, z_um: float | None) -> None:
        if xy_um is not None and not self.reaches(*xy_um):
            raise BeyondLimits(
                f"{xy_um[0]:g},{xy_um[1]:g} µm is beyond the stage's travel ({self.travel})."
            )
        if z_um is not None and not self.z_min_um <= z_um <= self.z_max_um:
            raise BeyondLimits(
                f"z = {z_um:g} µm is beyond the focus limits "
                f"({self.z_min_um:g} to {self.z_max_um:g} µm)."
            )

    def check_region(self, region: Region) -> None:
        corners = (region.x0_um, region.y0_um), (region.x1_um, region.y1_um)
        if not all(self.reaches(*corner) for corner in corners):
            raise BeyondLimits(
                f"The region {region} goes beyond the stage's travel. "
                f"Choose one within {self.travel} (µm)."
            )
