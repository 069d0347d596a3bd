"""Pixel size, rotation and mirroring, from stage moves.

A stage lands only within about a micrometre, which across one field is half a degree. So the
picture is followed along the sides of a square many fields wide, over which it averages out.
"""

import math

import numpy as np
from numpy.typing import NDArray

from smearscan.configs.calibration import Calibration
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import pixel_size_um
from smearscan.drivers.calibrate.measured import Measured, focus_here
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.registration import shift_between

STEP_SHARE = 0.35
STEPS_A_SIDE = 24
LEAST_CONFIDENCE = 0.6
WORST_ERROR = 0.002
"""The largest standard error of the scale that is accepted."""

Points = NDArray[np.float64]
Run = tuple[Points, Points]
"""Unbroken steps in one direction: the places in stage µm, and in pixels from the first."""


def measure_geometry(microscope: Microscope, _: Calibration) -> Measured:
    tracker = FocusTracker(microscope)
    start = focus_here(microscope, tracker)
    step_px = STEP_SHARE * min(microscope.shape)
    step_um = step_px * microscope.configured_pixel_um
    corner = np.array([start.x_um, start.y_um]) - step_um * STEPS_A_SIDE / 2
    runs: list[Run] = []
    for heading in np.array([(1, 0), (0, 1), (-1, 0), (0, -1)]):
        # The corner itself is left out, so that every place is reached from the same side.
        places = corner + np.outer(np.arange(1, STEPS_A_SIDE + 1), heading) * step_um
        runs += _follow(microscope, tracker, places, step_px)
        corner = places[-1]
    microscope.move_to(*microscope.limits.nearest_xy(start.x_um, start.y_um), start.z_um)
    (a, b), (c, d) = _fit(runs).tolist()
    pixel_um = pixel_size_um(((a, b), (c, d)))
    mirrored = a * d < b * c
    angle = math.degrees(math.atan2(-b - c, d - a) if mirrored else math.atan2(c - b, a + d))
    summary = (
        f"{pixel_um:.5f} µm a pixel ({microscope.configured_pixel_um:g} is configured), "
        f"turned {angle:.2f}°, {'mirrored' if mirrored else 'not mirrored'}."
    )
    return Measured({"pixel_to_um": ((a, b), (c, d))}, summary)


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
    raise UserError(
        "The picture could not be followed while the stage moved. Choose an area with more "
        "cells, and check that the objective is the configured one and the slide is held fast."
    )


def _squared(matrix: Points, error: float) -> Points:
    """Unless the stage is measurably skewed, both axes measure one angle and one scale."""
    left, scales, right = np.linalg.svd(matrix)
    skewed = scales[0] / scales[1] - 1 > 5 * error
    return np.asarray(matrix if skewed else scales.mean() * left @ right)
