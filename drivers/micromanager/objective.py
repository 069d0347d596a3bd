"""The objective in use and its pixel size, as a configuration states them."""

from contextlib import suppress
from pathlib import Path

from smearscan.configs.errors import UserError
from smearscan.drivers.micromanager.core import Core


def objective_name(core: Core) -> str:
    """The turret's label, else the name of the matching pixel-size preset, else empty."""
    if turrets := core.guessObjectiveDevices():
        return str(core.getStateLabel(turrets[0]))
    return _matching_preset(core)


def configured_pixel_um(core: Core, cfg: Path) -> float:
    """The pixel size of the preset that matches the devices' present state."""
    size_um = 0.0
    with suppress(Exception):
        size_um = core.getPixelSizeUm()
    if size_um <= 0 and (preset := _matching_preset(core)):
        with suppress(Exception):
            size_um = core.getPixelSizeUmByID(preset) * _binning(core)
    if size_um <= 0:
        raise UserError(
            f"The pixel size is unknown: {cfg} has no pixel size for the present objective. Add "
            "one in Micro-Manager (Devices > Pixel Size Calibration), or set pixel_um in an "
            "instrument file."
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


def _binning(core: Core) -> float:
    camera = core.getCameraDevice()
    binned = core.hasProperty(camera, "Binning")
    return float(core.getProperty(camera, "Binning")) if binned else 1.0


def _same(found: object, stated: str) -> bool:
    return float(stated) == found if isinstance(found, int | float) else str(found) == stated
