"""What lies between the core and a drive: the controller, and its adapter's habits."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from smearscan.simulators.drive import Drive
from smearscan.simulators.rig import Rig
from smearscan.simulators.settings import START_UM

LONGEST_BLOCK_S = 10.0
"""Motic's adapter gives up on a move after this."""
STALE_S = 1.0
STALE_POLL_S = 0.25
"""Under the virtual clock, the time that passes with each old reading."""
UNHOMED = "Stage must be homed before sending MOVE commands."


class Controller:
    def __init__(self, rig: Rig, drive: Drive, operation: str) -> None:
        self._rig, self._drive, self._operation = rig, drive, operation

    def busy(self) -> bool:
        with self._answering():
            return self._drive.busy()

    def stop(self) -> None:
        with self._answering():
            self._drive.stop()

    @contextmanager
    def _answering(self) -> Iterator[None]:
        """A blocking move holds the module's lock, which every call to either drive needs."""
        with self._rig.module_lock if self._rig.mechanics.blocking_moves else nullcontext():
            self._rig.faults.check_plugged(self._operation)
            yield

    def _count_um(self) -> list[float]:
        self._drive.catch_up()
        time_s = math.inf if self._drive.echoes else self._rig.clock.now_s()
        return list(self._drive.reported_um(time_s).tolist())

    def _command(self, move: Callable[[], str]) -> None:
        """`move` starts the drive, and returns the fault that struck."""
        clock = self._rig.clock
        with self._answering():
            fault = move()
            if self._rig.mechanics.blocking_moves:
                given_up_s = clock.now_s() + LONGEST_BLOCK_S
                clock.wait_until(min(self._drive.idle_s, given_up_s))
                if self._drive.idle_s > given_up_s:
                    self._drive.stop()
                    raise RuntimeError("The move timed out.")
            if fault == "lost":
                raise RuntimeError("The controller's reply did not come.")


class StageController(Controller):
    def __init__(self, rig: Rig) -> None:
        super().__init__(rig, rig.stage, "move")
        self._seen_busy_s = -math.inf

    def busy(self) -> bool:
        """Like Prior's adapter, it waits out the delay from when it last saw the drive busy."""
        clock = self._rig.clock
        if super().busy():
            self._seen_busy_s = clock.now_s()
            return True
        idle_s = self._seen_busy_s + self._rig.mechanics.delay_ms / 1000
        waiting = clock.now_s() < idle_s
        if clock.virtual:
            clock.wait_until(idle_s)
        return waiting

    def move_to(self, x_um: float, y_um: float) -> None:
        if not self._rig.mechanics.homed:
            raise RuntimeError(UNHOMED)
        self._command(lambda: self._rig.move_stage(x_um, y_um))

    def position_um(self) -> tuple[float, float]:
        with self._answering():
            x_um, y_um = self._count_um() if self._rig.mechanics.homed else (0.0, 0.0)
        return x_um, y_um

    def home(self) -> None:
        self._rig.set("homed", True)
        self.move_to(*START_UM)


class FocusController(Controller):
    def __init__(self, rig: Rig) -> None:
        super().__init__(rig, rig.focus, "focus")
        self._cached_um = 0.0
        """Where the adapter takes the drive to be: its last reading or acknowledged target."""
        self._reading_um, self._next_reading_s = 0.0, -math.inf

    def stop(self) -> None:
        if not self._rig.mechanics.focus_halts:
            raise RuntimeError("Unsupported device command.")
        super().stop()

    def move_to(self, z_um: float) -> None:
        mechanics = self._rig.mechanics
        if step_um := mechanics.focus_step_um:
            z_um = round(round(z_um / step_um) * step_um, 9)
        # The controller adds a relative move to whatever it has still to do.
        shift_um = self._drive.reported_um(math.inf)[0] - self._cached_um
        self._command(lambda: self._rig.move_focus(z_um + shift_um * mechanics.relative_focus))
        self._cached_um = z_um

    def position_um(self) -> float:
        rig = self._rig
        with self._answering():
            fault = rig.strike("height")
            if rig.clock.now_s() >= self._next_reading_s:
                self._reading_um = self._count_um()[0]
                valid_s = STALE_S if fault == "stale" else rig.mechanics.focus_reading_s
                self._next_reading_s = rig.clock.now_s() + valid_s if valid_s else -math.inf
            elif rig.clock.virtual:
                rig.clock.wait_until(rig.clock.now_s() + STALE_POLL_S)
            self._cached_um = self._reading_um
            return self._reading_um
