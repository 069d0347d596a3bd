"""A motorized axis, or a pair of them: what it reports and where it truly is."""

import math
import time
from dataclasses import dataclass

import numpy as np

from smearscan.simulators.clock import Clock
from smearscan.simulators.texture import Array

RING_UM = 4.0
RING_HZ = 45.0
POLL_S = 0.01


@dataclass(frozen=True)
class Move:
    start_um: Array
    end_um: Array
    slack_um: Array
    """The carriage's place less the motor's, when the move began."""
    errors_um: tuple[Array, Array]
    """How far from the motor's count the carriage lands: before this move, and after it."""
    start_s: float = -1
    end_s: float = 0
    idle_s: float = 0
    """When the controller says that it has arrived."""


class Drive:
    """The controller counts motor steps, so backlash and landing errors never show in it."""

    def __init__(
        self, clock: Clock, start_um: tuple[float, ...], overhead_s: float, um_per_s: float
    ) -> None:
        self._clock, self._overhead_s, self._um_per_s = clock, overhead_s, um_per_s
        self.backlash_um = 0.0
        self.settle_s = 0.0
        self.echoes = False
        """Whether the controller reports its target, and idle, as soon as it is commanded."""
        here, zero = np.array(start_um), np.zeros(len(start_um))
        self._move = Move(here, here, zero, (zero, zero))
        self._seen_idle: tuple[float, float] | None = None

    @property
    def idle_s(self) -> float:
        return self._move.idle_s

    def move_to(self, target_um: Array, error_um: Array, fault: str = "") -> None:
        now_s = self._clock.now_s()
        here = self.reported_um(now_s)
        share = {"short": 0.6, "hangs": 0.3}.get(fault)
        end = here + (target_um - here) * share if share else target_um
        end_s = now_s + self._overhead_s + float(np.linalg.norm(end - here)) / self._um_per_s
        idle_s = {"early": (now_s + end_s) / 2, "hangs": math.inf}.get(fault, end_s)
        idle_s = now_s if self.echoes else idle_s
        before = self._error_um(now_s)
        # An axis that is not driven shifts too, since no guide is quite straight.
        errors = before, before if (end == here).all() else error_um
        self._move = Move(here, end, self._slack_um(now_s), errors, now_s, end_s, idle_s)
        self._seen_idle = None

    def stop(self) -> None:
        now_s = self._clock.now_s()
        here, error = self.reported_um(now_s), self._error_um(now_s)
        self._move = Move(here, here, self._slack_um(now_s), (error, error))

    def busy(self) -> bool:
        now_s, idle_s = self._clock.now_s(), self._move.idle_s
        if now_s >= idle_s:
            self._seen_idle = self._seen_idle or (now_s, time.perf_counter())
            return False
        if self._clock.virtual:
            self._clock.wait_until(now_s + POLL_S if math.isinf(idle_s) else idle_s)
        return True

    def catch_up(self) -> None:
        """Under the virtual clock, credit the real time that a driver gave the axis to settle."""
        if self._clock.virtual and self._seen_idle:
            virtual_s, real_s = self._seen_idle
            self._clock.wait_until(min(virtual_s + time.perf_counter() - real_s, self.still_s))

    def moving(self, time_s: float, for_s: float = 0) -> bool:
        return self._move.start_s <= time_s + for_s and time_s < self.still_s

    def reported_um(self, time_s: float) -> Array:
        move, done = self._move, self._progress(time_s)
        return move.end_um if done == 1 else move.start_um + (move.end_um - move.start_um) * done

    def true_um(self, time_s: float) -> Array:
        offset = self._slack_um(time_s) + self._error_um(time_s) + self._ringing_um(time_s)
        return np.asarray(self.reported_um(time_s) + offset)

    @property
    def still_s(self) -> float:
        move = self._move
        return move.end_s + (self.settle_s if (move.start_um != move.end_um).any() else 0)

    def _progress(self, time_s: float) -> float:
        move = self._move
        share = min(max((time_s - move.start_s) / (move.end_s - move.start_s), 0), 1)
        return share * share * (3 - 2 * share)

    def _slack_um(self, time_s: float) -> Array:
        travelled = self.reported_um(time_s) - self._move.start_um
        play = self.backlash_um / 2
        return np.asarray(np.clip(self._move.slack_um - travelled, -play, play))

    def _error_um(self, time_s: float) -> Array:
        before, after = self._move.errors_um
        return np.asarray(before + (after - before) * self._progress(time_s))

    def _ringing_um(self, time_s: float) -> Array | float:
        move = self._move
        if not move.end_s < time_s < self.still_s:
            return 0.0
        since_s = time_s - move.end_s
        swing = math.exp(-3 * since_s / self.settle_s) * math.sin(math.tau * RING_HZ * since_s)
        return np.asarray(np.clip(move.end_um - move.start_um, -RING_UM, RING_UM) * swing)
