"""Focused frames at places on the slide, wherever the slide now lies on the stage."""

import time
from collections.abc import Callable
from dataclasses import replace

from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope


class Navigator:
    """It is asked for places on the slide, in µm. Its frames carry the stage's position."""

    def __init__(self, microscope: Microscope, before_move: Callable[[], None]) -> None:
        self._limits, self._tracker = microscope.limits, FocusTracker(microscope)
        self._before_move = before_move
        self.offset_um = (0.0, 0.0)
        """A place on the stage, less the same place on the slide."""
        self.busy_s = 0.0
        """The time spent in `capture`, without pauses."""

    def capture(self, x_um: float, y_um: float) -> Frame:
        self._before_move()
        begun = time.monotonic()
        frame = self._tracker.capture(*self._on_stage(x_um, y_um))
        self.busy_s += time.monotonic() - begun
        return frame

    def refocus(
        self, x_um: float, y_um: float, radius_um: float, defocus_um: float | None
    ) -> Frame:
        """A frame centred on one object and focused on it alone."""
        self._before_move()
        return self._tracker.refocus(*self._on_stage(x_um, y_um), radius_um, defocus_um)

    def on_slide(self, frame: Frame) -> Frame:
        """`frame` with its place on the slide for the stage's position."""
        right_um, down_um = self.offset_um
        return replace(frame, x_um=frame.x_um - right_um, y_um=frame.y_um - down_um)

    def _on_stage(self, x_um: float, y_um: float) -> tuple[float, float]:
        return self._limits.nearest_xy(x_um + self.offset_um[0], y_um + self.offset_um[1])
