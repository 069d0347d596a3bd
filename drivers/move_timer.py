"""The usual duration of moves, to detect a controller that reports arrival too early."""

import math
import time
from collections import defaultdict, deque

LEAST_MOVES = 4
EARLY_SHARE = 0.9
"""Of the usual time."""


class MoveTimer:
    """A controller may report idle, and its target, while the axis still moves."""

    def __init__(self) -> None:
        self._taken_s: defaultdict[int, deque[float]] = defaultdict(lambda: deque(maxlen=12))
        self._size, self.began_s = 0, 0.0

    def begin(self, length_um: float) -> None:
        self._size, self.began_s = _size_of(length_um), time.perf_counter()

    def least_s(self, length_um: float) -> float:
        """The usual time of a move so long, or else of a shorter one. 0 if neither is known."""
        return self._usual_s(_size_of(length_um))

    def remaining_s(self) -> float:
        """Call it when a move is reported done. Returns how much longer to wait, in seconds."""
        taken_s, usual_s = time.perf_counter() - self.began_s, self._usual_s(self._size)
        self._taken_s[self._size].append(taken_s)
        return 1.1 * usual_s - taken_s if taken_s < EARLY_SHARE * usual_s else 0.0

    def _usual_s(self, size: int) -> float:
        known = [
            each
            for each, times in self._taken_s.items()
            if each <= size and len(times) >= LEAST_MOVES
        ]
        times = sorted(self._taken_s[max(known)]) if known else [0.0]
        return times[len(times) // 3]


def _size_of(length_um: float) -> int:
    return round(3 * math.log2(1 + length_um))
