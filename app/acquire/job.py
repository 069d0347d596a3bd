"""What a case remembers of its scan, so that a resume goes on in the same way."""

from smearscan.app.acquire.request import ScanRequest
from smearscan.app.acquire.route import Plan
from smearscan.configs.geometry import Matrix, Region
from smearscan.configs.settings import Settings


class ScanJob(Settings):
    request: ScanRequest
    region: Region | None
    shape: tuple[int, int]
    configured_pixel_um: float
    pixel_to_um: Matrix | None = None
    """Once it is known by calibration or by measurement."""
    plan: Plan | None = None
    offset_um: tuple[float, float] = (0.0, 0.0)
    """How far the slide lay, when last scanned, from where it lay when the case began."""
