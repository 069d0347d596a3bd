"""The shortest wait after which trials show a frame at rest, found from below in steps.

Trials stay just above that wait, where an exposure that comes a little late still shows.
"""

from collections import deque
from collections.abc import Mapping
from math import inf

from smearscan.drivers.smear import BANDS, SIDES

STEP_S, STEP_SHARE = 0.002, 0.15
"""After a trial that moved, the next waits longer by the greater of the two."""
PROOFS = 8
REMEMBERED_TRIALS = 24


class Ladder:
    def __init__(self, first_s: float) -> None:
        self.rung_s = first_s
        """What the next trial should wait."""
        self.proven_s: float | None = None
        """After `PROOFS` trials at rest: a real wait that half of them and every side kept to."""
        self._still: deque[tuple[float, set[str]]] = deque(maxlen=REMEMBERED_TRIALS)
        """For the trials on this rung: the real wait, and the parts seen at rest."""
        self._soonest_s: dict[str, float] = {}
        """For each band of rows, the shortest real wait after which it was seen at rest."""
        self._unsteady_from_s: float | None = None

    @property
    def jitter_s(self) -> float:
        """How far the trials have climbed since a band moved after a wait that once sufficed."""
        return 0.0 if self._unsteady_from_s is None else self.rung_s - self._unsteady_from_s

    def learn(self, waited_s: float, at_rest: Mapping[str, bool]) -> None:
        """`at_rest` says of each part of a trial's frame that holds cells whether it was still."""
        moved = [part for part, still in at_rest.items() if not still]
        sufficed_s = min((self._soonest_s.get(part, inf) for part in moved), default=inf)
        if sufficed_s < waited_s + STEP_S / 2 and self._unsteady_from_s is None:
            self._unsteady_from_s = self.rung_s
        if moved:
            self.climb(min(waited_s, 2 * self.rung_s + STEP_S))
        elif at_rest:
            for band in at_rest.keys() & BANDS:
                self._soonest_s[band] = min(waited_s, self._soonest_s.get(band, inf))
            self._still.append((waited_s, set(at_rest)))
            self.proven_s = self._proof_s()

    def climb(self, too_short_s: float) -> None:
        """A frame was smeared after this wait, so no earlier trial proves anything."""
        self.rung_s = max(too_short_s, self.rung_s + max(STEP_S, STEP_SHARE * self.rung_s))
        self.proven_s = None
        self._still.clear()

    def _proof_s(self) -> float | None:
        if len(self._still) < PROOFS:
            return None
        seen: set[str] = set()
        for count, (waited_s, parts) in enumerate(sorted(self._still, key=lambda at: at[0]), 1):
            seen |= parts
            if count >= PROOFS / 2 and seen.issuperset(SIDES):
                return waited_s
        return None
