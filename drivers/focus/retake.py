"""Focus on one object, whatever lies around it."""

import math
from dataclasses import replace

import numpy as np

from smearscan.drivers.focus.defocus import Cues
from smearscan.drivers.focus.search import search
from smearscan.drivers.focus.spectra import Floats
from smearscan.drivers.focus.stack import Stack, green_of
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope


def focus_object(
    microscope: Microscope,
    cues: Cues,
    first: Frame,
    spot_px: Floats,
    radius_um: float,
    surface_um: float,
) -> Frame:
    """`first` was taken at the surface, or at a guess of the object's height on one side of it.

    Only a window that holds the whole object measures a large blur. Sharp neighbours reach into
    that window and pull towards the surface, so the object's inside has the last word.
    """

    def stack_of(frame: Frame, reach_um: float) -> tuple[Stack, float]:
        stack = Stack(spot_px[None], np.zeros(1), microscope.pixel_um, reach_um)
        stack.add(frame)
        return stack, float(cues.lens.seems_off_um(green_of(stack.looks[0]).softness_um2)[0])

    def focused(stack: Stack, step_um: float) -> Frame:
        outcome = search(microscope, stack, cues, stack.heights_um[0] + step_um, None)
        frame = stack.nearest(outcome.peak.z_um if outcome.peak else stack.heights_um[0])
        return replace(frame, focus="sharp" if outcome.sharp else "blurred")

    onwards, lift_um = microscope.stage.towards_slide, first.z_um - surface_um
    whole_um = 0.75 * radius_um + 4
    whole, seems_um = stack_of(first, whole_um)
    step_um = max(seems_um, 1.5 * cues.telling_step_um)
    if seems_um > min(abs(lift_um), 5):  # No better than at the surface: try the other side.
        step_um = max(step_um, 2 * abs(lift_um))
    frame = focused(whole, math.copysign(step_um, -lift_um if abs(lift_um) > 1 else onwards))
    if frame.focus != "sharp" and abs(lift_um) > 1 and (frame.z_um - surface_um) * lift_um > 0:
        microscope.move_to(z_um=microscope.limits.nearest_z(surface_um - lift_um))
        other = focused(stack_of(microscope.snap(), whole_um)[0], 3.0 * onwards)
        frame = other if other.focus == "sharp" else frame
    inside, seems_um = stack_of(frame, max(radius_um, 3))
    pulled = len(whole.heights_um) == 2 and abs(lift_um) < 1 < abs(frame.z_um - surface_um)
    if frame.focus == "sharp" and not pulled and seems_um < 0.6 * cues.tolerance_um:
        return frame
    step_um = min(max(seems_um, cues.telling_step_um), 2.5)
    closer = focused(inside, math.copysign(step_um, frame.z_um - surface_um))
    return closer if closer.focus == "sharp" else frame
