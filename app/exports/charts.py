"""The chart of a result, drawn alike in the window, the report and `smearscan ploidy`."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import StrMethodFormatter

from smearscan.pipelines.result import Figure, Histogram, Result

BARS = "#3b6ea5"
LINES = "#8a8a8a"


def draw_result(axes: Axes, result: Result) -> None:
    """Draw the histogram or the differential, whichever the result has."""
    axes.spines[["top", "right"]].set_visible(False)
    if result.histogram:
        _draw_histogram(axes, result.histogram)
    elif result.differential:
        _draw_differential(axes, result.differential)


def _draw_histogram(axes: Axes, histogram: Histogram) -> None:
    axes.stairs(histogram.counts, histogram.edges, fill=True, color=BARS, zorder=2)
    for mark in histogram.marks:
        axes.axvline(mark, color=LINES, linewidth=0.7, linestyle=":", zorder=1)
    last = histogram.edges[-1]
    ticks = sorted({histogram.edges[0], *histogram.marks, last})
    if histogram.marks:
        axes.set_xticks(ticks, [f"{tick:g}{'+' * (tick == last)}" for tick in ticks])
    # One nucleus can decide a case, and must stay visible beside a peak of thousands.
    axes.set_yscale("symlog", linthresh=1, linscale=0.4)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_ylim(0, 1.5 * max(10, *histogram.counts))
    axes.set_xlim(histogram.edges[0], histogram.edges[-1])
    axes.set_xlabel(histogram.title)
    axes.set_ylabel("Count (log scale)")


def _draw_differential(axes: Axes, figures: Sequence[Figure]) -> None:
    rows = np.arange(len(figures))
    axes.barh(rows, [figure.value or 0 for figure in figures], color=BARS, height=0.65)
    for row, figure in enumerate(figures):
        if figure.interval:
            axes.plot(figure.interval, (row, row), color=LINES, marker="|", linewidth=1.2)
    axes.set_yticks(rows, [figure.title for figure in figures])
    axes.set_ylim(len(figures) - 0.5, -0.5)
    axes.set_xlim(left=0)
    axes.set_xlabel(f"{figures[0].unit}, with 95 % intervals")
