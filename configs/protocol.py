"""What every protocol's TOML file states. Each protocol extends it with its own settings."""

from typing import Annotated, Any, ClassVar

from pydantic import Field

from smearscan.configs.settings import Settings

TagName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]

ADDED_CLASSES = "added_classes"
"""The setting that lists a laboratory's own subtypes, in a protocol that has it."""


class Label(Settings):
    name: str
    title: str
    key: str
    """The key that gives this label in review."""


class Subtype(Label):
    """A finer class. Its objects have `label` as their label, and `name` as their subtype."""

    label: str
    key: str = ""


class ProtocolSettings(Settings):
    imaging_keys: ClassVar[tuple[str, ...]] = (
        *("overlap_fraction", "overlap_um", "estimate_illumination", "survey"),
    )
    """The settings that only scanning and analysis use. A stored case is reviewed without them."""

    implementation: str
    """`module:Class` of the protocol."""
    title: str
    labels: tuple[Label, ...]
    profile_title: str = "Profile"
    default_profile: str | None = None
    overlap_fraction: float = Field(0.0, ge=0, lt=0.5)
    overlap_um: float = Field(0.0, ge=0)
    """Neighbouring fields overlap by the larger of the fraction and this length."""
    match_um: float = Field(4.0, gt=0)
    """Two observations from different fields that lie this close are one object."""
    crop_margin_um: float = Field(4.0, ge=0)
    detailed_fields: int | None = Field(None, ge=0)
    """After so many, a scan's reduced fields are stored coarsely."""
    thumbnail_um: float = Field(24.0, gt=0)
    """The width of slide that a gallery thumbnail shows."""
    estimate_illumination: bool = False
    """Without a calibration, take the light's pattern and the camera's dust from the fields."""
    survey: bool = False
    """Let `Protocol.survey` look over a large region first."""
    grades: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """What the reviewer may grade from the overview, with the choices for each."""
    tags: dict[TagName, str] = Field(default_factory=dict)
    """The titles, by name, of what the reviewer may note on a cell."""

    @property
    def subtypes(self) -> tuple[Subtype, ...]:
        return ()

    @property
    def classes(self) -> tuple[Label, ...]:
        """All that a reviewer can give: the labels, then the subtypes."""
        return (*self.labels, *self.subtypes)

    def label_and_subtype(self, cell_class: str) -> tuple[str, str]:
        """The two columns for a class's name. A label has the subtype ""."""
        parents = {each.name: each.label for each in self.subtypes}
        return (parents[cell_class], cell_class) if cell_class in parents else (cell_class, "")


class Recipe(Settings):
    """All that is needed to build the same protocol again. A case stores it. It names no code."""

    protocol: str
    settings: dict[str, Any]
    profile_name: str | None = None
    profile: dict[str, Any] | None = None
    settings_version: int = 1
    profile_version: int = 1
    """The formats in which the protocol wrote the two."""
