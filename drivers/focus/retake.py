"""Autofocus on a single object, which may lie off the focus surface."""

import math
from dataclasses import replace

import numpy as np

from smearscan.drivers.focus.defocus import DefocusEstimator
from smearscan.drivers.focus.search import search
from smearscan.drivers.focus.spectra import Floats
from smearscan.drivers.focus.stack import FocusStack, green_of
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope


def focus_object(
    microscope: Microscope,
    estimator: DefocusEstimator,
    first: Frame,
    spot_px: Floats,
    radius_um: float,
    surface_um: float,
) -> Frame:
    """The sharpest frame of the object at `spot_px` (column, row), labelled sharp or blurred.

    `first` was taken at the surface, or at a guess of the object's height. Only a window that
    holds the whole object measures a large blur, but sharp neighbours in it bias the estimate
    towards the surface. So a window inside the object refines it.
    """

    def stack_of(frame: Frame, reach_um: float) -> tuple[FocusStack, float]:
        stack = FocusStack(spot_px[None], np.zeros(1), microscope.pixel_um, reach_um)
        stack.add(frame)
        return stack, float(
            estimator.blur_model.apparent_defocus_um(green_of(stack.spectra[0]).softness_um2)[0]
        )

    def focused(stack: FocusStack, step_um: float) -> Frame:
        outcome = search(microscope, stack, estimator, stack.heights_um[0] + step_um, None)
        frame = stack.nearest(outcome.peak.z_um if outcome.peak else stack.heights_um[0])
        return replace(frame, focus="sharp" if outcome.sharp else "blurred")

    onwards, lift_um = microscope.stage.towards_slide, first.z_um - surface_um
    whole_um = 0.75 * radius_um + 4
    whole, apparent_um = stack_of(first, whole_um)
    step_um = max(apparent_um, 1.5 * estimator.measurable_step_um)
    if apparent_um > min(abs(lift_um), 5):  # No better than at the surface: try the other side.
        step_um = max(step_um, 2 * abs(lift_um))
    frame = focused(whole, math.copysign(step_um, -lift_um if abs(lift_um) > 1 else onwards))
    if frame.focus != "sharp" and abs(lift_um) > 1 and (frame.z_um - surface_um) * lift_um > 0:
        microscope.move_to(z_um=microscope.limits.nearest_z(surface_um - lift_um))
        other = focused(stack_of(microscope.snap(), whole_um)[0], 3.0 * onwards)
        frame = other if other.focus == "sharp" else frame
    inside, apparent_um = stack_of(frame, max(radius_um, 3))
    pulled = len(whole.heights_um) == 2 and abs(lift_um) < 1 < abs(frame.z_um - surface_um)
    if frame.focus == "sharp" and not pulled and apparent_um < 0.6 * estimator.tolerance_um:
        return frame
    step_um = min(max(apparent_um, estimator.measurable_step_um), 2.5)
    closer = focused(inside, math.copysign(step_um, frame.z_um - surface_um))
    return closer if closer.focus == "sharp" else frame
