"""A camera of any depth and layout, as contiguous RGB or grey."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from datetime import datetime
from threading import Event
from typing import Any

import cv2
import numpy as np

from smearscan.configs.errors import UserError
from smearscan.configs.instrument import Instrument
from smearscan.drivers import bayer
from smearscan.drivers.faults import Halted, HardwareFault, Hung, finish
from smearscan.drivers.frame import Pixels, Position
from smearscan.drivers.micromanager.configuration import keeps_real_time
from smearscan.drivers.micromanager.core import Core
from smearscan.drivers.readout import Readout, Wait
from smearscan.drivers.repeats import Repeats
from smearscan.drivers.snap import Snap
from smearscan.drivers.stillness import UNWATCHED_S

DEPTHS = (8, 10, 12, 14, 16)
PATIENCE_S = 1.0
"""With two exposures, how long a camera that runs free may repeat its last frame."""

Leaving = tuple[Wait, Callable[[], None]]


class CameraDriver:
    def __init__(self, core: Core, label: str, instrument: Instrument) -> None:
        self._core, self.label, self._timeout_s = core, label, instrument.timeout_s
        self._unanswered: Future[Any] | None = None
        self._latest: Snap | None = None
        self._ahead: Snap | None = None
        self._ahead_at: Position | None = None
        self.frames = 0
        """How many it has given, without repeats."""
        self.repeats = Repeats()
        self.readout = Readout(instrument.move_during_readout and keeps_real_time(core))
        self.test_pattern = core.getDeviceLibrary(label) == "DemoCamera"
        """Whether its pictures are made up, and show nothing of a slide."""
        core.setCameraDevice(label)
        self.shape = (core.getImageHeight(), core.getImageWidth())
        self._planes, self._bayer = core.getNumberOfComponents() >= 3, instrument.bayer
        self.colour = self._planes or self._bayer in bayer.CONVERSIONS
        self._raw: Pixels | None = None
        """The last frame, if it came as one plane."""
        stated = instrument.bit_depth or self._stated_depth()
        self.depth_stated = stated is not None
        self.white_level: int = 2 ** (stated or DEPTHS[1]) - 1
        """Rises as soon as a frame exceeds it: a camera may not state its depth, or misstate it."""
        self.exposure_ms: float = core.getExposure()
        layout = self._property("PixelFormat").upper()
        self._blue_first = "BGR" in layout or (
            core.getNumberOfComponents() == 4 and "RGB" not in layout
        )

    @property
    def hung(self) -> bool:
        return self._unanswered is not None and not self._unanswered.done()

    def set_exposure(self, exposure_ms: float) -> None:
        self._core.setExposure(self.label, exposure_ms)
        self.exposure_ms = exposure_ms
        self.readout.forget()

    def take(self, abort: Event, leaving: Leaving | None = None) -> tuple[Pixels, datetime]:
        """An image that it has not given before, and the time in UTC when it was asked for.

        With `leaving`, its function is called after its wait, while the image is read out.
        """
        if leaving is not None:
            taken = self._fetch(abort, leaving)
            self.frames += 1
            return taken
        patience_s = min(PATIENCE_S, self._timeout_s) + 2 * self.exposure_ms / 1000
        taken = self.repeats.next_new(lambda: self._fetch(abort), patience_s)
        self.frames += 1
        return taken

    def check_mosaic(self) -> None:
        """Refuse the last frame if it is a colour mosaic, and not the one that was stated."""
        raw, stated = self._raw, self._bayer
        if raw is None or stated == "none" or self.test_pattern:
            return
        if bayer.contradicts(raw, stated) if stated else bayer.is_mosaic(raw):
            what = "raw Bayer frames" + (f" that are not {stated}" if stated else "")
            setting = "bayer, which `smearscan doctor` names with stained cells in focus"
            if found := bayer.likely_pattern(raw):
                other = found.translate(str.maketrans("RB", "BR"))
                setting = f'bayer = "{found}" ("{other}" if red and blue are then swapped)'
            raise HardwareFault(
                f"The camera {self.label} gives {what}, so densities would be wrong. Set its "
                f"pixel type to RGB, or in the instrument file set {setting}."
            )

    def expose_ahead(self, position: Position) -> None:
        """Begin the next `take`'s frame, as soon as the last has been read out."""
        self._ahead, self._ahead_at = self._begin(), position

    def begun_at(self) -> Position | None:
        """Where the axes stood before the next `take`'s frame, if that has begun and is fresh."""
        if self._ahead and self._ahead.age_s > UNWATCHED_S:
            self.drop_ahead()
        return self._ahead_at if self._ahead else None

    def peek_ahead(self, abort: Event) -> Pixels | None:
        """The frame that was begun ahead, if there is one. The next `take` still gives it."""
        if self._ahead is None:
            return None
        return self._arrange(finish(self._ahead.call, self._timeout_s, abort)[0])

    def drop_ahead(self) -> None:
        """The stage or the light is about to change, so a frame that was begun will not do."""
        if self._ahead is not None:
            self._unanswered, self._ahead = self._ahead.call, None
            self.frames += 1

    def wait_until_free(self, timeout_s: float) -> None:
        self.drop_ahead()
        wait([self._unanswered] if self._unanswered else [], timeout_s)

    def _begin(self) -> Snap:
        self._latest = Snap.begin(self._core, after=self._latest)
        return self._latest

    def _fetch(self, abort: Event, leaving: Leaving | None = None) -> tuple[Pixels, datetime]:
        timeout_s = self._timeout_s + self.exposure_ms / 1000
        if self._unanswered is not None and self.hung:
            # Its frame is too late to trust, but the camera is not free until it comes.
            finish(self._unanswered, timeout_s, abort)
        snap, self._ahead = self._ahead or self._begin(), None
        try:
            if leaving is not None:
                pause, leave = leaving
                snap.sleep(pause, timeout_s, abort)
                leave()
            raw, timing, exposed_at = finish(snap.call, timeout_s, abort)
        except (Hung, Halted, HardwareFault):
            self._unanswered = snap.call
            raise
        self.readout.note(timing)
        pixels = self._arrange(raw)
        self._fit_white_level(pixels)
        return pixels, exposed_at

    def _arrange(self, raw: Pixels) -> Pixels:
        """The core's own conversion of packed BGRA takes four times as long as OpenCV's."""
        packed = raw.ndim == 2 and self._planes
        if packed:
            raw = raw.view(f"u{raw.dtype.itemsize // 4}").reshape(*raw.shape, 4)
        if raw.dtype not in (np.uint8, np.uint16):
            raise UserError(
                f"The camera {self.label} gives {raw.dtype} pixels. Set its PixelType to 8bit, "
                "16bit, 32bitRGB or 64bitRGB."
            )
        if not self._planes:
            self._raw = np.ascontiguousarray(raw.reshape(raw.shape[:2]))
            return bayer.demosaic(self._raw, str(self._bayer)) if self.colour else self._raw
        if packed or self._blue_first:
            return cv2.cvtColor(raw, cv2.COLOR_BGRA2RGB if raw.shape[2] == 4 else cv2.COLOR_BGR2RGB)
        return np.ascontiguousarray(raw[..., :3])

    def _stated_depth(self) -> int | None:
        """The core takes a Python camera's depth from its array type, so 12 bits pass for 16."""
        depth = self._core.getImageBitDepth()
        if not self._core.isPyDevice(self.label) or depth == 8:
            return min(depth, 16)
        stated = self._property("BitDepth")
        return int(stated) if stated.isdigit() else None

    def _property(self, name: str) -> str:
        has = self._core.hasProperty(self.label, name)
        return str(self._core.getProperty(self.label, name)) if has else ""

    def _fit_white_level(self, pixels: Pixels) -> None:
        """A saturated frame does not count: a glitch may fill every bit of the array."""
        sample = pixels[::16, ::16]
        if pixels.dtype == np.uint8:
            self.white_level = 255
        elif (brightest := int(sample.max())) > max(self.white_level, float(np.median(sample))):
            self.white_level = next(2**bits - 1 for bits in DEPTHS if brightest < 2**bits)
