"""The XY stage and the focus drive. A move has ended when the axes report that they are there."""

import math
import time
from collections import deque
from contextlib import suppress
from statistics import median
from threading import Event

from smearscan.configs.errors import UserError
from smearscan.configs.instrument import Instrument
from smearscan.drivers.faults import Glitch, Halted, finish, start
from smearscan.drivers.frame import Position
from smearscan.drivers.limits import Limits
from smearscan.drivers.micromanager.core import Core, FocusDirection
from smearscan.drivers.move_timer import MoveTimer

POLL_S = 0.001
"""The core's own waiting polls every 10 ms, which would add 5 % to each field."""
STILL_S = 0.01
"""An axis whose readings jitter is watched for this long before it counts as still."""
STALL_S = 0.1
"""An idle axis that stays this long short of its target has stopped."""
EXACT_UM = 0.001
SLOWEST_XY_UM_S = 1000.0
SLOWEST_Z_UM_S = 50.0
TAKE_UP_UM = 3.0
"""More than the backlash of any usable focus drive."""

Target = tuple[float, float] | None


class StageDriver:
    def __init__(self, core: Core, xy_label: str, z_label: str, instrument: Instrument) -> None:
        self._core, self._xy, self._z, self._instrument = core, xy_label, z_label, instrument
        away = core.getFocusDirection(z_label) == FocusDirection.AwayFromSample
        self.towards_slide: int = instrument.z_towards_slide or (-1 if away else 1)
        self._tolerances_um = instrument.xy_tolerance_um, instrument.z_tolerance_um
        self.take_up_um = TAKE_UP_UM
        self.settling_s = max(core.getDeviceDelayMs(xy_label), 0.0) / 1000
        self._engaged_at_um: float | None = None
        """Where the focus was last sent, if it arrived with its backlash taken up."""
        self._z_misses_um: deque[float] = deque([0.0] * 5, maxlen=5)
        """How far past its command the focus stopped. A drive with a scale shows its backlash."""
        self._xy_timer, self._z_timer = MoveTimer(), MoveTimer()
        self._read_at_s = 0.0
        self._last = self.read()
        self.limits = Limits.of(instrument, self._last[2])

    def read(self) -> Position:
        x_um, y_um = self._core.getXYPosition(self._xy)
        self._last = float(x_um), float(y_um), float(self._core.getPosition(self._z))
        self._read_at_s = time.perf_counter()
        return self._last

    def just_read(self) -> Position | None:
        """The last reading, if it is a moment old. On a serial line each one takes time."""
        return self._last if time.perf_counter() - self._read_at_s < STILL_S else None

    def move(self, xy_um: Target, z_um: float | None, abort: Event, take_up: bool) -> Position:
        """One attempt. After a failure the axes are told to stop."""
        self.limits.check(xy_um, z_um)
        timeout_s = self._instrument.timeout_s
        if xy_um is not None:
            timeout_s += math.dist(xy_um, self._last[:2]) / SLOWEST_XY_UM_S
        if z_um is not None:
            timeout_s += abs(z_um - self._last[2]) / SLOWEST_Z_UM_S
        given_up = Event()
        call = start(lambda: self._travel(xy_um, z_um, take_up, (abort, given_up)))
        try:
            return finish(call, timeout_s, abort)
        except BaseException:
            given_up.set()
            self._engaged_at_um = None
            self.stop()
            raise

    def stop(self) -> None:
        """Many adapters cannot stop, and then the move under way is the last."""
        for label in (self._z, self._xy):
            with suppress(Glitch, UserError):
                finish(start(lambda label=label: self._core.stop(label)), 1.0)  # type: ignore[misc]

    def _travel(
        self, xy_um: Target, z_um: float | None, take_up: bool, stops: tuple[Event, ...]
    ) -> Position:
        """The focus always arrives moving towards the slide, and gets there while XY moves."""
        steps = [] if z_um is None else self._z_steps(z_um, take_up)
        if steps:
            self._send(None, steps[0], stops)
        if xy_um is not None:
            self._send(xy_um, None, stops)
        if len(steps) == 2:
            self._await(None, steps[0], stops)
            self._send(None, steps[1], stops)
        position = self._await(xy_um, steps[-1] if steps else None, stops)
        move_timer = self._z_timer if xy_um is None else self._xy_timer
        if rest_s := move_timer.remaining_s() + self.settling_s:
            time.sleep(rest_s)
            position = self.read()
        if steps:
            self._engaged_at_um = steps[-1] if take_up else None
            self._z_misses_um.extend([position[2] - steps[-1]] * take_up)
        return position

    def _z_steps(self, z_um: float, take_up: bool) -> list[float]:
        if take_up:
            z_um = self.limits.nearest_z(z_um - median(self._z_misses_um))
        engaged_um = self._engaged_at_um
        onwards = (
            engaged_um is not None
            and abs(engaged_um - self._last[2]) <= self._instrument.z_tolerance_um
            and (z_um - engaged_um) * self.towards_slide >= 0
        )
        if onwards or not take_up:
            return [z_um]
        return [self.limits.nearest_z(z_um - self.towards_slide * self.take_up_um), z_um]

    def _send(self, xy_um: Target, z_um: float | None, stops: tuple[Event, ...]) -> None:
        if any(stop.is_set() for stop in stops):
            raise Halted
        self.limits.check(xy_um, z_um)
        if z_um is not None:
            self._z_timer.begin(abs(z_um - self._last[2]))
            self._core.setPosition(self._z, z_um)
        if xy_um is not None:
            self._xy_timer.begin(math.dist(xy_um, self._last[:2]))
            self._core.setXYPosition(self._xy, *xy_um)

    def _await(self, xy_um: Target, z_um: float | None, stops: tuple[Event, ...]) -> Position:
        """Some stages report idle before they are still, so the position is watched as well."""
        labels = [self._xy] * (xy_um is not None) + [self._z] * (z_um is not None)
        previous, anchor, still_since = None, None, 0.0
        while not any(stop.is_set() for stop in stops):
            if not any(self._core.deviceBusy(label) for label in labels):
                position, now_s = self.read(), time.perf_counter()
                if anchor is None or has_moved(anchor, position):
                    anchor, still_since = position, now_s
                if _is_near(position, xy_um, z_um, EXACT_UM, EXACT_UM):
                    return position
                if _is_near(position, xy_um, z_um, *self._tolerances_um):
                    if position == previous or now_s - still_since > STILL_S:
                        return position
                elif now_s - still_since > STALL_S:
                    raise Glitch(
                        f"stopped at {_text(position)} µm, short of its target",
                        "Check that nothing blocks it and that the region is within its travel",
                    )
                previous = position
            time.sleep(POLL_S)
        raise Halted


def _is_near(
    position: Position, xy_um: Target, z_um: float | None, within_xy_um: float, within_z_um: float
) -> bool:
    return (xy_um is None or math.dist(xy_um, position[:2]) <= within_xy_um) and (
        z_um is None or abs(z_um - position[2]) <= within_z_um
    )


def has_moved(before: Position, after: Position) -> bool:
    """Whether two readings differ by more than an encoder's jitter."""
    return math.dist(before[:2], after[:2]) > 0.5 or abs(before[2] - after[2]) > 0.15


def _text(position: Position) -> str:
    return ", ".join(f"{axis} = {value:.1f}" for axis, value in zip("xyz", position, strict=True))
