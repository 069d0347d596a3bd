"""How the `dna` protocol finds and measures nuclei: the `imaging` table of its TOML file."""

from typing import Literal

from pydantic import Field

from smearscan.configs.settings import Settings


class HsvThresholds(Settings):
    """The published segmentation. A threshold that is left out is chosen from each field."""

    hue_degrees: tuple[float, float] = (0.0, 360.0)
    """The range wraps through red when the first is the larger."""
    min_saturation: float = Field(0.0, ge=0, le=1)
    max_value: float | None = Field(None, gt=0, le=1)
    """As a share of the background's brightness."""
    opening_um: float = Field(1.0, ge=0, le=5)


class DnaImaging(Settings):
    segmentation: Literal["network", "hsv"] = "network"
    defocus: Literal["default", "published"] = "default"
    hsv: HsvThresholds = HsvThresholds()
    min_area_um2: float = Field(8.0, gt=0)
    leukocyte_threshold: float = Field(0.5, gt=0, le=1)
    doublet_threshold: float = Field(0.5, gt=0, le=1)
    """An object at least this likely to be several nuclei is rejected as overlapping."""
    artefact_threshold: float = Field(0.5, gt=0, le=1)
    glare: float | None = Field(None, ge=0, lt=0.2)
    """The share of stray light, for images that come with no calibration. Left out, it is
    estimated from each slide's nuclei."""
