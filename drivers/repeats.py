"""A camera that runs free hands out its last frame again until the next has arrived."""

import time
from collections.abc import Callable
from datetime import datetime
from itertools import count

import numpy as np

from smearscan.drivers.faults import Hung
from smearscan.drivers.frame import Pixels
from smearscan.drivers.frame_checks import has_grain, sample_of

LEAST_POLLS = 8
POLL_S = 0.003


class Repeats:
    """Noise tells a new frame from a repeat. A camera with none is waited for only once."""

    def __init__(self) -> None:
        self.seen = False
        self._last: Pixels | None = None
        self._noisy = self._waited_in_vain = False

    def next_new(
        self, fetch: Callable[[], tuple[Pixels, datetime]], patience_s: float
    ) -> tuple[Pixels, datetime]:
        deadline, polls = time.monotonic() + patience_s, count()
        while self._is_repeat((taken := fetch())[0]):
            self.seen = True
            if next(polls) >= LEAST_POLLS and time.monotonic() > deadline:
                if self._noisy:
                    raise Hung("repeats an old frame", "Switch it off and on")
                self._waited_in_vain = True
                break
            time.sleep(POLL_S)
        return taken

    def _is_repeat(self, pixels: Pixels) -> bool:
        last, self._last = self._last, sample_of(pixels).astype(np.int32)
        if last is None or last.shape != self._last.shape:
            return False
        if (change := np.abs(self._last - last)).any():
            self._noisy |= bool(np.mean(change > 0) > 0.3 and change.max() < 0.1 * last.max())
            return False
        return (self._noisy or not self._waited_in_vain) and has_grain(pixels)
