"""What a case records about itself and about each field."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from smearscan.app.case.absolute_counts import CountRules
from smearscan.app.case.quality import Quality
from smearscan.app.case.requisition import Requisition
from smearscan.configs.geometry import Matrix, pixel_size_um
from smearscan.configs.protocol import Recipe
from smearscan.configs.settings import Settings

Identifier = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
SourceKind = Literal["scan", "manual", "files", "reclassified"]
IDENTIFIER_TITLES = {"slide_id": "Slide id", "patient_id": "Patient", "accession": "Accession"}


class Identifiers(Settings):
    slide_id: Identifier = ""
    patient_id: Identifier = ""
    accession: Identifier = ""


class Replaced(Settings):
    """The earlier case of a slide that was scanned again."""

    uuid: str
    created: datetime


class CaseInfo(Settings):
    """What produced a case."""

    identifiers: Identifiers = Field(default_factory=Identifiers)
    requisition: Requisition = Field(default_factory=Requisition)
    count_rules: CountRules = Field(default_factory=CountRules)
    operator: str = ""
    """Who began the case."""
    recipe: Recipe
    model: dict[str, str] = Field(default_factory=dict)
    source: SourceKind
    instrument: str = ""
    simulated: bool = False
    keep_whole_fields: bool = False
    calibration: dict[str, Any] = Field(default_factory=dict)
    quality: tuple[Quality, ...] = ()
    """At the start, and again where a scan was taken up under another daily check."""
    control: bool = False
    """The daily check's slide, and no patient's."""
    replaces: Replaced | None = None
    shares_slide_id: bool = False
    """Another patient's case had its slide id when it was begun or last corrected."""
    job: dict[str, Any] = Field(default_factory=dict)
    """What a resume needs, as `engine.job.Job` stores it. Its file paths may name a patient."""


class FieldRecord(Settings):
    """One image, and where it lies."""

    key: str
    """Unique in the case. A resume skips the keys that the case holds."""
    image: str
    """The source file's name, or the field's."""
    kind: Literal["field", "retake"] = "field"
    """A retake is a second image of one object, and does not count as a field."""
    sheet: str = ""
    """Fields on one sheet share coordinates: a scan is one sheet, and so is each image file."""
    width_px: int
    height_px: int
    x_um: float
    y_um: float
    """With `x_um`, the place of the image's centre, pixel ((W - 1) / 2, (H - 1) / 2)."""
    z_um: float | None = None
    pixel_to_um: Matrix
    measuring_pixel_um: float | None = None
    """The pixel size by which objects are measured, where the stage's scale places them."""
    stage_um: tuple[float, float] | None = None
    """What the stage reported, where `x_um` and `y_um` come from registration."""
    origin_px: tuple[int, int] = (0, 0)
    """Where a tile starts in its file. Objects' `x_px` and `y_px` are exported with it added."""
    white_level: int = 255
    stated_pixel_um: float | None = None
    """The pixel size in an image file's metadata, whether or not it was used."""
    thumbnail: str = ""
    """Of an image file, to find repeats: `pipelines.thumbnails.thumbnail` in Base64."""
    focus: Literal["sharp", "blurred", "empty", "unknown"] = "unknown"
    exposed_at: datetime | None = None
    """When the camera took the image. It can identify a patient. None for an image file."""
    objective: str = ""
    """The turret's label or the pixel-size preset. Empty if it is not known."""
    frames: int = 1
    """The frames spent since the record before, for focus and survey too."""
    seconds: float = 0.0
    """The time spent since the record before."""
    features: dict[str, float] = Field(default_factory=dict)
    tallies: dict[str, float] = Field(default_factory=dict)
    """Counts over all the cells of its tables that no earlier field holds, listed or not."""
    outer_edges: str = ""
    """Those of "ltrb" (left, top, right, bottom) beyond which no field of its sheet can lie."""

    @property
    def pixel_um(self) -> float:
        return self.measuring_pixel_um or pixel_size_um(self.pixel_to_um)

    def to_um(self, x_px: Any, y_px: Any) -> tuple[Any, Any]:
        """The place on the sheet of a pixel, or of arrays of pixels."""
        (a, b), (c, d) = self.pixel_to_um
        right, down = x_px - (self.width_px - 1) / 2, y_px - (self.height_px - 1) / 2
        return self.x_um + a * right + b * down, self.y_um + c * right + d * down
