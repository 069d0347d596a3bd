"""The pixel size that a TIFF file states."""

import re
from xml.etree import ElementTree

from tifffile import RESUNIT, TiffFile

from smearscan.configs.errors import UserError

UM_PER_UNIT = {
    "nm": 1e-3,
    "µm": 1.0,
    "μm": 1.0,
    "um": 1.0,
    "\\u00b5m": 1.0,
    "micron": 1.0,
    "microns": 1.0,
    "mm": 1e3,
    "cm": 1e4,
    "m": 1e6,
}
# Print resolutions (72 to 2400 dpi) lie far above this, and a default of exactly 1 is no scale.
PLAUSIBLE_UM = (0.01, 5.0)
DECIMAL = re.compile(r"(\+?\d*\.?\d+(?:e[+-]?\d+)?)\s*(?:[uµμ]m|microns?)?", re.IGNORECASE)


def stated_pixel_um(tiff: TiffFile) -> float | None:
    for reader in (_ome, _micro_manager, _aperio, _resolution):
        width, height = reader(tiff)
        if PLAUSIBLE_UM[0] <= width <= PLAUSIBLE_UM[1] and width != 1:
            if abs(height / width - 1) > 0.02:
                raise UserError(
                    f"its pixels are not square ({width:g} × {height:g} µm). Resample it"
                )
            return width
    return None


def _number(stated: object) -> float:
    """A decimal with a point or a comma, read whole. Anything else is no scale, and gives 0."""
    found = DECIMAL.fullmatch(str(stated).strip(" ").rstrip(",").replace(",", "."))
    return float(found[1]) if found else 0


def _ome(tiff: TiffFile) -> tuple[float, float]:
    if not tiff.ome_metadata:
        return 0, 0
    pixels = ElementTree.fromstring(tiff.ome_metadata).find(".//{*}Pixels")
    stated = {} if pixels is None else pixels.attrib
    width, height = (
        _number(stated.get(key, 0)) * UM_PER_UNIT.get(stated.get(f"{key}Unit", "µm"), 0)
        for key in ("PhysicalSizeX", "PhysicalSizeY")
    )
    return width, height or width


def _micro_manager(tiff: TiffFile) -> tuple[float, float]:
    plane = tiff.pages.first.tags.valueof("MicroManagerMetadata") or {}
    summary = (tiff.micromanager_metadata or {}).get("Summary", {})
    size = _number(plane.get("PixelSizeUm") or 0) or _number(summary.get("PixelSize_um") or 0)
    return size, size


def _aperio(tiff: TiffFile) -> tuple[float, float]:
    stated = re.search(r"\|\s*MPP\s*=\s*([^|;\s]*)", tiff.pages.first.description)
    size = _number(stated[1]) if stated else 0
    return size, size


def _resolution(tiff: TiffFile) -> tuple[float, float]:
    page = tiff.pages.first
    unit_um = {RESUNIT.INCH: 25400.0, RESUNIT.CENTIMETER: 1e4}.get(RESUNIT(page.resolutionunit), 0)
    if tiff.imagej_metadata and "unit" in tiff.imagej_metadata:
        unit_um = UM_PER_UNIT.get(tiff.imagej_metadata["unit"].lower(), unit_um)
    across, down = page.resolution
    return (unit_um / across, unit_um / down) if across and down else (0, 0)
