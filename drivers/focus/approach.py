"""Coarse autofocus on wide patches, for defocus too large to measure on a single cell."""

import numpy as np

from smearscan.drivers.focus.stack import BlurModel, FocusStack, consensus
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope

REACH_UM = 36.0
FIRST_STEP_UM = 5.0
LONGEST_STEP_UM = 20.0
NEAR_UM = 2.5
MOST_FRAMES = 6


def approach(microscope: Microscope, blur_model: BlurModel, first: Frame) -> list[Frame]:
    """Step from `first` to within a few µm of focus. Returns the frames there, nearest first."""
    size_px = np.array(microscope.shape[::-1])
    counts = np.clip(np.rint(size_px * microscope.pixel_um / (1.5 * REACH_UM)), 1, 5).astype(int)
    spots_px = (np.indices(counts).reshape(2, -1).T + 0.5) * size_px / counts
    stack = FocusStack(spots_px, np.zeros(len(spots_px)), microscope.pixel_um, REACH_UM)
    stack.add(first)
    nearest_z = microscope.limits.nearest_z
    step_um = FIRST_STEP_UM * microscope.stage.towards_slide
    if nearest_z(first.z_um + step_um) != first.z_um + step_um:
        step_um = -step_um
    z_um, nearest = first.z_um + step_um, first
    while len(stack.heights_um) < MOST_FRAMES:
        microscope.move_to(z_um=nearest_z(z_um))
        stack.add(microscope.snap())
        if (peak := consensus(stack.fit(blur_model), None)) is None:
            break
        nearest = stack.nearest(peak.z_um)
        step_um = float(np.clip(peak.z_um - nearest.z_um, -LONGEST_STEP_UM, LONGEST_STEP_UM))
        z_um = nearest_z(nearest.z_um + step_um)
        if min(abs(z_um - taken_um) for taken_um in stack.heights_um) < NEAR_UM:
            break
    return stack.around(nearest.z_um, 1.1 * FIRST_STEP_UM)
