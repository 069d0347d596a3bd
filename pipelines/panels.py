"""The parts of a result: tables of figures and facts, shares, histograms and scatter plots."""

from typing import Annotated, Literal

from pydantic import Field

from smearscan.configs.settings import Settings

FROM_ANALYSER = "The analyser's "
"""An anonymous export drops the reasons that begin so, and the panels keyed `blood_count…`."""


def unit_text(unit: str) -> str:
    """For people. A figure's own unit is as HL7 wants it."""
    return "µm" if unit == "um" else unit.replace("10*9", "×10⁹").replace("10*12", "×10¹²")


class Figure(Settings):
    """One reported number. Its key is also its code in HL7."""

    key: str
    title: str
    value: float | None
    unit: str = ""
    decimals: int = 0
    interval: tuple[float, float] | None = None
    """The 95 % interval, in the same unit."""
    count: int | None = None
    reference: tuple[float, float] | None = None
    """The patient's reference range, in the same unit."""
    flag: Literal["", "L", "H"] = ""
    """Whether it is below or above that range, or else the profile's limits."""

    @property
    def reference_text(self) -> str:
        return "{:g} to {:g}".format(*self.reference) if self.reference else ""

    @property
    def text(self) -> str:
        if self.value is None:
            return "n/a"
        return f"{self.value:.{self.decimals}f} {unit_text(self.unit)}".rstrip()

    @property
    def interval_text(self) -> str:
        if self.interval is None:
            return ""
        return "{1:.{0}f} to {2:.{0}f}".format(self.decimals, *self.interval)


class Axis(Settings):
    """A column of the objects, as the axis of a chart."""

    column: str
    title: str
    """With the unit, as in "Area (µm²)"."""
    marks: tuple[float, ...] = ()
    """Values that mean something, such as thresholds. They replace the usual ticks."""


class _Panel(Settings):
    key: str
    """Stays the same from release to release, which the title need not."""
    title: str
    report_only: bool = False
    """The window, where room is short, leaves its chart out."""


class FigureTable(_Panel):
    kind: Literal["figures"] = "figures"
    figures: tuple[Figure, ...]


class Shares(_Panel):
    """Figures in one unit, which are listed and also drawn as bars with their intervals."""

    kind: Literal["shares"] = "shares"
    figures: tuple[Figure, ...] = Field(min_length=1)


class Histogram(_Panel):
    kind: Literal["histogram"] = "histogram"
    x: Axis
    edges: tuple[float, ...] = Field(min_length=2)
    counts: tuple[int, ...]
    """One for each bin. The last bin also holds all that lies beyond it."""
    logarithmic: bool = True
    """So that one cell, which can decide a case, shows beside thousands."""


class ScatterPlot(_Panel):
    """A dot for each accepted object. It is drawn only where the objects are at hand."""

    kind: Literal["scatter"] = "scatter"
    x: Axis
    y: Axis
    x_limits: tuple[float, float] | None = None
    """Dots beyond these are drawn at the edge. Without them, the axis spans the dots."""


class Fact(Settings):
    """One reported statement that is no number."""

    key: str
    title: str
    text: str
    typed: bool = False
    """A person typed it, so an anonymous export withholds it."""


class FactTable(_Panel):
    kind: Literal["facts"] = "facts"
    facts: tuple[Fact, ...]


Panel = Annotated[
    FigureTable | FactTable | Shares | Histogram | ScatterPlot, Field(discriminator="kind")
]
