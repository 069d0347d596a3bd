"""The flat field, the dark frame and the glare."""

from datetime import UTC, datetime

import cv2
import numpy as np

from smearscan.configs.calibration import Calibration
from smearscan.configs.errors import UserError
from smearscan.drivers.calibrate.exposure import exposure_kept
from smearscan.drivers.calibrate.measured import (
    Counts,
    Measured,
    focus_here,
    fresh_frame,
    glass_level,
    reduced,
)
from smearscan.drivers.frame import green
from smearscan.drivers.microscope import Microscope

FLAT_SIDE = 6
GLASS_WITHIN = 0.05
LEAST_GLASS, BARE_GLASS = 0.3, 0.75
DARKEST_DUST = 0.8
DARK_SHARE = 0.1
MOST_GLARE = 0.1


def measure_flat(microscope: Microscope, calibration: Calibration) -> Measured:
    """The flat field: each pixel's mean over the frames in which it shows bare glass."""
    frames = np.array(_frames_around(microscope))
    bright = np.quantile(frames[..., 1] if microscope.colour else frames, 0.85, axis=0)
    glass = np.array([green(frame) >= (1 - GLASS_WITHIN) * bright for frame in frames])
    weights = glass[..., None] if microscope.colour else glass
    blank = (frames.sum(axis=0, where=weights) / weights.sum(axis=0)).astype(np.float32)
    if glass_level(blank, 0.995).max() >= 0.97 * microscope.white_level:
        raise UserError("Bare glass is saturated. Repeat the exposure step first.")
    shape = green(blank)
    around = cv2.blur(cv2.dilate(shape, np.ones((31, 31))), (31, 31))
    if glass.mean() < LEAST_GLASS or (cv2.blur(shape, (3, 3)) / around).min() < DARKEST_DUST:
        raise UserError(
            "The picture shows cells or dirt. Move to bare glass; if the marks stay where they "
            "are, clean the camera."
        )
    dark = _extrapolated_dark(microscope) if calibration.dark is None else calibration.dark
    low, high = np.quantile(shape, (0.01, 0.99))
    changes = {
        "blank": blank,
        "dark": dark,
        "exposure_ms": microscope.core.getExposure(),
        "created": datetime.now(UTC),
    }
    summary = f"The light falls by {100 * (1 - low / high):.0f} % across the field."
    if glass.mean() < BARE_GLASS:
        summary += " Cells covered much of it: for DNA, repeat this on bare glass."
    return Measured(changes, summary)


def _frames_around(microscope: Microscope) -> list[Counts]:
    if microscope.instrument.manual:
        return [reduced(microscope.snap().pixels) for _ in range(2 * FLAT_SIDE)]
    x_um, y_um = microscope.limits.nearest_xy(*microscope.position()[:2])
    offsets = (np.arange(FLAT_SIDE) - (FLAT_SIDE - 1) / 2) * 0.4 * min(microscope.field_um)
    frames = []
    for row, down in enumerate(offsets):
        for right in offsets[:: -1 if row % 2 else 1]:
            microscope.move_to(*microscope.limits.nearest_xy(x_um + right, y_um + down))
            frames.append(reduced(microscope.snap().pixels))
    microscope.move_to(x_um, y_um)
    return frames


def _extrapolated_dark(microscope: Microscope) -> Counts:
    """The dark level extrapolated to zero exposure, until a dark frame is measured."""
    exposures, levels = [], []
    with exposure_kept(microscope) as exposure_ms:
        for share in (0.05, 0.1, 0.2):
            microscope.set_exposure(share * exposure_ms)
            exposures.append(microscope.core.getExposure())
            levels.append(fresh_frame(microscope).mean(axis=(0, 1)))
    offset = np.polyfit(exposures, levels, 1)[1] if np.ptp(exposures) else 0 * levels[0]
    return np.asarray(np.clip(offset, 0, DARK_SHARE * microscope.white_level), np.float32)[
        None, None
    ]


def measure_dark(microscope: Microscope, _: Calibration) -> Measured:
    if glass_level(fresh_frame(microscope)).max() > DARK_SHARE * microscope.white_level:
        raise UserError("Light still reaches the camera. Cover the lamp, and repeat.")
    frames = [microscope.snap(checked=False).pixels.astype(np.float32) for _ in range(4)]
    dark = cv2.resize(np.mean(frames, axis=0), (32, 24), interpolation=cv2.INTER_AREA)
    summary = f"{dark.mean():.1f} counts of {microscope.white_level}. Uncover the lamp."
    return Measured({"dark": dark}, summary)


def measure_glare(microscope: Microscope, calibration: Calibration) -> Measured:
    """The glare, as the apparent transmission of an opaque speck."""
    if calibration.blank is None or calibration.dark is None:
        raise UserError("Glare needs the flat field. Do that step first.")
    if not microscope.instrument.manual:
        focus_here(microscope)
    frames = [green(microscope.snap().pixels).astype(np.float32) for _ in range(4)]
    dark, blank = (
        cv2.resize(green(part), microscope.shape[::-1])
        for part in (calibration.dark, calibration.blank)
    )
    passed = (np.mean(frames, axis=0) - dark) / np.maximum(blank - dark, 1)
    passed /= np.median(passed[passed > 0.7 * np.quantile(passed, 0.95)])
    reach = 2 * round(2.5 / microscope.pixel_um) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach))
    cores = cv2.erode((passed < 0.3).astype(np.uint8), disc).astype(bool)
    glare = float(np.mean(passed[cores]) / passed.mean()) if cores.sum() >= 50 else 1.0
    if glare > MOST_GLARE:
        raise UserError(
            "Nothing opaque and over 6 µm wide is in view, or the glare is over 10 %. Focus on "
            "such specks, close the field diaphragm to the picture's edge, and repeat."
        )
    return Measured({"glare": max(glare, 0.0)}, f"{100 * glare:.2f} % stray light.")
