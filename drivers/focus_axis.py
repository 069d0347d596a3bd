"""The focus drive, which is only ever sent on from a reading taken at rest.

Prior's adapter turns a target into a relative move, from the height that it last read or sent.
If that height is wrong, the drive passes its target by as much. So every command follows a
reading, and a reading that is in doubt is watched until the drive is known to rest.
"""

import math
from collections import deque

from smearscan.configs.instrument import Instrument
from smearscan.drivers.axis import Z_JITTER_UM, MotorAxis, Stops
from smearscan.drivers.faults import HardwareFault
from smearscan.drivers.micromanager.core import Core
from smearscan.drivers.stillness import Place, Reading

HALF_STEP_UM = 0.06
"""A drive with the usual steps of 0.1 µm stops this near its target."""
SAME_STEP_UM = 0.04
"""A reading any farther from the target may be the step before the one that the drive is on."""
COARSEST_STEP_UM = 10.0


class FocusAxis(MotorAxis):
    title, coordinates, jitter_um, slowest_um_s = "The focus drive", "z", Z_JITTER_UM, 50.0

    def __init__(self, core: Core, label: str, instrument: Instrument) -> None:
        super().__init__(core, label, instrument, instrument.z_tolerance_um)
        self._stops_um = deque(self.place, maxlen=20)
        """The heights at which the last moves ended."""
        self._doubt_um = 0.0
        """How far the drive may be from the last of them, if that reading was old."""

    def confirm_rest(self, room_um: float, stops: Stops) -> None:
        """Read the height, so that the next move cannot pass its target by `room_um`."""
        self.come_to_rest(stops)
        drift_um = abs(self.read()[0] - self._stops_um[-1])
        self._doubt_um += drift_um
        tight = self._doubt_um > SAME_STEP_UM and room_um < self._doubt_um + self.tolerance_um
        if tight or drift_um > self.tolerance_um:
            self._ended(next(reading for reading in self._readings(stops) if reading.resting))

    def step_remedy(self, step_um: float) -> str:
        finer = "Choose steps of 0.5 µm or finer in its controller or adapter."
        if step_um / 2 <= self.tolerance_um:
            return f"{finer} Until then, some fields are out of focus."
        return (
            f"{finer} To scan as it is, with "
            f"some fields out of focus, set z_tolerance_um = {step_um / 2 + 0.1:.3g} in "
            f"{'an instrument file' if self._instrument.bare else self._instrument.file}."
        )

    def _ended(self, reading: Reading) -> None:
        super()._ended(reading)
        miss_um = math.dist(reading.place, self._target)
        carried_um = self._doubt_um if reading.place == self._origin else 0.0
        self._doubt_um = 0.0 if reading.resting else carried_um + miss_um
        self._stops_um.extend(reading.place)

    def _missed(self, miss_um: float) -> Exception:
        hundredths = {round(100 * (z_um - self._stops_um[0])) for z_um in self._stops_um}
        step_um = math.gcd(*hundredths) / 100
        if len(hundredths) > 2 and 2 * (miss_um - HALF_STEP_UM) <= step_um <= COARSEST_STEP_UM:
            return HardwareFault(
                f"{self.name} moves in steps of {step_um:g} µm. {self.step_remedy(step_um)}"
            )
        return super()._missed(miss_um)

    def _get(self) -> Place:
        return (float(self._core.getPosition(self.label)),)

    def _put(self, target: Place) -> None:
        self._core.setPosition(self.label, target[0])
