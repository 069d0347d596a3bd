"""Whether the picture follows the stage as the pixel size and the calibration say."""

import math

from smearscan.drivers.doctor.diagnosis import Diagnosis
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.mosaic.examination import (
    NOTABLE_BACKLASH_UM,
    NOTABLE_SCALE,
    SCALE_TOLERANCE,
    Measurement,
    Misplaced,
    examine_stage,
    turn_deg,
)
from smearscan.drivers.mosaic.stage_model import SIGNIFICANT, Estimate, StageModel

NOTABLE_TURN_DEG = 1.0
NEARBY_UM = (0, 0), (400, 0), (0, 400), (-400, 0), (0, -400), (800, 800), (-800, -800)
"""Where to look for cells, from where the stage stands."""
CALIBRATE = "Scans cope with this. Run `smearscan calibrate --step geometry`."


class _BareGlass(Exception):
    """No place showed anything, so a stuck stage would look just the same."""


def check_geometry(microscope: Microscope, title: str) -> Diagnosis:
    if not microscope.limits.reaches(*microscope.position()[:2]):
        return Diagnosis("skipped", title, "the stage is outside its travel.")
    try:
        found = _measure(microscope)
    except Misplaced as fault:
        return Diagnosis("failed", title, fault.finding, fault.remedy)
    except _BareGlass:
        detail = "could not be checked, as only bare glass is in view, here and nearby."
        return Diagnosis("failed", title, detail, "Focus on a stained slide's cells, and repeat.")
    if found is None:
        return Diagnosis("skipped", title, "too little is in view, here or nearby. Move to cells.")
    stated_um, configured_um = microscope.pixel_um, microscope.configured_pixel_um
    if abs(stated_um / configured_um - 1) > SCALE_TOLERANCE:
        return Diagnosis(
            "warning",
            title,
            f"the calibration has {stated_um:.3g} µm a pixel, the instrument {configured_um:.3g}.",
            "A stage micrometer tells whether the pixel size or the stage's step size is wrong.",
        )
    if findings := _findings(microscope, found.estimate):
        return Diagnosis("warning", title, f"{', and '.join(findings)}.", CALIBRATE)
    return Diagnosis("ok", title, "the picture follows the stage, at the stated pixel size.")


def _measure(microscope: Microscope) -> Measurement | None:
    x_um, y_um, z_um = microscope.position()
    expected = microscope.calibration.pixel_to_um if microscope.calibration else None
    try:
        tracker, bare = FocusTracker(microscope), True
        for right_um, down_um in NEARBY_UM:
            frame = tracker.capture(*microscope.limits.nearest_xy(x_um + right_um, y_um + down_um))
            bare = bare and frame.focus == "empty"
            if frame.focus != "empty" and (
                found := examine_stage(microscope, StageModel(microscope), frame, expected, True)
            ):
                return found
        if bare:
            raise _BareGlass
        return None
    finally:
        microscope.move_to(x_um, y_um, microscope.limits.nearest_z(z_um))


def _findings(microscope: Microscope, found: Estimate) -> list[str]:
    stated_um, calibration, findings = microscope.pixel_um, microscope.calibration, []
    if abs(found.pixel_um - stated_um) > max(NOTABLE_SCALE * stated_um, found.doubt_um):
        findings.append(f"a pixel measures {found.pixel_um:.3g} µm, not {stated_um:.3g}")
    if calibration and calibration.pixel_to_um:
        angle_deg = turn_deg(found.pixel_to_um, calibration.pixel_to_um)
        if angle_deg > max(NOTABLE_TURN_DEG, math.degrees(found.doubt_um / stated_um)):
            findings.append(f"the camera has turned by {angle_deg:.0f}° since the calibration")
    stored_um = (calibration and calibration.stage_backlash_um) or (0.0, 0.0)
    for axis, now_um, then_um, error_um in zip(
        "xy", found.backlash_um, stored_um, found.errors[4:], strict=True
    ):
        if abs(now_um - then_um) > max(NOTABLE_BACKLASH_UM, SIGNIFICANT * error_um):
            findings.append(f"{axis} has {now_um:.0f} µm of backlash")
    return findings
