"""Exposure, white balance and the camera's linearity."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

import numpy as np

from smearscan.configs.calibration import LINEAR_WITHIN, Calibration
from smearscan.configs.errors import UserError
from smearscan.drivers.calibrate.measured import Measured, fresh_frame, glass_level
from smearscan.drivers.frame import green
from smearscan.drivers.microscope import Microscope

TARGET_SHARE = 0.82
"""Of the range, for the brightest glass. The rest is for noise, halos and a drifting lamp."""
EXPOSURES_MS = (0.02, 500.0)
GAINS = {0: r"(?i)red.*gain|gain.*red|rgain", 2: r"(?i)blue.*gain|gain.*blue|bgain"}


@contextmanager
def exposure_kept(microscope: Microscope) -> Iterator[float]:
    exposure_ms = microscope.core.getExposure()
    try:
        yield exposure_ms
    finally:
        microscope.set_exposure(exposure_ms)


def measure_exposure(microscope: Microscope, _: Calibration) -> Measured:
    core, camera = microscope.core, microscope.core.getCameraDevice()
    with ExitStack() as undo:
        undo.enter_context(exposure_kept(microscope))
        _expose(microscope)
        properties = {}
        for channel, name in _gain_properties(microscope).items():
            undo.callback(core.setProperty, camera, name, core.getProperty(camera, name))
            properties[f"{camera}.{name}"] = _balance(microscope, channel, name)
        exposure_ms = _expose(microscope)
        level = glass_level(microscope.snap(checked=False).pixels)
    summary = f"{exposure_ms:.3g} ms."
    changes = {"exposure_ms": exposure_ms, "properties": properties, "dark": None, "blank": None}
    if microscope.colour:
        red, _green, blue = (level[1] / np.maximum(level, 1)).tolist()
        changes["white_balance"] = (red, 1.0, blue)
        summary += f" Glass is {1 / red:.2f} red and {1 / blue:.2f} blue to 1 green."
        if max(red, blue, 1 / red, 1 / blue) > 1.15:
            summary += " Balance it with the camera's own controls or a filter, and repeat."
    return Measured(changes | {"created": datetime.now(UTC)}, summary)


def _expose(microscope: Microscope) -> float:
    exposure_ms = float(np.clip(microscope.core.getExposure(), *EXPOSURES_MS))
    for _ in range(12):
        microscope.set_exposure(exposure_ms)
        share = float(glass_level(fresh_frame(microscope), 0.995).max()) / microscope.white_level
        if abs(share - TARGET_SHARE) < 0.03:
            return exposure_ms
        change = 0.4 if share > 0.98 else TARGET_SHARE / max(share, 0.1)
        exposure_ms = float(np.clip(exposure_ms * change, *EXPOSURES_MS))
    remedy = "Dim the lamp" if share > TARGET_SHARE else "Turn the lamp up, open the light path"
    raise UserError(
        f"No exposure up to {EXPOSURES_MS[1]:g} ms lights the picture properly. "
        f"{remedy}, and switch off the camera's automatic exposure."
    )


def _gain_properties(microscope: Microscope) -> dict[int, str]:
    core, camera = microscope.core, microscope.core.getCameraDevice()
    names = [
        name
        for name in (core.getDevicePropertyNames(camera) if microscope.colour else ())
        if not core.isPropertyReadOnly(camera, name)
        and re.fullmatch(r"-?\d+\.?\d*", str(core.getProperty(camera, name)))
    ]
    return {
        channel: name
        for channel, pattern in GAINS.items()
        for name in names
        if re.search(pattern, name)
    }


def _balance(microscope: Microscope, channel: int, name: str) -> str:
    """Gains are factors on some cameras and offsets on others, so the slope is measured."""
    core, camera = microscope.core, microscope.core.getCameraDevice()
    low, high = -np.inf, np.inf
    if core.hasPropertyLimits(camera, name):
        low, high = (
            core.getPropertyLowerLimit(camera, name),
            core.getPropertyUpperLimit(camera, name),
        )
    whole_numbers = 50 < high - low < np.inf
    errors: dict[float, float] = {}
    value = float(core.getProperty(camera, name))
    step = 0.05 * (high - low if high - low < np.inf else abs(value) or 1)
    while value not in errors and len(errors) < 6:
        core.setProperty(camera, name, f"{value:g}")
        level = glass_level(fresh_frame(microscope))
        errors[value] = float(level[channel] / max(level[1], 1) - 1)
        if abs(errors[value]) < 0.01:
            break
        if len(errors) == 1:
            value -= step * np.sign(errors[value])
        else:
            (before, error_before), (_, error) = list(errors.items())[-2:]
            slope = (error - error_before) / (value - before)
            value -= float(np.clip(error / slope, -10 * step, 10 * step)) if slope > 0 else 0
        value = round(float(np.clip(value, low, high)), 0 if whole_numbers else 4)
    best = f"{min(errors, key=lambda tried: abs(errors[tried])):g}"
    core.setProperty(camera, name, best)
    return best


def measure_linearity(microscope: Microscope, _: Calibration) -> Measured:
    """The largest departure from a straight line, as a share of the brightest level."""
    exposures, levels = [], []
    with exposure_kept(microscope) as exposure_ms:
        for share in np.linspace(0.1, 1, 7):
            microscope.set_exposure(share * exposure_ms)
            exposures.append(microscope.core.getExposure())
            levels.append(float(glass_level(green(fresh_frame(microscope)))[0]))
    if levels[-1] < 1.5 * levels[0] or levels[-1] >= 0.98 * microscope.white_level:
        raise UserError(
            "The picture is black, saturated or does not follow the exposure. Switch off the "
            "camera's automatic exposure and gain, and repeat the exposure step."
        )
    line = np.polyval(np.polyfit(exposures, levels, 1), exposures)
    nonlinearity = float(np.abs(line - levels).max() / levels[-1])
    summary = f"Within {100 * nonlinearity:.1f} % of a straight line."
    if nonlinearity > LINEAR_WITHIN:
        summary += " That is too much for DNA: set the camera's gamma to 1 and calibrate again."
    return Measured({"nonlinearity": nonlinearity}, summary)
