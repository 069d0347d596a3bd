"""Small, safe moves that end where they began."""

import math

from smearscan.drivers.doctor.diagnosis import Diagnosis
from smearscan.drivers.faults import HardwareFault
from smearscan.drivers.frame import Pixels
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.registration import shift_between

XY_STEP_UM = 40.0
Z_STEP_UM = 3.0


def check_limits(microscope: Microscope, title: str) -> Diagnosis:
    instrument = microscope.instrument
    x_um, y_um, z_um = microscope.position()
    here = f"the axes stand at x = {x_um:.0f}, y = {y_um:.0f}, z = {z_um:.1f} µm"
    unset = [key for key in ("travel", "z_min_um", "z_max_um") if getattr(instrument, key) is None]
    if not microscope.limits.reaches(x_um, y_um):
        remedy = f"Move the stage inside it, or correct travel in {instrument.file}."
        return Diagnosis("failed", title, f"{here}, outside the travel.", remedy)
    if unset:
        return Diagnosis(
            "warning",
            title,
            f"{here}. Not set: {', '.join(unset)}.",
            "Run `smearscan instruments copy` and enter them in the copy.",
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
    z_um, nearest = microscope.position()[2], microscope.limits.nearest_z
    away_um = nearest(z_um - microscope.stage.towards_slide * Z_STEP_UM)
    microscope.move_to(z_um=away_um, take_up=False)
    microscope.move_to(z_um=nearest(z_um), take_up=False)
    return Diagnosis("ok", title, f"moves to z = {away_um:.1f} µm and back.")
