"""Tell a picture of the slide from a black, saturated or stale frame."""

import math
from collections import OrderedDict

import cv2
import numpy as np

from smearscan.drivers.faults import Glitch
from smearscan.drivers.frame import Frame, Pixels

BLACK_SHARE = 0.04
"""Of the white level. Dark offsets lie below it."""
REMEMBERED_FRAMES = 32


class FrameChecks:
    """A suspect frame is taken again. What could be the slide's own look is then believed."""

    def __init__(self) -> None:
        self._seen: OrderedDict[int, tuple[float, float, float]] = OrderedDict()
        self._level: float | None = None
        self._clipped = 0.0
        self._doubted = False

    def check(self, frame: Frame, white_level: int) -> None:
        step = max(1, min(frame.pixels.shape[:2]) // 48)
        sample = np.ascontiguousarray(frame.pixels[::step, ::step])
        level = float(np.quantile(sample, 0.9)) / white_level
        clipped = float(np.mean(sample >= white_level))
        self._check_light(sample, level, clipped, white_level)
        repeated = self._check_fresh(frame, hash(sample.tobytes()))
        jumped = self._level is not None and (
            not 0.7 < level / self._level < 1.4 or clipped > self._clipped + 0.5
        )
        if (repeated or jumped) and not self._doubted:
            self._doubted = True
            raise Glitch("gave a frame unlike the last" if jumped else "repeated a frame")
        self._level, self._clipped, self._doubted = max(level, 1e-3), clipped, False

    def _check_light(self, sample: Pixels, level: float, clipped: float, white_level: int) -> None:
        dim = level < BLACK_SHARE or (self._level is not None and level < self._level / 5)
        if level < BLACK_SHARE / 8 or (dim and not _has_picture(sample)):
            raise Glitch(
                "gives black frames", "Check the lamp, the shutter, the light path and the exposure"
            )
        if clipped > 0.99 or (clipped > 0.8 and self._level is not None and self._clipped < 0.1):
            raise Glitch("gives saturated frames", "Dim the lamp or shorten the exposure")

    def _check_fresh(self, frame: Frame, fingerprint: int) -> bool:
        """Whether the very same pixels came from elsewhere. Noise makes that impossible."""
        here = (frame.x_um, frame.y_um, frame.z_um)
        there = self._seen.setdefault(fingerprint, here)
        if len(self._seen) > REMEMBERED_FRAMES:
            self._seen.popitem(last=False)
        if math.dist(here[:2], there[:2]) > 2.0 and _has_grain(frame.pixels):
            raise Glitch("repeats an old frame", "Switch it off and on")
        return math.dist(here, there) > 0.2


def _has_picture(sample: Pixels) -> bool:
    blocks = cv2.resize(sample.astype(np.float32), (12, 12), interpolation=cv2.INTER_AREA)
    return bool(np.ptp(blocks, axis=(0, 1)).max() > 0.6 * blocks.mean())


def _has_grain(pixels: Pixels) -> bool:
    """A camera with no noise shows the same bare glass everywhere."""
    rows = pixels[:: max(1, len(pixels) // 16)]
    return bool(np.mean(rows[:, 1:] != rows[:, :-1]) > 0.1)
