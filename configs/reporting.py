"""The words in which a case is signed, and the grades that flag it: a profile's `[reporting]`."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, get_args

from pydantic import Field, StringConstraints

from smearscan.configs.settings import Settings

Interpretation = Literal["normal", "abnormal", "critical", "inadequate"]
"""The result that the signer sets. The machine's is a verdict."""
INTERPRETATIONS: tuple[Interpretation, ...] = get_args(Interpretation)
FlagLevel = Literal["abnormal", "critical"]
GradeFlags = dict[str, FlagLevel]
"""By the name of the grade, or the title of a tag on a counted cell."""
Headline = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=40)]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]
NORMAL_CHOICES = ("normal", "none", "absent", "nil", "negative", "adequate", "0")


class Reporting(Settings):
    """Each protocol has a subclass with its own defaults, and a profile replaces any of them."""

    loinc: ClassVar[Mapping[str, tuple[str, str]]] = {}
    """LOINC's code and name, by the key of a figure."""
    never_normal: ClassVar[tuple[str, ...]] = ()
    """Figures that are high unless 0, in a result of release 0.1.0 too, which flagged none."""
    provisional_is_normal: ClassVar[bool] = True
    """Whether a negative that is still provisional may be flagged as normal."""

    normal: Headline = "Normal"
    abnormal: Headline = "Abnormal"
    critical: Headline = "Critical"
    inadequate: Headline = "Inadequate"
    phrases: dict[Interpretation, tuple[Phrase, ...]] = Field(default_factory=dict)
    """Stock phrases for the conclusion."""
    normal_grades: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """The choices that raise no flag, beside `NORMAL_CHOICES`. Every other choice raises one."""
    critical_grades: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    flagged_tags: dict[str, FlagLevel] = Field(default_factory=dict)
    """By name, the tags that flag a case as a grade does, when a counted cell bears one."""

    def wording(self, interpretation: Interpretation) -> str:
        return str(getattr(self, interpretation))

    def name_and_kind(self, key: str, title: str) -> tuple[str, str, bool]:
        """For a figure whose title says what was found: the name that always goes with its key,
        what was found, and whether that is abnormal."""
        return title, "", False

    def flags(self, grades: Mapping[str, str]) -> GradeFlags:
        flags: GradeFlags = {}
        for name, choice in grades.items():
            normal = (*NORMAL_CHOICES, *_listed(self.normal_grades, name))
            if choice.casefold() in _listed(self.critical_grades, name):
                flags[name] = "critical"
            elif choice.casefold() not in normal:
                flags[name] = "abnormal"
        return flags


def _listed(choices: Mapping[str, tuple[str, ...]], name: str) -> list[str]:
    named = (listed for key, listed in choices.items() if key.casefold() == name.casefold())
    return [choice.casefold() for listed in named for choice in listed]
