"""What the calibration steps share."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.configs.errors import UserError
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.frame import Frame, Pixels
from smearscan.drivers.microscope import Microscope

Counts = NDArray[np.float32]
REDUCED_PX = 680


@dataclass(frozen=True)
class Measured:
    changes: dict[str, Any]
    """New values for fields of the `Calibration`."""
    summary: str


def reduced(pixels: Pixels) -> Counts:
    factor = max(1, round(pixels.shape[1] / REDUCED_PX))
    size = pixels.shape[1] // factor, pixels.shape[0] // factor
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).astype(np.float32)


def glass_level(pixels: Pixels, share: float = 0.9) -> Counts:
    """The brightness of bare glass in each channel, in counts."""
    sample = reduced(pixels)[::3, ::3]
    return np.atleast_1d(np.quantile(sample, share, axis=(0, 1))).astype(np.float32)


def fresh_frame(microscope: Microscope) -> Pixels:
    """A frame from after whatever was just done to the light or the camera."""
    microscope.note_change()
    return microscope.snap(checked=False).pixels


def focus_here(microscope: Microscope, tracker: FocusTracker | None = None) -> Frame:
    here = microscope.limits.nearest_xy(*microscope.position()[:2])
    frame = (tracker or FocusTracker(microscope)).capture(*here)
    if frame.focus == "empty":
        raise UserError("Nothing comes into focus here. Move to cells, focus by hand and repeat.")
    microscope.move_to(z_um=microscope.limits.nearest_z(frame.z_um))
    return frame
