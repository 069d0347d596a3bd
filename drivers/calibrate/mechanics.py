"""The backlash of the focus drive, and the time that the stage needs to come to rest."""

import math

import numpy as np

from smearscan.configs.calibration import Calibration
from smearscan.configs.errors import UserError
from smearscan.drivers.calibrate.measured import Measured, focus_here, fresh_frame
from smearscan.drivers.frame import Frame, Position
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.registration import shift_between
from smearscan.drivers.sharpness import sharpness

MOST_BACKLASH_UM = 6.0
RUN_UP_UM = 8.0
PAUSES_S = (0.0, 0.01, 0.02, 0.04, 0.06, 0.09, 0.14, 0.2, 0.3, 0.5, 0.8, 1.2)
STILL_UM = 0.15
DEFOCUS_UM = 10.0
LATER_FRAMES = 3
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
    """The shortest pause after which the first frame equals a later one, as does the next pause.

    The camera's own lag is waited out in frames, here as in a scan, and is no part of the pause.
    """
    start, stage, lag = focus_here(microscope), microscope.stage, microscope.lag
    if shift_between(fresh_frame(microscope), fresh_frame(microscope))[2] < LEAST_CONFIDENCE:
        raise UserError("Too little is in view to see motion. Focus on many cells, and repeat.")
    (width_um, height_um), away_um = microscope.field_um, -stage.towards_slide * DEFOCUS_UM
    trips_um = (width_um, 0, 0), (0, 0, away_um), (0, height_um, 0), (-width_um, 0, away_um)
    kept, lag.always_confirm = (stage.settling_s, lag.always_confirm), False
    shortest_s, elsewhere = None, lag.moves_elsewhere
    try:
        for pause_s in PAUSES_S:
            stage.settling_s = pause_s
            if not all(_at_rest(microscope, start, trip_um) for trip_um in trips_um):
                shortest_s = None
            elif shortest_s is None:
                shortest_s = pause_s
            else:
                summary = f"{1000 * shortest_s:.0f} ms."
                if lag.camera_frames:
                    summary += (
                        f" Scans also wait for the camera, {lag.camera_frames} frames behind."
                    )
                late = lag.moves_elsewhere > elsewhere
                pause = {"settling_s": shortest_s, "settling_after_delay": False}
                return Measured(pause | {"late_stage": late}, summary)
    finally:
        stage.settling_s, lag.always_confirm = kept
        lag.confirming = True
    raise UserError(
        f"The picture still moves {PAUSES_S[-1]:g} s after the stage stops. "
        "Check the table for vibration and that the slide is held fast."
    )


def _at_rest(microscope: Microscope, start: Frame, trip_um: Position) -> bool:
    """Go away until the camera shows it, so that no old frame can pass for the return."""
    limits, lag = microscope.limits, microscope.lag
    home_um = start.x_um, start.y_um, start.z_um
    for share in (1, 0):
        x_um, y_um, z_um = np.multiply(share, trip_um) + home_um
        lag.confirming = bool(share)
        microscope.move_to(*limits.nearest_xy(x_um, y_um), limits.nearest_z(z_um))
        first = microscope.snap().pixels
    later = [microscope.snap().pixels for _ in range(LATER_FRAMES)][-1]
    dx, dy, confidence = shift_between(first, later)
    early, late, best = (sharpness(p, microscope.pixel_um) for p in (first, later, start.pixels))
    arrived = shift_between(start.pixels, later)[2] >= LEAST_CONFIDENCE and late > 0.7 * best
    still = confidence >= LEAST_CONFIDENCE and math.hypot(dx, dy) * microscope.pixel_um < STILL_UM
    return arrived and still and early >= 0.95 * late
