"""Frame-to-frame tracking of a slide that is moved by hand, and the choice of frames to keep."""

import math
import statistics
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from smearscan.drivers.frame import Frame, Pixels
from smearscan.drivers.manual.field_map import FieldMap, Place
from smearscan.drivers.manual.keypoints import Point
from smearscan.drivers.manual.preview import PreviewFrame, halved
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.registration import shift_between

SHARP = 0.78
"""The least reading of the focus meter at which a field is captured."""
SOFTEST_UM = (0.36, 0.7)
"""With the sampling, the widest edge that can pass for sharp: at first, and once several spots
have shown that these optics give no better."""
SEVERAL_SPOTS = 5
STILL_UM = 0.6
STEADY_BLUR = 0.08
NEW_SPOT_UM = 10.0
LEAST_CONFIDENCE = 0.7

DARK = "The picture is too dark. Turn the lamp up."
SATURATED = "The picture is saturated. Turn the lamp down."
EMPTY = "Nothing is in view. Focus, or move to cells."
MOVING = "Stop on a new field."
LOST = "The track is lost. Move more slowly, and stop on cells."
BLURRED = "Focus."
CAPTURED = "Captured. Move on by about one field."
COUNTED = "This part is counted already. Move on."
UNKNOWN = "This may be another slide. Go back to a part that was counted."


@dataclass(frozen=True)
class TrackedFrame:
    frame: Frame
    """Its place is valid, on `sheet`, only if it is to be captured."""
    sharpness: float
    """From 0 to 1, against the best that this slide usually gives."""
    advice: str
    capture: bool = False
    sheet: str = ""


class ManualTracker:
    def __init__(self, microscope: Microscope) -> None:
        self._microscope, self._field_map = microscope, FieldMap()
        self._preview: PreviewFrame | None = None
        self._place: Place | None = None
        self._blur_um = math.inf
        self._best_blurs_um: deque[float] = deque(maxlen=30)
        """The least blur at each of the last spots where the slide stood still."""
        self._since_spot_um = math.inf
        self._spot_advice = ""

    def remember(self, pixels: Pixels, x_um: float, y_um: float, sheet: str) -> None:
        """Add a field that was captured before, with the place and the sheet that it was given.

        Nothing is captured until one of these is seen again, as new ground may be another slide's.
        """
        microscope, calibration = self._microscope, self._microscope.calibration
        preview = PreviewFrame.of(
            pixels, microscope.pixel_um, calibration.blank if calibration else None
        )
        corner_px = np.linalg.solve(microscope.pixel_to_um, (x_um, y_um))
        self._field_map.add(
            preview, Place(int(sheet), corner_px * microscope.pixel_um / preview.pitch_um)
        )
        self._field_map.awaits_slide = True

    def step(self) -> TrackedFrame:
        """Take one frame."""
        microscope, calibration = self._microscope, self._microscope.calibration
        frame = microscope.snap(checked=False)
        blank = calibration.blank if calibration else None
        preview = PreviewFrame.of(frame.pixels, microscope.pixel_um, blank)
        if problem := self._image_problem(preview):
            self._preview = self._place = None
            return TrackedFrame(frame, 0.0, problem)
        following = self._preview is not None
        moved_um = self._follow(preview)
        before_um, self._blur_um = self._blur_um, preview.blur_um()
        sharpness = self._meter(preview, still=moved_um < STILL_UM)
        if moved_um >= STILL_UM:
            return TrackedFrame(
                frame, sharpness, LOST if following and math.isinf(moved_um) else MOVING
            )
        if self._spot_advice:
            return TrackedFrame(frame, sharpness, self._spot_advice)
        if sharpness < SHARP or not math.isclose(before_um, self._blur_um, rel_tol=STEADY_BLUR):
            return TrackedFrame(frame, sharpness, BLURRED)
        self._place, taken = self._field_map.register(preview, self._place)
        refusal = UNKNOWN if self._field_map.awaits_slide else COUNTED
        self._spot_advice = CAPTURED if taken else refusal
        if self._place is None or not taken:
            return TrackedFrame(frame, sharpness, refusal)
        corner_px = self._place.corner_px * preview.pitch_um / microscope.pixel_um
        x_um, y_um = (np.array(microscope.pixel_to_um) @ corner_px).tolist()
        placed = replace(frame, x_um=x_um, y_um=y_um, focus="sharp")
        return TrackedFrame(placed, sharpness, CAPTURED, True, str(self._place.sheet))

    def _image_problem(self, preview: PreviewFrame) -> str:
        white = self._microscope.white_level
        if np.mean(preview.fine[::8, ::8] >= white) > 0.05:
            return SATURATED
        if preview.glass < 0.15 * white:
            return DARK
        return EMPTY if preview.empty else ""

    def _follow(self, preview: PreviewFrame) -> float:
        """Carry the place on to this frame. Returns the distance in µm, infinite if unknown."""
        last, self._preview = self._preview, preview
        step_px = None if last is None else _step_px(last, preview)
        if step_px is None:
            self._place, self._since_spot_um = None, math.inf
            return math.inf
        if self._place:
            self._place = Place(self._place.sheet, self._place.corner_px + step_px)
        moved_um = math.hypot(*step_px) * preview.pitch_um
        self._since_spot_um += moved_um
        return moved_um

    def _meter(self, preview: PreviewFrame, still: bool) -> float:
        blurs_um = self._best_blurs_um
        if still:
            if self._since_spot_um > NEW_SPOT_UM:
                self._since_spot_um, self._spot_advice = 0.0, ""
                blurs_um.append(math.inf)
            blurs_um[-1] = min(blurs_um[-1], self._blur_um)
        softest_um = SHARP * math.hypot(
            SOFTEST_UM[len(blurs_um) >= SEVERAL_SPOTS], preview.pitch_um / 2
        )
        usual_um = min(statistics.median_low(blurs_um or [math.inf]), softest_um)
        return min(usual_um / self._blur_um, 1.0)


def _step_px(last: PreviewFrame, new: PreviewFrame) -> Point | None:
    before, after = (255 * (1 - halved(each.absorbed)) for each in (last, new))
    dx, dy, confidence = shift_between(before, after)
    return -2 * np.array([dx, dy]) if confidence >= LEAST_CONFIDENCE else None
