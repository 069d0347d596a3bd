"""The shortest wait after which trials show a frame at rest, found from below in steps.

Trials stay on the rungs just above and just below that wait, where a jitter shows most often.
"""

from collections import deque
from collections.abc import Mapping
from math import inf
from statistics import median

from smearscan.drivers.smear import BANDS, SIDES

STEP_S, STEP_SHARE = 0.002, 0.15
"""After a trial that moved, the next waits longer by the greater of the two."""
PROOFS, UNSTEADY_PROOFS = 6, 14
TRIALS_BELOW = 3
REMEMBERED_TRIALS = 24
SAME_WAIT_S = 0.0003
TELLING_BANDS = 2
"""One band's edges may all be blurred, or lie along the move, and so seem still."""
STILL_UM, PLAIN_UM = 0.15, 0.3
"""A motion between the two may pass for rest on another field, so it is no sign of jitter."""
STIRRED_UM, OVERSTATED_UM = 0.05, 0.6
"""Where all rows stir by the first, a straight edge can make its band read up to the second."""


def is_still(moved_um: Mapping[str, float]) -> bool:
    return all(each <= STILL_UM for each in moved_um.values())


def _plainly_moved(bands_um: Mapping[str, float]) -> list[str]:
    """A rolling shutter moves one band too, but leaves most of the others at rest."""
    moved = [band for band, each in bands_um.items() if each > PLAIN_UM]
    alone = len(moved) == 1 and len(bands_um) > len(BANDS) / 2
    if alone and bands_um[moved[0]] < OVERSTATED_UM and median(bands_um.values()) > STIRRED_UM:
        return []
    return moved


class Ladder:
    def __init__(self, first_s: float) -> None:
        self._rung_s, self._below_s = first_s, first_s - STEP_S
        self._due_below = TRIALS_BELOW if self._below_s >= 0 else 0
        self.proven_s: float | None = None
        """After enough trials at rest: a real wait that three of them and every side kept to."""
        self._still: deque[tuple[float, set[str]]] = deque(maxlen=REMEMBERED_TRIALS)
        """For the trials on this rung: the real wait, and the parts seen at rest."""
        self._soonest_still_s = dict.fromkeys(BANDS, inf)
        self._latest_moved_s = dict.fromkeys(BANDS, -inf)
        self._unsteady_from_s: float | None = None
        self.erratic = False
        """Whether jitter has shown twice. Its rare long delays would outlast any margin."""

    @property
    def next_s(self) -> float:
        """What the next trial should wait."""
        below = self._still and self._due_below and self._unsteady_from_s is None
        return self._below_s if below else self._rung_s

    @property
    def jitter_s(self) -> float:
        """The climb since a band of rows was seen both at rest and moving after the same wait."""
        return 0.0 if self._unsteady_from_s is None else self._rung_s - self._unsteady_from_s

    def learn(self, waited_s: float, moved_um: Mapping[str, float]) -> None:
        """`moved_um` has each part of a trial's frame that holds cells."""
        asked_s = self.next_s
        if self._contradicts(waited_s, moved_um):
            self.erratic = self._unsteady_from_s is not None
            self._unsteady_from_s = asked_s
        if asked_s < self._rung_s:
            self._due_below -= bool(moved_um)
        elif not is_still(moved_um):
            self.climb(min(waited_s, 2 * self._rung_s + STEP_S))
        elif moved_um:
            self._still.append((waited_s, set(moved_um)))
            self.proven_s = self._proof_s()

    def climb(self, too_short_s: float) -> None:
        """A frame was smeared after this wait, so no earlier trial proves anything."""
        self._below_s, self._due_below, self.proven_s = self._rung_s, TRIALS_BELOW, None
        self._rung_s = max(too_short_s, self._rung_s + max(STEP_S, STEP_SHARE * self._rung_s))
        self._still.clear()

    def _contradicts(self, waited_s: float, moved_um: Mapping[str, float]) -> bool:
        """Take in a trial. Bands are compared each with itself, as a shutter may roll."""
        still_s, moved_s = self._soonest_still_s, self._latest_moved_s
        bands = moved_um.keys() & BANDS
        if is_still(moved_um) and len(bands) >= TELLING_BANDS:
            still_s |= {band: min(waited_s, still_s[band]) for band in bands}
            return any(waited_s < moved_s[band] + SAME_WAIT_S for band in bands)
        moved = _plainly_moved({band: moved_um[band] for band in bands})
        moved_s |= {band: max(waited_s, moved_s[band]) for band in moved}
        return any(still_s[band] < waited_s + SAME_WAIT_S for band in moved)

    def _proof_s(self) -> float | None:
        if len(self._still) < (PROOFS if self._unsteady_from_s is None else UNSTEADY_PROOFS):
            return None
        seen: set[str] = set()
        for count, (waited_s, parts) in enumerate(sorted(self._still, key=lambda at: at[0]), 1):
            seen |= parts
            if count >= PROOFS / 2 and seen.issuperset(SIDES):
                return waited_s
        return None
