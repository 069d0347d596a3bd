"""The backlash of the focus drive, and the time that the stage needs to come to rest."""

import math

import numpy as np

from smearscan.configs.calibration import Calibration
from smearscan.configs.errors import UserError
from smearscan.drivers.calibrate.measured import Measured, focus_here, fresh_frame
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.registration import shift_between
from smearscan.drivers.sharpness import sharpness

MOST_BACKLASH_UM = 6.0
RUN_UP_UM = 8.0
PAUSES_S = (0.0, 0.01, 0.02, 0.04, 0.06, 0.09, 0.14, 0.2, 0.3, 0.5, 0.8, 1.2)
STILL_UM = 0.15
LEAST_CONFIDENCE = 0.8


def measure_backlash(microscope: Microscope, _: Calibration) -> Measured:
    """The backlash, as the difference between the best focus of an up and a down sweep."""
    start = focus_here(microscope)
    rough = {way: _peak_um(microscope, start.z_um, way, MOST_BACKLASH_UM + 2, 1) for way in (1, -1)}
    # Up, down, down, up: a steady drift cancels.
    gaps = [way * _peak_um(microscope, rough[way], way, 2, 0.2) for way in (1, -1, -1, 1)]
    microscope.move_to(z_um=start.z_um)
    backlash_um = max(0.0, sum(gaps) / 2)
    return Measured({"backlash_um": backlash_um}, f"{backlash_um:.2f} µm.")


def _peak_um(
    microscope: Microscope, around_um: float, way: int, reach_um: float, step_um: float
) -> float:
    """The centre of the top of the focus curve, in a sweep that never turns back."""
    nearest = microscope.limits.nearest_z
    microscope.move_to(z_um=nearest(around_um - way * (reach_um + RUN_UP_UM)), take_up=False)
    heights, scores = [], []
    for offset_um in np.arange(-reach_um, reach_um + step_um / 2, step_um).tolist():
        microscope.move_to(z_um=nearest(around_um + way * offset_um), take_up=False)
        frame = microscope.snap()
        heights.append(frame.z_um)
        scores.append(sharpness(frame.pixels, microscope.pixel_um))
    top, ends = max(scores), max(scores[0], scores[-1])
    if top < 1.03 * ends:
        raise UserError(
            "The focus has no clear best place. Choose a thin area with many cells, well inside "
            "the focus limits. A drive that slips needs tightening."
        )
    weights = np.maximum(np.array(scores) - max(ends, 0.75 * top), 0)
    return float(np.average(heights, weights=weights))


def measure_settling(microscope: Microscope, _: Calibration) -> Measured:
    """The shortest pause after which the first frame equals a later one, as does the next pause."""
    start, stage = focus_here(microscope), microscope.stage
    here = microscope.limits.nearest_xy(start.x_um, start.y_um)
    if shift_between(fresh_frame(microscope), fresh_frame(microscope))[2] < LEAST_CONFIDENCE:
        raise UserError("Too little is in view to see motion. Focus on many cells, and repeat.")
    kept_s, shortest_s = stage.settling_s, None
    try:
        for pause_s in PAUSES_S:
            stage.settling_s = pause_s
            if not all(_at_rest(microscope, here, way) for way in ((1, 0), (0, 1), (-1, 0))):
                shortest_s = None
            elif shortest_s is None:
                shortest_s = pause_s
            else:
                return Measured({"settling_s": shortest_s}, f"{1000 * shortest_s:.0f} ms.")
    finally:
        stage.settling_s = kept_s
    raise UserError(
        f"The picture still moves {PAUSES_S[-1]:g} s after the stage stops. "
        "Check the table for vibration and that the slide is held fast."
    )


def _at_rest(microscope: Microscope, here: tuple[float, float], way: tuple[int, int]) -> bool:
    away = np.add(here, np.multiply(way, microscope.field_um)).tolist()
    microscope.move_to(*microscope.limits.nearest_xy(*away))
    microscope.move_to(*here)
    first, later = microscope.snap().pixels, fresh_frame(microscope)
    dx, dy, confidence = shift_between(first, later)
    smeared = sharpness(first, microscope.pixel_um) < 0.95 * sharpness(later, microscope.pixel_um)
    moved_um = math.hypot(dx, dy) * microscope.pixel_um
    return confidence >= LEAST_CONFIDENCE and moved_um < STILL_UM and not smeared
