"""Small, safe moves that end where they began."""

import math
from itertools import pairwise

from smearscan.drivers.axis import HOME
from smearscan.drivers.doctor.diagnosis import Diagnosis, Status
from smearscan.drivers.faults import HardwareFault
from smearscan.drivers.frame import Pixels
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.registration import shift_between

XY_STEP_UM = 40.0
Z_STEPS_UM = (1.6, 2.3, 3.0)
"""Away from the slide. The first takes up backlash, and each of the others must show."""


def check_limits(microscope: Microscope, title: str) -> Diagnosis:
    instrument = microscope.instrument
    x_um, y_um, z_um = microscope.position()
    here = f"the axes stand at x = {x_um:.0f}, y = {y_um:.0f}, z = {z_um:.1f} µm"
    unset = [key for key in ("travel", "z_min_um", "z_max_um") if getattr(instrument, key) is None]
    if not microscope.limits.reaches(x_um, y_um):
        remedy = f"Move the stage inside it, or correct travel in {instrument.file}."
        if x_um == y_um == 0:
            remedy = f"A stage that must be homed reports 0, 0. {HOME}. Otherwise: {remedy}"
        return Diagnosis("failed", title, f"{here}, outside the travel.", remedy)
    if unset:
        return Diagnosis(
            "warning",
            title,
            f"{here}. Not set: {', '.join(unset)}.",
            "Enter them in the window under Set up, Limits, or in your own instrument file.",
        )
    return Diagnosis("ok", title, f"{here}.")


def check_stage(microscope: Microscope, title: str) -> Diagnosis:
    x_um, y_um, _ = microscope.position()
    if not microscope.limits.reaches(x_um, y_um):
        return Diagnosis("skipped", title, "the stage is outside its travel.")
    step_um = min(XY_STEP_UM, 0.25 * min(microscope.field_um))
    start, seen_um = _picture(microscope), []
    for dx, dy in ((step_um, 0), (0, step_um)):
        way = 1 if microscope.limits.reaches(x_um + dx, y_um + dy) else -1
        microscope.move_to(x_um + way * dx, y_um + way * dy)
        moved = None if start is None else _picture(microscope)
        microscope.move_to(x_um, y_um)
        if start is not None and moved is not None:
            *shift, confidence = shift_between(start, moved)
            seen_um += [math.hypot(*shift) * microscope.pixel_um] if confidence > 0.8 else []
    detail = f"moves {step_um:.0f} µm along x and y, and back."
    if wrong := [um for um in seen_um if abs(um - step_um) > 0.15 * step_um + 2]:
        return Diagnosis(
            "warning",
            title,
            f"reports {step_um:.0f} µm, but the picture moves by {wrong[0]:.0f} µm.",
            "With cells in focus, check the objective, the pixel size and the slide's clip.",
        )
    return Diagnosis("ok", title, detail)


def _picture(microscope: Microscope) -> Pixels | None:
    """The stage is still tried when the camera fails, which has a check of its own."""
    try:
        return microscope.snap().pixels
    except HardwareFault:
        return None


def check_focus_drive(microscope: Microscope, title: str) -> Diagnosis:
    stage, nearest = microscope.stage, microscope.limits.nearest_z
    z_um, late_before = microscope.position()[2], stage.focus.late_readings
    targets_um = sorted(
        {nearest(z_um - stage.towards_slide * step_um) for step_um in Z_STEPS_UM},
        key=lambda target_um: abs(target_um - z_um),
    )
    reached_um = [microscope.move_to(z_um=each, take_up=False)[2] for each in targets_um]
    microscope.move_to(z_um=nearest(z_um), take_up=False)
    if len(set(reached_um)) < len(targets_um):
        heights_um = sorted({z_um, *reached_um})
        step_um = min((high - low for low, high in pairwise(heights_um)), default=Z_STEPS_UM[-1])
        status: Status = "failed" if step_um / 2 > stage.focus.tolerance_um else "warning"
        detail = f"{stage.focus.label} moves in steps of {step_um:.3g} µm."
        return Diagnosis(status, title, detail, stage.focus.step_remedy(step_um))
    if stage.focus.late_readings - late_before > 1:
        return Diagnosis(
            "warning",
            title,
            f"{stage.focus.label} updates its reading late. Moves wait for it, so scans are slow.",
            "If its adapter or controller has a polling interval, shorten that.",
        )
    return Diagnosis("ok", title, f"moves to z = {targets_um[-1]:.1f} µm and back.")
