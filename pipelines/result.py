"""A case's result, in a form that the window, the report and the exports show for any protocol."""

from typing import Any, Literal

from pydantic import field_validator, model_validator

from smearscan.configs.migration import Document, migrate
from smearscan.configs.settings import Settings, validate
from smearscan.pipelines.panels import Figure, FigureTable, Histogram, Panel, ScatterPlot, Shares
from smearscan.pipelines.result_formats import FORMAT_1_PARTS, STEPS, format_1_parts

Verdict = Literal["negative", "atypical", "suspicious", "inadequate"]
Precondition = Literal["specimen", "scale", "files", "instrument", "place", "identity"]
IMAGES_NAMED = 5


class Overruling(Settings):
    who: str
    reason: str


class Check(Settings):
    """A quality check. Programs go by its key, which stays the same from release to release."""

    key: str
    title: str
    passed: bool
    detail: str
    """What was found and, on failure, the remedy. It names no file, as exports may be anonymous."""
    precondition: Precondition | None = None
    """Which assumption about the images, or about whose they are, this tests, if any."""
    images: tuple[str, ...] = ()
    """The images at fault."""
    conclusive: bool = True
    """False where a failure rests on too little to stop a scan for."""
    essential: bool = False
    """If it fails, nobody can sign the case as normal, since the eye cannot make up for it."""
    overruling: Overruling | None = None

    @property
    def fails(self) -> bool:
        return not self.passed and self.overruling is None

    @property
    def voids_figures(self) -> bool:
        return self.fails and self.precondition in ("specimen", "scale", "files", "instrument")

    @property
    def status(self) -> str:
        return "passed" if self.passed else "FAILED" if self.fails else "OVERRULED"

    @property
    def text(self) -> str:
        """The detail, with the first few images."""
        if not self.images:
            return self.detail
        more = len(self.images) - IMAGES_NAMED
        names = ", ".join(self.images[:IMAGES_NAMED]) + (f" and {more:,} more" if more > 0 else "")
        return f"{self.detail} Concerns {names}."

    @property
    def full_text(self) -> str:
        """The text, with who overruled the check and why."""
        if not (by := self.overruling):
            return self.text
        return f"{self.text} Overruled by {by.who}: {by.reason}"


class Result(Settings):
    """`model_dump(mode="json")` is the stored form, and `read_result` reads it."""

    version: Literal[2] = 2
    verdict: Verdict | None
    """None until a profile is chosen."""
    reasons: tuple[str, ...] = ()
    """Sentences that say why, the most important first."""
    provisional: bool = False
    """The verdict rests on objects that no person has verified yet."""
    urgent: bool = False
    """The case is inadequate, but what was found in it would flag it."""
    panels: tuple[Panel, ...] = ()
    """In the order in which they are shown. `figures=...` is short for a last `FigureTable`."""
    checks: tuple[Check, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _parts_as_panels(cls, values: Any) -> Any:
        """Protocols written for release 0.1.0 give format 1's parts, and checks without keys."""
        if not isinstance(values, dict):
            return values
        checks = values.get("checks", ())
        keyless = [each for each in checks if isinstance(each, dict) and "key" not in each]
        if not keyless and FORMAT_1_PARTS.isdisjoint(values):
            return values
        histogram = values.get("histogram")
        parts = {"figures": (), "differential": (), **values, "checks": keyless}
        parts["histogram"] = histogram and {"marks": (), "scatter_column": None, **histogram}
        new = migrate(parts, 1, STEPS, "A protocol's result")
        rest = {key: values[key] for key in values.keys() - FORMAT_1_PARTS}
        return rest | {
            "panels": (*values.get("panels", ()), *new["panels"]),
            "checks": (*(each for each in checks if each not in keyless), *new["checks"]),
        }

    @field_validator("panels", "checks")
    @classmethod
    def _keys_differ(cls, parts: tuple[Panel | Check, ...]) -> tuple[Panel | Check, ...]:
        keys = [part.key for part in parts]
        if repeated := sorted({key for key in keys if keys.count(key) > 1}):
            raise ValueError(f"more than one has the key {', '.join(repeated)}")
        return parts

    @property
    def flagged(self) -> bool:
        return self.urgent or self.verdict in ("atypical", "suspicious")

    @property
    def void(self) -> bool:
        """Whether a failed precondition keeps every figure out of the result."""
        return any(check.voids_figures for check in self.checks)

    @property
    def tables(self) -> tuple[FigureTable | Shares, ...]:
        """The panels that list figures."""
        return tuple(each for each in self.panels if isinstance(each, FigureTable | Shares))

    @property
    def figures(self) -> tuple[Figure, ...]:
        """The figures of every panel, in order."""
        return tuple(figure for table in self.tables for figure in table.figures)

    @property
    def differential(self) -> tuple[Figure, ...]:
        """Each label's share of the counted objects: the panel with the key `differential`."""
        return next((each.figures for each in self.tables if each.key == "differential"), ())

    @property
    def histogram(self) -> Histogram | None:
        """The main histogram: the first that is not for the report alone."""
        plots = (each for each in self.panels if isinstance(each, Histogram))
        return next((each for each in plots if not each.report_only), None)

    @property
    def plotted_columns(self) -> list[str]:
        """The columns of the objects that the charts show, in order."""
        columns = []
        for panel in self.panels:
            if isinstance(panel, Histogram):
                columns.append(panel.x.column)
            elif isinstance(panel, ScatterPlot):
                columns += [panel.x.column, panel.y.column]
        return list(dict.fromkeys(columns))

    def details(self) -> Document:
        """The JSON for users' programs: the stored form, and the parts that format 1 named."""
        stored = self.model_dump(mode="json")
        return stored | format_1_parts(stored["panels"])


def read_result(stored: Document) -> Result:
    """A result from its stored form of any format, or from its `details`."""
    what = "A stored result"
    values = migrate(stored, stored.get("version", 1), STEPS, what)
    return validate(Result, {key: values[key] for key in values.keys() - FORMAT_1_PARTS}, what)
