"""Checks of the camera and the light."""

from datetime import UTC, datetime

import numpy as np

from smearscan.configs.calibration import LINEAR_WITHIN
from smearscan.drivers.calibrate.measured import fresh_frame, glass_level, reduced
from smearscan.drivers.doctor.diagnosis import Diagnosis
from smearscan.drivers.frame import green
from smearscan.drivers.microscope import Microscope

STALE_DAYS = 30
CALIBRATE = "Run `smearscan calibrate`."
FILM_COVER = 0.2
"""Red cells cover at least this share of a field, and Feulgen nuclei seldom do."""


def check_frame(microscope: Microscope, title: str) -> Diagnosis:
    fresh_frame(microscope)
    height, width = microscope.shape
    return Diagnosis(
        "ok",
        title,
        f"{width}×{height} {'colour' if microscope.colour else 'grey'}, "
        f"{microscope.white_level.bit_length()} bits, {microscope.pixel_um:.4g} µm a pixel"
        f"{f', through {microscope.objective}' * bool(microscope.objective)}.",
    )


def check_colour_order(microscope: Microscope, title: str) -> Diagnosis:
    """Red cells pass more red than blue. Feulgen's stain cannot tell: it may be violet."""
    if not microscope.colour:
        return Diagnosis("ok", title, "the camera is monochrome.")
    pixels = microscope.snap(checked=False).pixels
    density = -np.log10(np.maximum(reduced(pixels), 1) / np.maximum(glass_level(pixels), 1))
    stained = density[density[..., 1] > 0.12]
    is_film = len(stained) > FILM_COVER * density[..., 1].size
    red, middle, blue = np.median(stained, axis=0).tolist() if is_film else (0, 0, 0)
    if middle <= max(red, blue) or abs(red - blue) < 0.03 * middle:
        return Diagnosis("skipped", title, "needs the red cells of a blood smear in view.")
    if red < blue:
        return Diagnosis("ok", title, "red, green, blue.")
    return Diagnosis(
        "warning",
        title,
        "red and blue seem swapped, unless the stain in view is blue.",
        "If red cells look violet, change the camera's pixel type or driver.",
    )


def check_exposure(microscope: Microscope, title: str) -> Diagnosis:
    pixels = microscope.snap(checked=False).pixels
    clipped = float(np.mean(pixels[::4, ::4] >= microscope.white_level))
    share = float(glass_level(green(pixels))[0]) / microscope.white_level
    if clipped > 0.01:
        detail = f"{100 * clipped:.0f} % of the picture is saturated."
        return Diagnosis("failed", title, detail, "Dim the lamp, or run `smearscan calibrate`.")
    detail = (
        f"glass fills {100 * share:.0f} % of the range at {microscope.core.getExposure():g} ms."
    )
    if share > 0.4:
        return Diagnosis("ok", title, detail)
    remedy = (
        "Turn the lamp up and open the light path, or run `smearscan calibrate`. If the camera "
        "gives fewer bits than it states, set bit_depth in the instrument file."
    )
    return Diagnosis("failed" if share < 0.1 else "warning", title, detail, remedy)


def check_calibration(microscope: Microscope, title: str) -> Diagnosis:
    if (stored := microscope.calibration) is None:
        detail = "is missing."
        if others := "; ".join(microscope.other_light_paths):
            detail = f"is for another frame size or objective ({others}), and is not used."
        return Diagnosis("warning", title, detail, CALIBRATE)
    days = (datetime.now(UTC) - stored.created).days
    faults = {
        f"stale: it is {days} days old": days > STALE_DAYS,
        "stale: the .cfg file has changed since": microscope.instrument.cfg.stat().st_mtime
        > stored.created.timestamp(),
        "the flat field is missing": stored.blank is None,
        "the pixel size is not measured": not (stored.pixel_to_um or microscope.instrument.manual),
        "the camera is not linear; set its gamma to 1": (stored.nonlinearity or 0) > LINEAR_WITHIN,
    }
    if found := [fault for fault, present in faults.items() if present]:
        return Diagnosis("warning", title, f"{'; '.join(found)}.", CALIBRATE)
    return Diagnosis("ok", title, f"from {stored.created:%Y-%m-%d}.")
