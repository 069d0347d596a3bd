"""The shortest wait after which trials show a frame at rest, found from below in steps.

Trials stay on the rungs just above and just below that wait, where a jitter shows most often.
"""

from collections import deque
from collections.abc import Mapping
from math import inf

from smearscan.drivers.smear import BANDS, SIDES

STEP_S, STEP_SHARE = 0.002, 0.15
"""After a trial that moved, the next waits longer by the greater of the two."""
PROOFS, UNSTEADY_PROOFS = 6, 14
TRIALS_BELOW = 3
REMEMBERED_TRIALS = 24
SAME_WAIT_S = 0.0003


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

    @property
    def next_s(self) -> float:
        """What the next trial should wait."""
        below = self._still and self._due_below and self._unsteady_from_s is None
        return self._below_s if below else self._rung_s

    @property
    def jitter_s(self) -> float:
        """The climb since a band of rows was seen both at rest and moving after the same wait."""
        return 0.0 if self._unsteady_from_s is None else self._rung_s - self._unsteady_from_s

    def learn(self, waited_s: float, at_rest: Mapping[str, bool]) -> None:
        """`at_rest` says of each part of a trial's frame that holds cells whether it was still."""
        asked_s = self.next_s
        if self._contradicts(waited_s, at_rest) and self._unsteady_from_s is None:
            self._unsteady_from_s = asked_s
        if asked_s < self._rung_s:
            self._due_below -= bool(at_rest)
        elif not all(at_rest.values()):
            self.climb(min(waited_s, 2 * self._rung_s + STEP_S))
        elif at_rest:
            self._still.append((waited_s, set(at_rest)))
            self.proven_s = self._proof_s()

    def climb(self, too_short_s: float) -> None:
        """A frame was smeared after this wait, so no earlier trial proves anything."""
        self._below_s, self._due_below, self.proven_s = self._rung_s, TRIALS_BELOW, None
        self._rung_s = max(too_short_s, self._rung_s + max(STEP_S, STEP_SHARE * self._rung_s))
        self._still.clear()

    def _contradicts(self, waited_s: float, at_rest: Mapping[str, bool]) -> bool:
        """Take in a trial. Bands are compared each with itself, as a shutter may roll."""
        still_s, moved_s = self._soonest_still_s, self._latest_moved_s
        for band in at_rest.keys() & BANDS:
            if at_rest[band]:
                still_s[band] = min(waited_s, still_s[band])
            else:
                moved_s[band] = max(waited_s, moved_s[band])
        return any(still_s[band] < moved_s[band] + SAME_WAIT_S for band in BANDS)

    def _proof_s(self) -> float | None:
        if len(self._still) < (PROOFS if self._unsteady_from_s is None else UNSTEADY_PROOFS):
            return None
        seen: set[str] = set()
        for count, (waited_s, parts) in enumerate(sorted(self._still, key=lambda at: at[0]), 1):
            seen |= parts
            if count >= PROOFS / 2 and seen.issuperset(SIDES):
                return waited_s
        return None
