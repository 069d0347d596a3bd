"""A case's result, in a form that the window, the report and the exports show for any protocol."""

from typing import Literal

from smearscan.configs.settings import Settings

Verdict = Literal["negative", "atypical", "suspicious", "inadequate"]


class Figure(Settings):
    key: str
    title: str
    value: float | None
    unit: str = ""
    decimals: int = 0
    interval: tuple[float, float] | None = None
    """The 95 % interval, in the same unit."""
    count: int | None = None

    @property
    def text(self) -> str:
        if self.value is None:
            return "n/a"
        return f"{self.value:.{self.decimals}f} {self.unit}".rstrip()

    @property
    def interval_text(self) -> str:
        if self.interval is None:
            return ""
        return "{1:.{0}f} to {2:.{0}f}".format(self.decimals, *self.interval)


class Check(Settings):
    title: str
    passed: bool
    detail: str


class Histogram(Settings):
    """Counts over one column of the objects. The last bin also holds all that lies beyond it."""

    column: str
    title: str
    edges: tuple[float, ...]
    counts: tuple[int, ...]
    marks: tuple[float, ...] = ()
    scatter_column: str | None = None
    """The column that a scatter plot sets against `column`."""


class Result(Settings):
    verdict: Verdict | None
    """None until a profile is chosen."""
    reasons: tuple[str, ...] = ()
    """Sentences that say why, the most important first."""
    provisional: bool = False
    """The verdict rests on objects that no person has verified yet."""
    figures: tuple[Figure, ...] = ()
    differential: tuple[Figure, ...] = ()
    histogram: Histogram | None = None
    checks: tuple[Check, ...] = ()

    @property
    def flagged(self) -> bool:
        return self.verdict in ("atypical", "suspicious")
