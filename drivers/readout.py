"""How soon the stage may leave a field while its frame is read out, learnt from the pictures.

A trial is a second frame of a field, during which the stage leaves. It is never stored.
"""

import logging
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median

from smearscan.drivers.ladder import Ladder, is_still

LEAST_GAIN_S = 0.015
MARGIN_S, MARGIN_SHARE = 0.006, 0.25
"""Stored frames wait longer than the trials, by the greater of the two."""
JITTERS = 4
"""And by so many times the jitter that the trials have shown."""
EAGER_TRIALS = 40
AUDIT_FIELDS = 10
"""Once a wait is proven, a trial is due after so many, wherever the stage waits anyway."""
HELD_UP_S = 0.001
MOST_SMEARS = 3
ROUND = 0.67
"""A frame of less roundness may be smeared."""
DOUBTS, OF_FRAMES, REST_FIELDS = 4, 16, 30
"""So many returns cost more than leaving early saves. The stage then waits, for ever longer."""
LATE_SHARE = 0.7
"""Of the move's time. An exposure that is late by more may show the next field, and sharply."""
BARE_LATE_SHARE = 0.25
"""By then the stage is so fast that a pale cell leaves no streak."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Timing:
    """Of one frame, by `perf_counter`, in seconds."""

    asked_s: float
    snapped_s: float
    """When `snapImage` returned."""
    fetched_s: float


@dataclass(frozen=True)
class Wait:
    seconds: float
    after_snap: bool
    """Whether it counts from `snapImage`'s return, and not from its call."""

    def start_s(self, timing: Timing) -> float:
        return timing.snapped_s if self.after_snap else timing.asked_s


class Readout:
    def __init__(self, allowed: bool) -> None:
        self._allowed = allowed
        self._timings: deque[Timing] = deque(maxlen=15)
        self._ladder: Ladder | None = None
        self._after_snap = False
        self._trials = self._unaudited = self._smears = 0
        self._doubts: deque[bool] = deque(maxlen=OF_FRAMES)
        self._resting = self._rests = 0
        self.may_hide_cells = False
        """Whether this field's frame may have been exposed in full flight, and so look bare."""

    def note(self, timing: Timing) -> None:
        self._timings.append(timing)

    @property
    def latest(self) -> Timing:
        return self._timings[-1]

    @property
    def wait(self) -> Wait | None:
        """For a frame that is stored. None if the stage must wait for all of it."""
        if (ladder := self._ladder) is None or ladder.proven_s is None or not self._may_leave:
            return None
        margin_s = max(MARGIN_S, MARGIN_SHARE * ladder.proven_s) + JITTERS * ladder.jitter_s
        wait = Wait(ladder.proven_s + margin_s, self._after_snap)
        return wait if self._gain_s(wait) > LEAST_GAIN_S else None

    @property
    def gain_s(self) -> float:
        """What leaving early saves at each field."""
        return self._gain_s(wait) if (wait := self.wait) else 0.0

    def note_field(self) -> None:
        self._resting = max(0, self._resting - 1)
        self._unaudited += 1
        self.may_hide_cells = False

    def trial(self, exposure_s: float) -> Wait | None:
        """The wait of a trial, if one is due."""
        if not (self._may_leave and self._timings):
            return None
        if self._ladder is None:
            snap_s = min(each.snapped_s - each.asked_s for each in self._timings)
            self._after_snap = exposure_s <= snap_s < self._frame_s - 2 * LEAST_GAIN_S
            self._ladder = Ladder(0.0 if self._after_snap else exposure_s)
        due = self.learning or self._unaudited >= AUDIT_FIELDS
        return self._next_trial if due else None

    @property
    def learning(self) -> bool:
        """Whether a trial is wanted at every field."""
        unproven = self._ladder is not None and self._ladder.proven_s is None
        return unproven and self._trials < EAGER_TRIALS and self._next_trial is not None

    def learn(self, waited_s: float, moved_um: Mapping[str, float]) -> None:
        """From the latest frame, a trial. `moved_um` is as `smear.motion_um` gives it."""
        assert self._ladder is not None
        self._unaudited, proven = 0, self._ladder.proven_s is not None
        usual_s = median(map(self._late_s, self._timings))
        # A frame that the computer held up says nothing against the camera.
        if is_still(moved_um) or self._late_s(self.latest) < HELD_UP_S + 3 * usual_s:
            self._ladder.learn(waited_s, moved_um)
        self._trials = 0 if proven else self._trials + 1

    def may_show_onward(self, move_s: float) -> bool:
        """Whether the latest frame came so late that a move of `move_s` may have ended first."""
        return self._late_s(self.latest) > LATE_SHARE * move_s

    def doubts(self, roundness: float | None, move_s: float) -> bool:
        """Whether the latest frame, left early for a move of `move_s`, must be taken at rest."""
        assert self._ladder is not None
        late = self._late_s(self.latest) > BARE_LATE_SHARE * move_s
        self.may_hide_cells = late or self._ladder.jitter_s > 0
        # Bare glass cannot show that the stage stood still.
        doubted = self.may_hide_cells if roundness is None else roundness < ROUND
        self._doubts.append(doubted)
        if sum(self._doubts) >= DOUBTS:
            self._resting, self._rests = REST_FIELDS * 2**self._rests, self._rests + 1
            self._doubts.clear()
        return doubted

    def note_smear(self, wait: Wait) -> None:
        """A doubted frame, which the stage left after `wait`, was softer than its field at rest."""
        if self._ladder is not None:
            self._smears, self._trials = self._smears + 1, 0
            self._allowed = self._smears < MOST_SMEARS
            self._ladder.climb(wait.seconds)
            log.info("A frame was smeared by leaving after %.3f s, and is retaken.", wait.seconds)

    def forget(self) -> None:
        """The exposure has changed."""
        self._timings.clear()
        self._ladder, self._trials = None, 0

    @property
    def _may_leave(self) -> bool:
        return self._allowed and not (self._resting or (self._ladder and self._ladder.erratic))

    @property
    def _next_trial(self) -> Wait | None:
        """None where no wait that is left to try would gain enough."""
        assert self._ladder is not None
        wait = Wait(self._ladder.next_s, self._after_snap)
        return wait if self._may_leave and self._gain_s(wait) > 1.5 * LEAST_GAIN_S else None

    @property
    def _frame_s(self) -> float:
        return min(each.fetched_s - each.asked_s for each in self._timings)

    def _late_s(self, timing: Timing) -> float:
        """The most by which this frame's exposure can have been held up."""
        return 0.0 if self._after_snap else timing.fetched_s - timing.asked_s - self._frame_s

    def _gain_s(self, wait: Wait) -> float:
        return min(each.fetched_s - wait.start_s(each) for each in self._timings) - wait.seconds
