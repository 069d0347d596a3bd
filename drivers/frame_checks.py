"""Detection of black, saturated and stale frames."""

import math
from collections import OrderedDict
from dataclasses import replace

import cv2
import numpy as np

from smearscan.drivers.faults import Glitch
from smearscan.drivers.frame import Frame, Pixels, Position

BLACK_SHARE = 0.04
"""Of the white level. Dark offsets lie below it."""
REMEMBERED_FRAMES = 4
"""A stale frame is one of the last few. A test pattern comes round again after more."""


class FrameChecks:
    """Raises `Glitch` for a suspect frame. A change that persists on a retake is accepted."""

    def __init__(self) -> None:
        self._seen: OrderedDict[int, Position] = OrderedDict()
        self._level: float | None = None
        self._clipped, self._least_clipped = 0.0, 1.0
        self._doubts = 0
        self._last: Position | None = None
        self._noisy = False
        """Whether one place has been seen to give two different frames."""

    def check(self, frame: Frame, white_level: int) -> None:
        sample = sample_of(frame.pixels)
        level = float(np.quantile(sample, 0.9)) / white_level
        clipped = float(np.mean(sample >= white_level))
        self._check_light(sample, level, clipped)
        repeated = self._is_repeated(frame)
        jumped = clipped > self._clipped + 0.5 or not 0.7 < level / (self._level or level) < 1.4
        if (repeated or jumped) and self._doubts < (3 if repeated else 1):
            self._doubts += 1
            raise Glitch("gave a frame unlike the last" if jumped else "repeated a frame")
        self._level, self._clipped, self._doubts = level, clipped, 0
        self._least_clipped = min(self._least_clipped, clipped)

    def remember(self, frame: Frame) -> Position:
        """Record the frame's fingerprint. Returns the position at which it was first seen."""
        fingerprint = hash(sample_of(frame.pixels).tobytes())
        there = self._seen.setdefault(fingerprint, (frame.x_um, frame.y_um, frame.z_um))
        if len(self._seen) > REMEMBERED_FRAMES:
            self._seen.popitem(last=False)
        return there

    def distrust(self, frame: Frame) -> None:
        """Record the frame at no position, so that a repeat of it counts as stale."""
        self.remember(replace(frame, x_um=math.inf, y_um=math.inf, z_um=math.inf))

    def _check_light(self, sample: Pixels, level: float, clipped: float) -> None:
        dim = level < BLACK_SHARE or (self._level is not None and level < self._level / 5)
        if level < BLACK_SHARE / 8 or (dim and not _has_picture(sample)):
            raise Glitch(
                "gives black frames", "Check the lamp, the shutter, the light path and the exposure"
            )
        if clipped > 0.99 or (clipped > 0.8 and self._least_clipped < 0.1):
            raise Glitch("gives saturated frames", "Dim the lamp or shorten the exposure")

    def _is_repeated(self, frame: Frame) -> bool:
        """Whether the very same pixels came from elsewhere. Noise makes that impossible."""
        known = set(self._seen)
        here, there = (frame.x_um, frame.y_um, frame.z_um), self.remember(frame)
        self._noisy |= here == self._last and known != set(self._seen)
        self._last = here
        repeated = math.dist(here, there) > 0.2 and has_grain(frame.pixels)
        moved_sideways = math.dist(here[:2], there[:2]) > 2.0
        if repeated and (self._noisy or moved_sideways):
            raise Glitch("repeats an old frame", "Switch it off and on")
        return repeated


def sample_of(pixels: Pixels) -> Pixels:
    step = max(1, min(pixels.shape[:2]) // 48)
    return np.ascontiguousarray(pixels[::step, ::step])


def _has_picture(sample: Pixels) -> bool:
    blocks = cv2.resize(sample.astype(np.float32), (12, 12), interpolation=cv2.INTER_AREA)
    return bool(np.ptp(blocks, axis=(0, 1)).max() > 0.6 * blocks.mean())


def has_grain(pixels: Pixels) -> bool:
    """A camera with no noise shows the same bare glass everywhere."""
    rows = pixels[:: max(1, len(pixels) // 16)]
    return bool(np.mean(rows[:, 1:] != rows[:, :-1]) > 0.1)
