"""The objective in use and its pixel size, as a configuration states them."""

import math
import re
from contextlib import suppress
from pathlib import Path

from smearscan.configs.errors import UserError
from smearscan.drivers.micromanager.core import Core

MOST_BINNING = 16
"""Larger numbers in that property are a resolution."""


def objective_name(core: Core) -> str:
    """The turret's label, else the name of the matching pixel-size preset, else empty."""
    if turrets := core.guessObjectiveDevices():
        return str(core.getStateLabel(turrets[0]))
    return _matching_preset(core)


def configured_pixel_um(core: Core, cfg: Path) -> float:
    """The pixel size of the preset that matches the devices' present state, at their binning.

    The core multiplies by the binning that an adapter reports, and some always report 1. For
    those, a preset that names the binning is for that binning, and any other is for none.
    """
    size_um, text = 0.0, _binning_text(core)
    with suppress(Exception):
        size_um = core.getPixelSizeUm()
    if preset := _matching_preset(core):
        stated_um, binning = core.getPixelSizeUmByID(preset) / core.getMagnificationFactor(), 1
        if not any(name == "Binning" for _, name, _ in core.getPixelSizeConfigData(preset)):
            binning = _factor(text)
        if size_um <= 0:
            size_um = stated_um * (int(text) if text.isdigit() else binning)
        elif math.isclose(size_um, stated_um):
            size_um *= binning
    if size_um <= 0:
        raise UserError(
            f"The pixel size is unknown: {cfg} has no pixel size for the present objective and "
            "binning. Add one in Micro-Manager (Devices > Pixel Size Calibration), or set "
            "pixel_um in an instrument file."
        )
    return size_um


def _matching_preset(core: Core) -> str:
    """Matched here, since the core cannot match a preset that names a Python device."""
    for preset in core.getAvailablePixelSizeConfigs():
        with suppress(Exception):
            # A preset must name some property. One that names the shutter's mode means nothing.
            if all(
                name == "AutoShutter" or _same(core.getProperty(device, name), value)
                for device, name, value in core.getPixelSizeConfigData(preset)
            ):
                return str(preset)
    return ""


def _binning_text(core: Core) -> str:
    camera = core.getCameraDevice()
    return str(core.getProperty(camera, "Binning")) if core.hasProperty(camera, "Binning") else ""


def _factor(binning: str) -> int:
    """Of a binning written `2`, `2x2` or `Bin 2`."""
    factors = {int(number) for number in re.findall(r"\d+", binning)} - {0} or {1}
    if max(factors) > MOST_BINNING:
        return 1
    if len(factors) > 1:
        raise UserError(f"The binning {binning} makes oblong pixels. Choose one such as 2x2.")
    return factors.pop()


def _same(found: object, stated: str) -> bool:
    return float(stated) == found if isinstance(found, int | float) else str(found) == stated
