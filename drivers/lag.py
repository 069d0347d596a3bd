"""Frames that were exposed after the last move, from a camera or a stage that lags.

Lag is counted in new frames. That suits a camera with a queue, which no pause empties, and it
measures time for one that runs free and for a stage that reports arrival on its way.
"""

import logging
import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from threading import Event

from smearscan.drivers.camera import CameraDriver
from smearscan.drivers.faults import HardwareFault
from smearscan.drivers.frame import Pixels, Position
from smearscan.drivers.thumbnail import Thumbnail, brightness

MOST_FRAMES = 30
"""How long a change is waited for, and the picture's coming to rest."""
ASSUMED_FRAMES = 3
"""Until a move shows the lag of a camera that does not follow its exposure."""
PROOFS = 2
"""Moves of each axis that must be seen to end on time before single frames are trusted."""
AUDIT_MOVES = 80
REMEMBERED_MOVES = 12
CONFIRMED_BARE_MOVES = 6
PLAIN_MOVE_UM, PLAIN_STEP_UM = 5.0, 3.0
"""A move of the stage, and one of the focus, that changes any picture with cells in it."""
SLOW_UM_A_FRAME = 400.0
"""How far a slow stage comes in one frame's time."""
RESTLESS = (
    "The picture still changes {} frames after the stage stopped. Check that the stage holds its "
    "position, that the slide is held fast and that the table does not shake."
)
LATE = (
    "The stage reports arrival while it still moves, or the camera has fallen behind, so the "
    "latest fields may show other places. Run `smearscan calibrate --step settling` on cells, and "
    "scan into a new case."
)

log = logging.getLogger(__name__)


class LateFrames(HardwareFault):
    """Frames that were already handed over may be of other places."""


@dataclass
class _Record:
    """What the moves of the stage, or those of the focus alone, have shown."""

    lags: deque[int] = field(default_factory=lambda: deque(maxlen=REMEMBERED_MOVES))
    longest_um: float = 0.0
    unaudited: int = 0

    def vouches_for(self, length_um: float) -> bool:
        known = len(self.lags) >= PROOFS and length_um <= 2 * self.longest_um
        return known and self.unaudited < AUDIT_MOVES


@dataclass
class _Move:
    """The moves since the last frame, and the frames that have come after them."""

    kind: str
    length_um: float
    before: Thumbnail | None
    must_change: bool
    seen: list[Thumbnail] = field(default_factory=list)

    @property
    def changed(self) -> bool:
        return self.before is not None and not self.seen[-1].agrees_with(self.before)

    @property
    def flight_frames(self) -> int:
        return round(self.length_um / SLOW_UM_A_FRAME)


class Lag:
    """A prompt rig gives one frame a move. On any other, frames are taken until two agree."""

    def __init__(self, camera: CameraDriver, field_um: float) -> None:
        self._camera, self._field_um = camera, field_um
        self.camera_frames: int | None = None
        """How late the camera shows a change of exposure. None if it has not shown one."""
        self.first: Pixels | None = None
        """From a prompt camera, the first of several frames that showed the last place."""
        self.confirming = True
        """If false, only the camera's lag is waited for, so that the stage's can be measured."""
        self.always_confirm = False
        """Set for a stage that is known to report arrival on its way, which a pause may hide."""
        self.moves_elsewhere = 0
        """After how many the picture was of another place for longer than the camera explains."""
        self._timed, self._bare_moves = False, 0
        self._records = {"xy": _Record(), "z": _Record()}
        self._moves: dict[str, float] = {}
        """The longest move of each kind since the last frame, in µm."""
        self._changed = False
        self._last: tuple[Thumbnail, Position] | None = None
        self._unmoving: Thumbnail | None = None
        """A picture that stayed when the stage moved: dirt on the camera, or a stuck stage."""
        self._on_trust = self._surprised = False
        """Whether frames were handed over unconfirmed, and whether a lag has shown since."""

    @property
    def frames(self) -> int:
        """How many frames after a move are known to be too early."""
        seen = [lag for record in self._records.values() for lag in record.lags]
        return max([self.camera_frames or 0, *seen])

    @property
    def stage_is_late(self) -> bool:
        return self.always_confirm or self.frames > self._camera_at_most

    @property
    def _camera_at_most(self) -> int:
        """The lag is timed just as a frame arrives. A move ends anywhere between two."""
        if not self.camera_frames:
            return 0
        return self.camera_frames + 1 + self._camera.repeats.seen

    @property
    def prompt(self) -> bool:
        """Whether the camera has shown that it has no lag, and the stage has shown none."""
        return self.confirming and self.camera_frames == 0 and self._least_frames() == 1

    @property
    def trusts_next_frame(self) -> bool:
        """Whether, after a move of the stage, the first frame will do unless it shows otherwise."""
        if "xy" not in self._moves or self._changed or self._camera.test_pattern:
            return False
        return self.prompt and self._records["xy"].vouches_for(self._moves["xy"])

    def judge_later(self, place: Position, pixel_um: float) -> Callable[[Pixels], bool]:
        """Whether a trusted frame shows the end of the last move, for when the next has begun."""
        move, self._moves, self.first = self._last_move(place), {}, None

        def shows_arrival(pixels: Pixels) -> bool:
            if brightness(pixels, self._camera.white_level) is None:
                return False
            move.seen.append(Thumbnail.of(pixels, pixel_um))
            if ended := self._has_ended(move):
                self._last = move.seen[-1], place
            return ended

        return shows_arrival

    def note_move(self, xy_um: float, z_um: float) -> None:
        self._camera.drop_ahead()
        kind, length_um = ("xy", xy_um) if xy_um else ("z", z_um)
        if length_um:
            self._moves[kind] = max(self._moves.get(kind, 0), length_um)

    def note_change(self) -> None:
        """The light, the camera's settings or the slide changed."""
        self._camera.drop_ahead()
        self._changed = True

    def take(
        self, place: Position, pixel_um: float, abort: Event, insist: bool
    ) -> tuple[Pixels, datetime]:
        """A frame from after the last move or change. If `insist`, the picture must be at rest."""
        self.first = None
        if self._camera.test_pattern or not (self._moves or self._changed):
            return self._camera.take(abort)
        if not self._timed or (self._changed and self.camera_frames):
            self._time_camera(abort)
        if self._moves and self.confirming:
            return self._after_move(place, pixel_um, abort, insist)
        self._moves, self._changed, self._last = {}, False, None
        unknown = self.camera_frames is None
        for _ in range(max(self.frames, ASSUMED_FRAMES) if unknown else self._camera_at_most):
            self._camera.take(abort)
        pixels, exposed_at = self._camera.take(abort)
        if brightness(pixels, self._camera.white_level):
            self._last = Thumbnail.of(pixels, pixel_um), place
        return pixels, exposed_at

    def _time_camera(self, abort: Event) -> None:
        """Halve the exposure and restore it, which shows on bare glass and out of focus too."""
        camera, exposure_ms = self._camera, self._camera.exposure_ms
        if (level := brightness(camera.take(abort)[0], camera.white_level)) is None:
            return
        lags: list[int] = []
        with suppress(RuntimeError, ValueError):  # Not every camera's exposure can be set.
            try:
                camera.set_exposure(exposure_ms / 2)
                fallen = self._await_step(level, -1, abort)
            finally:
                camera.set_exposure(exposure_ms)
            if fallen and (risen := self._await_step(fallen[1], 1, abort)):
                lags = [fallen[0], risen[0]]
        self._timed, self.camera_frames = True, max(lags, default=None)

    def _await_step(self, level: float, way: int, abort: Event) -> tuple[int, float] | None:
        """The frames before the brightness stepped up (1) or down (-1), and the new brightness."""
        waited = 0
        for _ in range(MOST_FRAMES):
            if now := brightness(self._camera.take(abort)[0], self._camera.white_level):
                if way * math.log(now / level) > 0.15:
                    return waited, now
                waited, level = waited + 1, now
        return None

    def _after_move(
        self, place: Position, pixel_um: float, abort: Event, insist: bool
    ) -> tuple[Pixels, datetime]:
        move, least = self._last_move(place), self._least_frames()
        for count in range(1, least + move.flight_frames + MOST_FRAMES + 1):
            pixels, exposed_at = self._camera.take(abort)
            if brightness(pixels, self._camera.white_level) is None:
                if count >= least:  # The frame's own checks say what is wrong with it.
                    return pixels, exposed_at
                continue
            move.seen.append(Thumbnail.of(pixels, pixel_um))
            if count >= least and self._has_ended(move):
                break
            if count == 1 and self.camera_frames == 0:
                self.first = pixels
        else:
            if insist:
                raise HardwareFault(RESTLESS.format(count))
        if self.first is not None and not move.seen[0].resembles(move.seen[-1]):
            self.first = None
        self._moves, self._changed, self._last = {}, False, (move.seen[-1], place)
        return pixels, exposed_at

    def _last_move(self, place: Position) -> _Move:
        kind = "xy" if "xy" in self._moves else "z"
        before, there = self._last or (None, place)
        must_change = math.dist(there[:2], place[:2]) > PLAIN_MOVE_UM
        return _Move(kind, self._moves[kind], before, must_change)

    def _has_ended(self, move: _Move) -> bool:
        """Whether the latest frame shows the end of the move. If so, its lag is noted."""
        latest, count, record = move.seen[-1], len(move.seen), self._records[move.kind]
        stayed = move.must_change and not move.changed and self._should_have_changed(latest)
        if stayed and count < MOST_FRAMES:
            return False
        untimed = self.camera_frames is None and not any(r.lags for r in self._records.values())
        if untimed and not move.changed and count < ASSUMED_FRAMES + 2:
            return False
        if count == 1:
            if trusted := record.vouches_for(move.length_um) or self._could_show_nothing(move):
                record.unaudited += 1
                self._on_trust |= move.kind == "xy"
            return trusted
        # A stage in full flight shows as little as bare glass does.
        doubtful = (
            not (latest.has_cells and move.changed) and count < move.flight_frames + self.frames
        )
        if not latest.agrees_with(move.seen[-2]) or (doubtful and self.stage_is_late):
            return False
        if stayed:
            self._unmoving = latest
        if move.changed:
            self._learn(move)
        elif doubtful and move.must_change and move.length_um > 2 * self._field_um:
            self._on_trust = True
        return True

    def _least_frames(self) -> int:
        """The early frames, the first good one, and one to agree with it."""
        early = self.frames
        return max(early + 2, self._camera_at_most + 1) if early or self.always_confirm else 1

    def _could_show_nothing(self, move: _Move) -> bool:
        """Whether a second frame is of no use: after a fine step, or on glass that goes on."""
        bare = not (move.changed or move.seen[0].has_cells)
        if move.kind == "z":
            return bare or move.length_um < PLAIN_STEP_UM
        self._bare_moves += bare
        return bare and self._bare_moves > CONFIRMED_BARE_MOVES

    def _should_have_changed(self, picture: Thumbnail) -> bool:
        unmoving = self._unmoving is not None and picture.agrees_with(self._unmoving)
        return picture.has_cells and not unmoving

    def _learn(self, move: _Move) -> None:
        record, first, latest = self._records[move.kind], move.seen[0], move.seen[-1]
        lag = next(count for count, picture in enumerate(move.seen) if picture.agrees_with(latest))
        if move.kind == "xy":
            excused = ASSUMED_FRAMES if self.camera_frames is None and not record.lags else 0
            elsewhere = lag > max(self._camera_at_most, excused) and not first.resembles(latest)
            self._on_trust &= elsewhere
            self.moves_elsewhere += elsewhere
            if self._on_trust and self._surprised:  # Once may be a passing fault.
                self._on_trust = self._surprised = False
                raise LateFrames(LATE)
            self._surprised = self._on_trust
        if lag > self.frames:
            log.info("The picture comes %d frames after a move, which are now waited for.", lag)
        record.lags.append(lag)
        record.longest_um, record.unaudited = max(record.longest_um, move.length_um), 0
