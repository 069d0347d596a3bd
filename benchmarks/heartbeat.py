"""A timer on the window's thread, whose late beats are the stalls."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from PyQt6.QtCore import Qt, QTimer

from benchmarks.window_user import wait

BEAT_MS = 5
AFTER_MS = 150
"""A step's last redraws belong to it."""


@dataclass
class Step:
    seconds: float = 0
    """Of its longest turn."""
    stall_ms: float = 0
    own_ms: float = 0
    """The most CPU time that the thread itself used between two beats. Load changes it little."""


class Heartbeat:
    def __init__(self) -> None:
        self.steps: dict[str, Step] = {}
        self._step, self._last = Step(), _clocks()
        self._timer = QTimer()
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)

    @contextmanager
    def __call__(self, title: str) -> Iterator[None]:
        """Watch one step. Steps of one title keep their worst figures."""
        self._step = step = self.steps.setdefault(title, Step())
        self._last = begun = _clocks()
        self._timer.start(BEAT_MS)
        yield
        step.seconds = max(step.seconds, time.perf_counter() - begun[0])
        wait(AFTER_MS)
        self._beat()
        self._timer.stop()

    def _beat(self) -> None:
        step, before, self._last = self._step, self._last, _clocks()
        step.stall_ms = max(step.stall_ms, 1000 * (self._last[0] - before[0]))
        step.own_ms = max(step.own_ms, 1000 * (self._last[1] - before[1]))


def _clocks() -> tuple[float, float]:
    return time.perf_counter(), time.thread_time()
