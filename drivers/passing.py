"""Frames that are judged while the stage is already on its way to the next field."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from smearscan.configs.geometry import Matrix, pixel_size_um
from smearscan.drivers.camera import CameraDriver
from smearscan.drivers.faults import Glitch
from smearscan.drivers.frame import Frame, Pixels, Position
from smearscan.drivers.readout import Wait
from smearscan.drivers.smear import Edges, motion_um
from smearscan.drivers.stage import has_moved
from smearscan.drivers.stand import Stand
from smearscan.drivers.thumbnail import Thumbnail

SAME_PLACE_UM = 5.0


class Unconfirmed(Exception):
    """One frame did not suffice, and the stage has left its place."""


@dataclass(frozen=True)
class _Doubt:
    """A frame that the stage left early, and that was not kept."""

    here: Position
    heading_px: NDArray[np.floating]
    wait: Wait
    edges: Edges


class Passing:
    def __init__(self, stand: Stand, camera: CameraDriver) -> None:
        self._stand, self._camera, self._readout = stand, camera, camera.readout
        self._doubt: _Doubt | None = None
        self._at_rest: Frame | None = None
        """The latest frame, unless the stage has left it."""
        self._elsewhere: Edges | None = None
        """Of the last field at which a trial was due."""

    def take(
        self,
        here: Position,
        onward: Position,
        pixel_to_um: Matrix,
        checked: Callable[[Pixels, datetime], Frame],
    ) -> Frame:
        """A frame of `here`, with the stage bound for `onward`.

        Raises `Unconfirmed` if it may be smeared or late, or if `checked` raises a `Glitch`.
        """
        stand, wait, self._at_rest = self._stand, self._readout.wait, None
        pixel_um = pixel_size_um(pixel_to_um)
        verdicts: list[Callable[[Pixels], bool]] = []

        def leave() -> None:
            if has_moved(here, stand.position()):
                return
            verdicts.append(stand.lag.judge_later(here, pixel_um))
            # The next exposure then waits for the stage alone, and not for this frame's checks.
            stand.depart(onward, self._camera.expose_ahead if wait else None)

        self._readout.note_field()
        move_s = stand.stage.xy.timer.least_s(math.dist(here[:2], onward[:2]))
        try:
            pixels, exposed_at = self._camera.take(stand.abort, (wait, leave) if wait else None)
            if wait is None:
                leave()
            else:
                heading_px = np.linalg.solve(pixel_to_um, np.subtract(onward[:2], here[:2]))
                edges = Edges.of(pixels, pixel_um)
                if self._readout.doubts(edges.roundness(heading_px), move_s):
                    self._doubt = _Doubt(here, heading_px, wait, edges)
                    raise Unconfirmed
                if self._readout.may_show_onward(move_s) and self._shows_onward(pixels, pixel_um):
                    raise Unconfirmed
            if not (verdicts and verdicts[0](pixels)):
                raise Unconfirmed
            return checked(pixels, exposed_at)
        except Glitch as glitch:
            raise Unconfirmed from glitch

    def _shows_onward(self, pixels: Pixels, pixel_um: float) -> bool:
        """Whether the frame that was begun on arrival may show the same cells. It is kept."""
        self._stand.await_departure()
        if (ahead := self._camera.peek_ahead(self._stand.abort)) is None:
            return True
        return Thumbnail.of(pixels, pixel_um).resembles(Thumbnail.of(ahead, pixel_um))

    def note_at_rest(self, frame: Frame, pixel_um: float) -> None:
        """The frame that replaces a doubted one shows whether that was smeared."""
        doubt, self._doubt, self._at_rest = self._doubt, None, frame
        if doubt is None or math.dist(doubt.here[:2], (frame.x_um, frame.y_um)) > SAME_PLACE_UM:
            return
        if doubt.edges.is_smeared(Edges.of(frame.pixels, pixel_um), doubt.heading_px):
            self._readout.note_smear(doubt.wait)

    def leave(self, onward: Position, pixel_um: float) -> None:
        """Depart from a field that is done with. A trial is read out on the way, if one is due."""
        stand, frame, self._at_rest = self._stand, self._at_rest, None
        self._readout.note_field()
        wait = self._readout.trial(self._camera.exposure_ms / 1000) if stand.lag.prompt else None
        if wait and frame and not has_moved((frame.x_um, frame.y_um, frame.z_um), stand.position()):
            with suppress(Glitch):  # The next frame will meet a fault that lasts.
                self._try(wait, frame, onward, pixel_um)
        if stand.bound_for is None:
            stand.depart(onward)

    def _try(self, wait: Wait, frame: Frame, onward: Position, pixel_um: float) -> None:
        stand = self._stand
        pixels, _ = self._camera.take(stand.abort, (wait, lambda: stand.depart(onward)))
        waited_s = stand.stage.xy.timer.began_s - wait.start_s(self._readout.latest)
        at_rest = Edges.of(frame.pixels, pixel_um)
        elsewhere, self._elsewhere = self._elsewhere, at_rest
        if elsewhere is None or elsewhere.light.shape != at_rest.light.shape:
            return  # Through another objective, frames are reduced by another factor.
        if waited_s >= wait.seconds:  # Else the stage has yet to be sent.
            trial = Edges.of(pixels, pixel_um)
            self._readout.learn(waited_s, motion_um(at_rest, trial, elsewhere))
