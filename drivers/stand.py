"""A microscope's stand: all that moves, within its limits."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack

from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import Instrument
from smearscan.drivers.faults import retry, start
from smearscan.drivers.frame import Position
from smearscan.drivers.lag import Lag
from smearscan.drivers.limits import Limits
from smearscan.drivers.lock import locked
from smearscan.drivers.micromanager.configuration import device_for
from smearscan.drivers.micromanager.core import Core
from smearscan.drivers.stage import StageDriver, Target, has_moved
from smearscan.drivers.stillness import UNWATCHED_S

STAGE = "The stage or focus drive"
HEAD_START_S = 0.001
"""In which a departure's commands go out, before the caller's work competes with them."""


class Stand:
    """Passing faults are retried. A lasting one raises `HardwareFault`."""

    lag: Lag
    """It is told of every move."""

    def __init__(self, instrument: Instrument, core: Core, cleanup: ExitStack) -> None:
        self.instrument, self.core, self._cleanup = instrument, core, cleanup
        self.abort = threading.Event()
        """While this is set, motion halts and calls raise `Halted`. It may be replaced."""
        self._stage: StageDriver | None = None
        if not instrument.manual:
            xy, z = (device_for(core, role, instrument.cfg) for role in ("XYStage", "Focus"))
            self._stage = StageDriver(core, xy, z, instrument)
        self._slide_position: Position | None = None
        self._departure: tuple[Position, Future[Position]] | None = None
        self._departed_s = 0.0

    @property
    def stage(self) -> StageDriver:
        if self._stage is None:
            raise UserError(f"{self.instrument.name} has no motors. Scan it with --manual.")
        return self._stage

    @property
    def limits(self) -> Limits:
        return self.stage.limits

    @property
    def bound_for(self) -> Position | None:
        """The target of a departure that has not been waited for."""
        return self._departure and self._departure[0]

    def check_region(self, region: Region) -> None:
        self.limits.check_region(region)

    def position(self) -> Position:
        """Where the axes say that they are. A manual stand is always at the origin."""
        if (stage := self._stage) is None:
            return 0.0, 0.0, 0.0
        self.arrive()
        timeout_s = self.instrument.timeout_s
        return retry(STAGE, lambda: stage.ask(stage.read, timeout_s, self.abort), self.abort)

    def follow_hand(self) -> None:
        """Before a new task: take a height that a person has focused to as the starting one."""
        if self._stage is not None and self._slide_position is None:
            self._stage.start_from(self.position()[2])

    def adopt_limits(self, instrument: Instrument) -> None:
        """Go on as `instrument`, which differs only in its limits and its files. Nothing moves."""
        if instrument.file != self.instrument.file:
            self._cleanup.enter_context(locked(instrument))
        self.stage.adopt_limits(instrument, self.position()[2])
        self.instrument = instrument

    def move_to(
        self,
        x_um: float | None = None,
        y_um: float | None = None,
        z_um: float | None = None,
        *,
        take_up: bool = True,
    ) -> Position:
        """Move all axes at once and wait. Without `take_up` the focus keeps its backlash."""
        expected = self.bound_for == (x_um, y_um, z_um)
        if (position := self.arrive()) and expected and self._is_still_at(position):
            return position
        xy_um = None
        if x_um is not None and y_um is not None:
            xy_um = float(x_um), float(y_um)
        elif x_um is not None or y_um is not None:
            here = self.limits.nearest_xy(*self.position()[:2])
            xy_um = (
                float(here[0] if x_um is None else x_um),
                float(here[1] if y_um is None else y_um),
            )
        z_um = None if z_um is None else float(z_um)
        self._note_move(xy_um, z_um)
        return self._move(xy_um, z_um, take_up, self.abort)

    def depart(
        self, target: Position, on_arrival: Callable[[Position], None] | None = None
    ) -> None:
        """Begin a move and return. Whatever next needs the axes waits for it, and has its fault."""
        self.arrive()
        xy_um, z_um, abort = target[:2], target[2], self.abort
        self._note_move(xy_um, z_um)

        def travel() -> Position:
            position = self._move(xy_um, z_um, True, abort)
            if on_arrival is not None:
                on_arrival(position)
            return position

        self._departure, self._departed_s = (target, start(travel)), time.monotonic()
        time.sleep(HEAD_START_S)

    def arrive(self) -> Position | None:
        """Wait for a departure, if there is one. Its own time limits bound the wait."""
        departure, self._departure = self._departure, None
        return departure and departure[1].result()

    def await_departure(self) -> None:
        """As `arrive`, but the departure stands, with any fault, for whatever needs the axes."""
        wait([self._departure[1]] if self._departure else [])

    def _is_still_at(self, arrival: Position) -> bool:
        recent = time.monotonic() - self._departed_s < UNWATCHED_S
        return recent or not has_moved(arrival, self.position())

    def _note_move(self, xy_um: Target, z_um: float | None) -> None:
        self.lag.note_move(
            0 if xy_um is None else math.dist(xy_um, self.stage.xy.place),
            0 if z_um is None else abs(z_um - self.stage.focus.place[0]),
        )

    def _move(
        self, xy_um: Target, z_um: float | None, take_up: bool, abort: threading.Event
    ) -> Position:
        return retry(STAGE, lambda: self.stage.move(xy_um, z_um, abort, take_up), abort)

    def halt(self) -> None:
        """From any thread, stop the drives that can stop. Clear or replace `abort` to go on."""
        self.abort.set()

    def lower(self) -> None:
        """Part the objective and the slide."""
        self._slide_position = self._slide_position or self.position()
        self.move_to(z_um=self.stage.lowered_z_um, take_up=False)

    @property
    def lowered(self) -> bool:
        """Whether `load` has something to undo."""
        return self._slide_position is not None

    @property
    def slide_position(self) -> Position:
        """Where the axes stand or, while the stage is lowered, where `load` returns to."""
        return self._slide_position or self.position()

    def lower_for(self, position: Position, slot: int | None = None) -> None:
        """Lower the stage, so that `load` goes to `position`, in this slot of a holder."""
        if slot is not None and (fault := self.instrument.slot_fault(slot)):
            raise UserError(fault)
        self.lower()
        if slot is not None:
            self.stage.use_slot(slot)
        self._slide_position = position

    def unload(self) -> None:
        """Bring the slide to where it is changed."""
        self.lower()
        if self.instrument.load_xy_um is not None:
            self.move_to(*self.instrument.load_xy_um)

    def load(self) -> None:
        """Undo `lower` or `unload`. The focus comes last, so the objective meets no clip."""
        if self._slide_position is not None:
            x_um, y_um, z_um = self._slide_position
            if math.dist((x_um, y_um), self.position()[:2]) > self.instrument.xy_tolerance_um:
                self.lower()  # A person may have raised the focus meanwhile.
            self.move_to(*self.limits.nearest_xy(x_um, y_um))
            self.move_to(z_um=self.limits.nearest_z(z_um))
            self._slide_position = None
