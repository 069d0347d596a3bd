"""Pixel size, rotation, mirroring and the stage's backlash, from stage moves.

A stage lands only within about a micrometre, which across one field is half a degree. So the
picture is followed along the sides of a square many fields wide, over which it averages out.
Each side is travelled one way, so backlash has no part in it, and is measured afterwards.
"""

import math

import numpy as np
from numpy.typing import NDArray

from smearscan.configs.calibration import Calibration
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import pixel_size_um
from smearscan.drivers.calibrate.measured import Measured, focus_here
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.mosaic.examination import SCALE_TOLERANCE
from smearscan.drivers.mosaic.probe import Prober
from smearscan.drivers.mosaic.stage_model import StageModel
from smearscan.drivers.registration import shift_between

STEP_SHARE = 0.35
STEPS_A_SIDE = 24
LEAST_CONFIDENCE = 0.6
WORST_ERROR = 0.002
"""The largest standard error of the scale that is accepted."""
BACKLASH_PROBES = 6
FAR_FROM_CONFIGURED = (
    "Warning: so large a difference also comes of a stage that does not travel what it reports. "
    "Check the pixel size with a stage micrometer before you scan."
)
UNFOLLOWED = (
    "The picture could not be followed while the stage moved. Choose an area with more cells, and "
    "check that the objective is the configured one, the stage moves and the slide is held fast."
)

Points = NDArray[np.float64]
Run = tuple[Points, Points]
"""Unbroken steps in one direction: the places in stage µm, and in pixels from the first."""


def measure_geometry(microscope: Microscope, _: Calibration) -> Measured:
    tracker = FocusTracker(microscope)
    start = focus_here(microscope, tracker)
    step_px = STEP_SHARE * min(microscope.shape)
    step_um = step_px * microscope.configured_pixel_um
    corner = np.array([start.x_um, start.y_um]) - step_um * STEPS_A_SIDE / 2
    microscope.move_to(*microscope.limits.nearest_xy(*corner.tolist()))
    runs: list[Run] = []
    for heading in np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]):
        # The corner itself is left out, so that every place is reached from the same side.
        places = corner + np.outer(np.arange(1, STEPS_A_SIDE + 1), heading) * step_um
        runs += _follow(microscope, tracker, places, step_px)
        corner = places[-1]
    here = microscope.limits.nearest_xy(start.x_um, start.y_um)
    try:
        matrix = _fit(runs)
        x_um, y_um = _backlash_um(microscope, tracker.capture(*here), matrix)
    finally:
        microscope.move_to(*here, start.z_um)
    (a, b), (c, d) = matrix.tolist()
    pixel_um = pixel_size_um(((a, b), (c, d)))
    mirrored = a * d < b * c
    angle = math.degrees(math.atan2(-b - c, d - a) if mirrored else math.atan2(c - b, a + d))
    summary = (
        f"{pixel_um:.5f} µm a pixel ({microscope.configured_pixel_um:g} is configured), "
        f"turned {angle:.2f}°, {'mirrored' if mirrored else 'not mirrored'}. "
        f"The stage's backlash is {x_um:.1f} µm along x and {y_um:.1f} µm along y."
    )
    if abs(pixel_um / microscope.configured_pixel_um - 1) > SCALE_TOLERANCE:
        summary += f" {FAR_FROM_CONFIGURED}"
    return Measured({"pixel_to_um": ((a, b), (c, d)), "stage_backlash_um": (x_um, y_um)}, summary)


def _backlash_um(microscope: Microscope, centre: Frame, matrix: Points) -> list[float]:
    """For each axis, what the picture lacks of the moves that reverse it."""
    prober = Prober(microscope, StageModel(microscope))
    probes = [prober.probe(centre)]
    probes += [prober.again(probes[0]) for _ in range(BACKLASH_PROBES - 1)]
    if not (equations := [step.equations() for probe in probes for step in prober.agreeing(probe)]):
        raise UserError(UNFOLLOWED)
    factors, moved_um = (np.concatenate(part) for part in zip(*equations, strict=True))
    lacking_um = moved_um - factors[:, :4] @ matrix.ravel()
    return list(np.maximum(np.linalg.lstsq(factors[:, 4:], lacking_um)[0], 0).tolist())


def _follow(
    microscope: Microscope, tracker: FocusTracker, places: Points, step_px: float
) -> list[Run]:
    """A step that cannot be matched, or that is unlike the others, ends a run."""
    stops, shifts, last = [], [], None
    for x_um, y_um in places.tolist():
        if microscope.limits.reaches(x_um, y_um):
            frame = tracker.capture(x_um, y_um)
            if last is not None:
                dx, dy, confidence = shift_between(last.pixels, frame.pixels, step_px / 4)
                shifts.append((-dx, -dy) if confidence >= LEAST_CONFIDENCE else (np.nan, np.nan))
            stops.append((frame.x_um, frame.y_um))
            last = frame
    steps = np.array(shifts).reshape(-1, 2)
    if np.isnan(steps).all():
        return []
    sound = np.linalg.norm(steps - np.nanmedian(steps, axis=0), axis=1) < 0.1 * step_px
    pixels = np.cumsum(np.vstack([(0, 0), np.nan_to_num(steps)]), axis=0)
    breaks = np.flatnonzero(~sound) + 1
    return list(zip(np.split(np.array(stops), breaks), np.split(pixels, breaks), strict=True))


def _fit(runs: list[Run]) -> Points:
    runs = [run for run in runs if len(run[0]) > 1]
    if len(runs) > 1:
        um, px = (
            np.vstack([run[part] - run[part].mean(axis=0) for run in runs]) for part in (0, 1)
        )
        um_to_px, _, rank, strengths = np.linalg.lstsq(um, px)
        if rank == 2 and strengths[1] > 100:
            matrix = np.linalg.inv(um_to_px).T
            if (error := float(np.std(px @ matrix.T - um) / strengths[1])) < WORST_ERROR:
                return _squared(matrix, error)
    raise UserError(UNFOLLOWED)


def _squared(matrix: Points, error: float) -> Points:
    """Unless the stage is measurably skewed, both axes measure one angle and one scale."""
    left, scales, right = np.linalg.svd(matrix)
    skewed = scales[0] / scales[1] - 1 > 5 * error
    return np.asarray(matrix if skewed else scales.mean() * left @ right)
