"""One frame on its way from the camera, on a thread of its own."""

import time
from concurrent.futures import Future, wait
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Event
from typing import Self

from smearscan.drivers.faults import finish, start
from smearscan.drivers.frame import Pixels
from smearscan.drivers.micromanager.core import Core
from smearscan.drivers.readout import Timing, Wait


@dataclass(frozen=True)
class Snap:
    begun_s: float
    asked: Future[float]
    snapped: Future[float]
    """With `asked`, when `snapImage` was called and when it returned, by `perf_counter`."""
    call: Future[tuple[Pixels, Timing, datetime]]
    """The image as the core gives it, its timing, and the time in UTC when it was asked for."""

    @classmethod
    def begin(cls, core: Core, after: Self | None) -> Self:
        asked, snapped, last = Future[float](), Future[float](), [after.call] if after else []

        def snap() -> tuple[Pixels, Timing, datetime]:
            wait(last)
            exposed_at = datetime.now(UTC)
            asked.set_result(time.perf_counter())
            try:
                core.snapImage()
            except Exception as error:
                snapped.set_exception(error)
                raise
            snapped.set_result(time.perf_counter())
            raw = core.getImage(fix=False)
            return raw, Timing(asked.result(), snapped.result(), time.perf_counter()), exposed_at

        return cls(time.perf_counter(), asked, snapped, start(snap))

    @property
    def age_s(self) -> float:
        return time.perf_counter() - self.begun_s

    def sleep(self, pause: Wait, timeout_s: float, abort: Event) -> None:
        """Until `pause` is over. If the snap fails or hangs before that begins, so does this."""
        began_s = finish(self.snapped if pause.after_snap else self.asked, timeout_s, abort)
        time.sleep(max(0, began_s + pause.seconds - time.perf_counter()))
