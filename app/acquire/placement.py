"""Placing each field by its picture as the scan runs, and stopping when it cannot be placed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from smearscan.app.acquire.navigator import Navigator
from smearscan.configs.geometry import Matrix, pixel_size_um
from smearscan.drivers.focus.tracker import Place
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.mosaic.examination import Misplaced, Stuck, Unfollowed, examine_stage
from smearscan.drivers.mosaic.matching import match
from smearscan.drivers.mosaic.overlaps import (
    REACH_UM,
    UNLIKE_SCORE,
    OverlapComparison,
    Overlaps,
    View,
    is_repeat,
    predicted,
    registered,
)
from smearscan.drivers.mosaic.probe import Prober
from smearscan.drivers.mosaic.stage_model import as_matrix
from smearscan.pipelines.protocol import Retake

EAGER_TRIES = 4
"""After so many fields that told nothing of the stage, ever fewer are tried."""
MOST_UNFOLLOWED = 3
BARE_FIELDS = 24
"""After so many in a row, and after twice as many, the stage must show that it still moves."""


@dataclass(frozen=True)
class Placed:
    frame: Frame
    centre_um: tuple[float, float]
    pixel_to_um: Matrix
    """With `centre_um`, on the slide as it lay when the case began."""
    provisional: bool = False
    """It ends a bare stretch, in which an axis may have stuck. The next field will tell."""


class Placer:
    """Every frame that it returns lies where it says. Otherwise it raises `Misplaced`."""

    def __init__(
        self,
        microscope: Microscope,
        navigator: Navigator,
        expected: Matrix | None,
        on_learnt: Callable[[], None],
    ) -> None:
        self._microscope, self._navigator, self._on_learnt = microscope, navigator, on_learnt
        self._model, self._expected = navigator.model, expected
        self.overlaps = Overlaps()
        self.verified = False
        """Whether the picture has been seen to follow the stage."""
        self.unproven: list[str] = []
        """The keys of the fields since it was last seen to."""
        self.tries = 0
        self._unfollowed = self._bare = self._false_alarms = self._ignored = 0
        self._landmark: View | None = None
        self._last_retake: View | None = None

    @property
    def orientation_known(self) -> bool:
        return self._expected is not None

    @property
    def worth_a_detour(self) -> bool:
        return not self.verified and self.tries < EAGER_TRIES

    def verify_on(self, frame: Frame) -> None:
        """Check the stage, once a sitting. `frame` was just taken, and the stage is still there."""
        if self.verified or frame.focus == "empty":
            return
        self.tries += 1
        if self.tries <= EAGER_TRIES or self.tries.bit_count() == 1:
            view = self._navigator.view(frame)
            self._examine(frame)
            if self.verified and _is_landmark(view):  # The route may stick before it meets another.
                self._landmark = predicted(view, self._model, self._navigator.seating)

    def field(self, key: str, x_um: float, y_um: float, onward: Place | None = None) -> Placed:
        """It is registered while the stage travels `onward`, to where the next is likely to be."""
        frame, view, seen = self._look(x_um, y_um, onward if self.verified else None)
        if self._microscope.bound_for and self._is_doubtful(seen):
            frame, view, seen = self._look(x_um, y_um)
        doubtful = self._is_doubtful(seen)
        self._ignored -= 1
        if doubtful:
            self._examine_at(frame, view, seen)
            frame, view, seen = self._look(x_um, y_um)
            if seen.unlike:
                self._revisit(next(filter(_is_landmark, seen.unlike), self._landmark), Misplaced)
                self._false_alarms += 1
                self._ignored = 4**self._false_alarms
        geometry = self._model.geometry
        view = registered(view, seen.ties, self._model, self._navigator.seating)
        if self._model.geometry != geometry:
            self._learnt()
        self.overlaps.add(view)
        provisional = self._bare > 0 and view.tile.shows_specimen and not seen.ties
        self._note(key, view, proven=bool(seen.ties))
        return replace(self._placed(frame, view), provisional=provisional)

    def retake(self, x_um: float, y_um: float, radius_um: float, asked: Retake) -> Placed:
        """A frame centred on one object. Its focus may be its own, so it is not registered."""
        navigator = self._navigator

        def take() -> Frame:
            if asked.sharp:
                return navigator.capture(x_um, y_um)
            return navigator.refocus(x_um, y_um, radius_um, asked.defocus_um)

        view = navigator.view(frame := take())
        if self.verified and self._last_retake and is_repeat(view, self._last_retake):
            self._examine(frame)
            view = navigator.view(frame := take())
        self._last_retake = view
        return self._placed(frame, view)

    def conclude(self) -> None:
        """A stage that sticks over bare glass would pass the rest of the slide off as bare."""
        if self._bare:
            self._revisit(self._landmark)
            self._bare = 0

    def _is_doubtful(self, seen: OverlapComparison) -> bool:
        return seen.repeated or bool(seen.unlike and self._ignored <= 0)

    def _look(
        self, x_um: float, y_um: float, onward: Place | None = None
    ) -> tuple[Frame, View, OverlapComparison]:
        navigator = self._navigator
        frame = navigator.capture(x_um, y_um, onward)
        light = navigator.background.light(frame.pixels)
        view = navigator.view(frame, light)
        if not self.verified:
            self.verify_on(frame)
            darkness = navigator.background.darkness(light)
            view = predicted(
                replace(view, picture=lambda: darkness), self._model, navigator.seating
            )
        seen = self.overlaps.compare(view) if self.verified else OverlapComparison([], [], False)
        if not seen.repeated:
            navigator.background.add(light)
        return frame, view, seen

    def _note(self, key: str, view: View, proven: bool) -> None:
        self._bare = 0 if _is_landmark(view) else self._bare + 1
        if self.verified and _is_landmark(view):
            self._landmark = view
        runs, rest = divmod(self._bare, BARE_FIELDS)
        if not rest and runs.bit_count() == 1:
            self._revisit(self._landmark)
        self.unproven = [] if proven else [*self.unproven, key]

    def _examine_at(self, frame: Frame, view: View, seen: OverlapComparison) -> None:
        """Where this field is bare, the stage is examined at the neighbour that is not."""
        if not view.tile.shows_specimen:
            frame = self._navigator.capture(*seen.unlike[0].centre_um)
        self._examine(frame)

    def _examine(self, frame: Frame) -> None:
        try:
            found = examine_stage(self._microscope, self._model, frame, self._expected)
        except Unfollowed:
            # One odd field proves nothing, unless the scan has already lost its way.
            self._unfollowed += 1
            if self._unfollowed >= MOST_UNFOLLOWED or self.verified:
                raise
            return
        if found is None or self.verified:
            return
        self.verified, background = True, self._navigator.background
        for each in found.frames:
            background.add(background.light(each.pixels))
        self._model.learn(found.steps)
        self._learnt()

    def _revisit(self, landmark: View | None, fault: type[Misplaced] = Stuck) -> None:
        """Go back to a field that showed something, which must still be there."""
        if landmark is None:
            return
        for frame in self._frames_of(landmark):
            found = match(self._navigator.view(frame).tile, landmark.tile, REACH_UM)
            if found and found.score >= UNLIKE_SCORE:
                self.unproven = []
                return
        raise fault(
            "A field that was scanned a moment ago is no longer at its place: the stage has stuck "
            "or lost steps, the slide has slipped, or the camera or objective was moved.",
            "Check them, and that the slide is clipped into its holder.",
        )

    def _frames_of(self, landmark: View) -> Iterator[Frame]:
        """At its own height, which takes one frame, and then focused afresh."""
        if landmark.reading is not None and landmark.z_um is not None:
            prober = Prober(self._microscope, self._model)
            yield prober.look(landmark.reading.stage_um, landmark.z_um)[0]
        yield self._navigator.capture(*landmark.centre_um)

    def _learnt(self) -> None:
        """The microscope takes the orientation. Its pixel size is the user's, and stays."""
        matrix = self._model.geometry.pixel_to_um
        scale = self._microscope.pixel_um / pixel_size_um(matrix)
        self._microscope.pixel_to_um = self._expected = as_matrix(np.array(matrix) * scale)
        self._on_learnt()

    def _placed(self, frame: Frame, view: View) -> Placed:
        x_um, y_um = view.centre_um.tolist()
        return Placed(frame, (x_um, y_um), as_matrix(view.span_um / self._model.size_px))


def _is_landmark(view: View) -> bool:
    return view.focus == "sharp" and view.tile.shows_specimen
