"""Settings and profiles of the blood protocol."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from smearscan.configs.blood_reporting import BloodReporting
from smearscan.configs.film import FilmRules
from smearscan.configs.protocol import Label, ProtocolSettings, Subtype, TagName
from smearscan.configs.settings import Settings

_LEUKOCYTES = (
    Label(name="neutrophil", title="Neutrophils", key="n"),
    Label(name="lymphocyte", title="Lymphocytes", key="l"),
    Label(name="monocyte", title="Monocytes", key="m"),
    Label(name="eosinophil", title="Eosinophils", key="e"),
    Label(name="basophil", title="Basophils", key="o"),
    Label(name="immature_granulocyte", title="Immature granulocytes", key="i"),
    Label(name="blast", title="Blasts", key="b"),
    Label(name="reactive_lymphocyte", title="Reactive lymphocytes", key="r"),
)
_UNCOUNTED = (
    Label(name="erythroblast", title="Erythroblasts", key="t"),
    Label(name="smudge", title="Smudge cells", key="s"),
)
LABELS = (*_LEUKOCYTES, *_UNCOUNTED, Label(name="platelet", title="Giant platelets", key="p"))
TAGS = {
    "auer_rods": "Auer rods",
    "toxic_granulation": "Toxic granulation",
    "dohle_bodies": "Döhle bodies",
    "vacuolation": "Vacuolation",
    "dysplasia": "Dysplasia",
    "hypogranulation": "Hypogranulation",
    "hyposegmentation": "Hyposegmentation",
    "hypersegmentation": "Hypersegmentation",
    "organisms": "Organisms",
}
LEUKOCYTES = tuple(label.name for label in _LEUKOCYTES)
UNCOUNTED = tuple(label.name for label in _UNCOUNTED)
"""What stays out of the differential's denominator, and is given per 100 leukocytes."""

STAGES = (
    Subtype(name="segmented", title="Segmented neutrophils", label="neutrophil", key="1"),
    Subtype(name="band", title="Band neutrophils", label="neutrophil", key="2"),
    Subtype(name="metamyelocyte", title="Metamyelocytes", label="immature_granulocyte", key="3"),
    Subtype(name="myelocyte", title="Myelocytes", label="immature_granulocyte", key="4"),
    Subtype(name="promyelocyte", title="Promyelocytes", label="immature_granulocyte", key="5"),
)
"""The stages of a neutrophil's maturation, which the shipped network tells apart."""
SUBTYPES = (
    *STAGES,
    # The WHO's classification counts promonocytes as blast equivalents.
    Subtype(name="promonocyte", title="Promonocytes", label="blast", key="6"),
    Subtype(name="abnormal_lymphocyte", title="Abnormal lymphocytes", label="lymphocyte", key="7"),
    Subtype(name="hairy_cell", title="Hairy cells", label="lymphocyte", key="8"),
    Subtype(name="plasma_cell", title="Plasma cells", label="lymphocyte", key="9"),
    # Of the labels, `smudge` alone stands for a nucleated cell of no known lineage.
    Subtype(name="other", title="Other cells", label="smudge", key="0"),
)
LABEL_OF = {each.name: each.name for each in LABELS} | {each.name: each.label for each in SUBTYPES}
"""The label of every standard class, and so of each of a shipped network's."""
_RESERVED_NAMES = (
    *("possible_blast", "unidentified", "rejected", "leukocytes", "result", "missed", "unknown"),
    *("unclassified", "conclusion", "profile"),
    *("defocused", "overlapping", "cut", "artefact", "unclassified"),
)
"""Galleries, figures and reasons for rejection, which go by name as classes do."""
_RESERVED_KEYS = "xvfuzy"
"""The review's keys for rejecting, restoring and undoing."""


class Flag(Settings):
    """A limit on one class, in cells per 100 leukocytes. `at_least = 0` flags a single cell."""

    label: str
    text: str
    verdict: Literal["atypical", "suspicious"] = "atypical"
    at_least: float | None = Field(None, ge=0)
    below: float | None = Field(None, ge=0)

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if (self.at_least is None) == (self.below is None):
            raise ValueError("give either at_least or below")
        return self


SUBTYPE_FLAGS = (
    Flag(label="hairy_cell", at_least=0, verdict="suspicious", text="Hairy cells"),
    Flag(
        label="abnormal_lymphocyte",
        at_least=5,
        verdict="suspicious",
        text="Many abnormal lymphocytes",
    ),
    # The International Myeloma Working Group's limit of 2021.
    Flag(
        label="plasma_cell",
        at_least=5,
        verdict="suspicious",
        text="Plasma cells in the range of plasma cell leukaemia",
    ),
    Flag(label="abnormal_lymphocyte", at_least=0, text="Abnormal lymphocytes"),
    Flag(label="plasma_cell", at_least=0, text="Plasma cells"),
    Flag(label="other", at_least=0, text="Other cells"),
)
"""They hold under any profile that has no flag of its own for the class."""


class AddedClass(Subtype):
    """A laboratory's own class, which is counted within its label."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")
    title: str = Field(min_length=1, max_length=40)
    key: str = Field("", pattern=r"^[a-z]?$")
    verdict: Literal["none", "atypical", "suspicious"] = "atypical"
    at_least: float = Field(0, ge=0)

    @field_validator("label")
    @classmethod
    def _a_label(cls, label: str) -> str:
        return _one_of(label, [each.name for each in LABELS])

    def clash(self, others: Sequence[Label]) -> str:
        """Why it cannot stand beside these classes, if it cannot."""
        if self.title.casefold() in (each.title.casefold() for each in others):
            return f"there already is a class {self.title!r}"
        if self.name in (*_RESERVED_NAMES, *(each.name for each in others)):
            return f"the name {self.name!r} of an added class is taken"
        if self.key and self.key in (*_RESERVED_KEYS, *(each.key.lower() for each in others)):
            return f"the key {self.key!r} of the class {self.name!r} is taken"
        return ""

    @property
    def flag(self) -> Flag | None:
        if self.verdict == "none":
            return None
        return Flag(label=self.name, text=self.title, verdict=self.verdict, at_least=self.at_least)


class BloodSettings(ProtocolSettings):
    imaging_keys = (
        *ProtocolSettings.imaging_keys,
        *("finder", "classifier", "coarsest_pixel_um", "blur_limit_um", "cut_limit"),
        "monolayer_cover",
    )

    labels: tuple[Label, ...] = LABELS
    added_classes: tuple[AddedClass, ...] = ()
    tags: dict[TagName, str] = TAGS
    finder: Literal["default", "published"] = "default"
    classifier: Literal["default", "published-svm", "published-network"] = "default"
    lossless_crops: bool = True
    """As release 0.1.0 stored them. Otherwise only those of close calls are."""
    coarsest_pixel_um: float = Field(0.35, gt=0)
    blur_limit_um: float = Field(0.65, gt=0)
    """A cell whose edges are spread wider than a Gaussian of this sigma is `defocused`."""
    cut_limit: float = Field(0.7, ge=0, le=1)
    """A cell is `cut` when the field's edge runs along more than this share of its diameter."""
    monolayer_cover: tuple[float, float] = (0.35, 0.6)
    """The share of the glass that red cells cover where they just touch."""

    @property
    def subtypes(self) -> tuple[Subtype, ...]:
        return (*SUBTYPES, *self.added_classes)

    @model_validator(mode="after")
    def _classes_differ(self) -> Self:
        for added in self.added_classes:
            if clash := added.clash([each for each in self.classes if each is not added]):
                raise ValueError(clash)
        return self


class PromyelocyticLimits(Settings):
    """Promyelocytic leukaemia is flagged when both are reached. They are in % of leukocytes."""

    with_blasts: float = Field(5.0, ge=0)
    promyelocytes: float = Field(3.0, ge=0)


class BloodProfile(Settings):
    title: str
    wanted_leukocytes: int = Field(gt=0)
    fewest_leukocytes: int = Field(gt=0)
    """With fewer, the differential is inadequate."""
    most_leukocytes: int = Field(gt=0)
    """The count goes on to this many while the blasts' interval holds a threshold."""
    most_rejected_percent: float = Field(30.0, ge=0, le=100)
    """With more of the cells blurred or overlapping, the differential is inadequate."""
    flags: tuple[Flag, ...] = ()
    promyelocytic: PromyelocyticLimits = Field(default_factory=PromyelocyticLimits)
    film: FilmRules = Field(default_factory=FilmRules)
    reporting: BloodReporting = Field(default_factory=BloodReporting)

    @field_validator("flags")
    @classmethod
    def _on_counted_classes(cls, flags: tuple[Flag, ...]) -> tuple[Flag, ...]:
        for flag in flags:
            _one_of(flag.label, [*LEUKOCYTES, *UNCOUNTED, *(each.name for each in SUBTYPES)])
        return flags

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not self.fewest_leukocytes <= self.wanted_leukocytes <= self.most_leukocytes:
            raise ValueError("fewest_, wanted_ and most_leukocytes must rise in that order")
        return self


def _one_of(name: str, choices: list[str]) -> str:
    if name not in choices:
        raise ValueError(f"should be one of {', '.join(choices)}, not {name!r}")
    return name
