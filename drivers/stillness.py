"""Whether an axis has arrived or is at rest, judged by a series of its readings."""

import math
import time
from dataclasses import dataclass

POLL_S = 0.001
"""The core's own waiting polls every 10 ms, which would add 5 % to each field."""
STILL_S = 0.01
"""An axis whose readings jitter is watched for this long before it counts as arrived."""
REST_S = 1.25
REST_READINGS = 10
"""An axis is at rest once so many readings agree for so long. Some are updated once a second."""
UNWATCHED_S = 0.5
"""After so long since a departure, as in a pause, a person may have moved the stage."""
EXACT_UM = 0.001

Place = tuple[float, ...]
"""(x, y) or (z,), in µm."""


@dataclass(frozen=True)
class Reading:
    place: Place
    still: bool
    """The readings have stopped changing, or only jitter and come no nearer to the target."""
    resting: bool


class Stillness:
    """Readings agree while they stay within `band_um` of the first."""

    def __init__(self, target: Place, band_um: float) -> None:
        self._target, self._band_um = target, band_um
        self._previous: Place | None = None
        self._anchor: Place | None = None
        self._anchored_s = self._nearer_s = time.perf_counter()
        self._agreeing, self._least_um = 0, math.inf

    @property
    def pause_s(self) -> float:
        """Until the next reading. It grows while they agree, to spare a serial line."""
        return max(POLL_S, min(time.perf_counter() - self._anchored_s, REST_S) / 16)

    @property
    def just_moved(self) -> bool:
        return self._agreeing == 1

    def judge(self, place: Place, asked_s: float) -> Reading:
        """`asked_s` is the `perf_counter` from before the reading was asked for."""
        if self._anchor is None or math.dist(self._anchor, place) > self._band_um:
            self._anchor, self._agreeing, self._least_um = place, 0, math.inf
            self._anchored_s = time.perf_counter()
        if (miss_um := math.dist(place, self._target)) < self._least_um:
            self._least_um, self._nearer_s = miss_um, asked_s
        there = miss_um <= EXACT_UM if self._previous is None else place == self._previous
        self._previous, self._agreeing = place, self._agreeing + 1
        return Reading(
            place,
            still=there or asked_s - self._nearer_s > STILL_S,
            resting=self._agreeing >= REST_READINGS and asked_s - self._anchored_s > REST_S,
        )
