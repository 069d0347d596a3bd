"""Painting charts with matplotlib, for reports and picture files."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from smearscan.app.exports.charts import Chart

BARS = "#3b6ea5"
LINES = "#8a8a8a"
DOTS_DPI = 300


def plot(axes: Axes, chart: Chart) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    for axis, scale in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        axis.set_ticks(*zip(*scale.labels, strict=True), parse_math=False)
        axis.set_label_text(scale.title, parse_math=False)
    axes.vlines(chart.x.fraction(chart.guides), 0, 1, LINES, ":", linewidth=0.7, zorder=1)
    corners = chart.bars[:, np.array([(0, 1), (2, 1), (2, 3), (0, 3)])]
    # The outline closes the hairline that a viewer leaves between neighbouring bars.
    axes.add_collection(PolyCollection(list(corners), color=BARS, linewidth=0.2, zorder=2))
    for left, right, height in chart.whiskers:
        axes.plot((left, right), (height, height), color=LINES, marker="|", clip_on=False)
    if len(chart.dots):
        across, up = chart.dots.T
        axes.scatter(across, up, 5, BARS, linewidths=0, clip_on=False, rasterized=True)
    axes.set(xlim=(0, 1), ylim=(0, 1))


def chart_svg(chart: Chart) -> bytes:
    """For half the width of a page."""
    rows = len(chart.row_values)
    figure = Figure(figsize=(4.8, 0.8 + 0.32 * rows if rows else 2.0), layout="constrained")
    plot(figure.add_subplot(), chart)
    return to_svg(figure)


def to_svg(figure: Figure) -> bytes:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", dpi=DOTS_DPI)
    return svg.getvalue()
