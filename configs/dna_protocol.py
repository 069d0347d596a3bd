"""The settings of the `dna` protocol. `protocols/dna.toml` explains each."""

from pydantic import Field

from smearscan.configs.dna import DnaImaging
from smearscan.configs.protocol import ProtocolSettings, TagName
from smearscan.configs.settings import Settings


class ReferenceRules(Settings):
    min_nuclei: int = Field(30, ge=3)
    max_cv_percent: float = Field(10.0, gt=0)
    max_error_percent: float = Field(1.5, gt=0)
    max_area_correlation: float = Field(0.4, gt=0, le=1)
    harmless_area_effect_percent: float = Field(1.5, ge=0)
    leukocyte_factor: float = Field(1.0, ge=0.5, le=2)
    max_leukocyte_gap_percent: float = Field(15.0, gt=0)
    area_um2: float = Field(55.0, ge=10, le=300)


class QualityRules(Settings):
    max_saturated_percent: float = Field(2.0, ge=0, le=100)
    max_blurred_percent: float = Field(30.0, ge=0, le=100)


class StemlineRules(Settings):
    euploid_c: tuple[tuple[float, float], ...] = ((1.8, 2.2), (3.6, 4.4))
    min_nuclei: int = Field(15, ge=3)
    min_percent: float = Field(1.0, ge=0, le=100)


class Preparation(Settings):
    specimen: str = Field("", max_length=200)
    fixation: str = Field("", max_length=200)
    stain: str = Field("", max_length=200)
    hydrolysis: str = Field("", max_length=200)


TAGS = {
    "dysplasia": "Dysplasia",
    "irregular_outline": "Irregular outline",
    "coarse_chromatin": "Coarse chromatin",
    "mitosis": "Mitosis",
    "degeneration": "Degeneration",
}


class DnaSettings(ProtocolSettings):
    imaging_keys = (*ProtocolSettings.imaging_keys, "imaging")

    tags: dict[TagName, str] = TAGS
    lossless_margin_um: float | None = Field(None, ge=1)
    """The rest of a crop's margin comes from the reduced field. Release 0.1.0 stored all of it."""
    enough_nuclei: int = Field(5000, ge=1)
    preparation: Preparation = Field(default_factory=Preparation)
    reference: ReferenceRules = Field(default_factory=ReferenceRules)
    quality: QualityRules = Field(default_factory=QualityRules)
    stemlines: StemlineRules = Field(default_factory=StemlineRules)
    imaging: DnaImaging = Field(default_factory=DnaImaging)
