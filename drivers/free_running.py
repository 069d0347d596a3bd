"""Frames from a camera that runs freely, and may hand out the same one again."""

import time

import numpy as np

from smearscan.drivers.frame import Frame, Pixels
from smearscan.drivers.microscope import Microscope

PATIENCE_S = 0.5
"""A camera with no noise, or a black or saturated picture, never changes."""


def frame_after(microscope: Microscope, last: Pixels | None) -> Frame:
    """The next frame that is not a copy of `last`. It may be black or saturated."""
    deadline = time.monotonic() + PATIENCE_S
    while True:
        frame = microscope.snap(checked=False)
        repeated = last is not None and np.array_equal(frame.pixels[::17, ::17], last[::17, ::17])
        if not repeated or time.monotonic() > deadline:
            return frame
        time.sleep(PATIENCE_S / 20)


def green(image: Pixels) -> Pixels:
    return image[..., 1] if image.ndim == 3 else image
