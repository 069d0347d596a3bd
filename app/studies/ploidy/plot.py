"""A picture of one or several ploidy results."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from smearscan.app.exports.charts import charts_of
from smearscan.app.exports.plots import plot
from smearscan.app.exports.target import publishing
from smearscan.app.io.images.discovery import display_names
from smearscan.pipelines.dna.ploidy import nuclei_text
from smearscan.pipelines.result import Result


def save_plot(
    results: Sequence[tuple[Path, Result]], rule: str, out: Path, overwrite: bool
) -> None:
    """The charts of each table, in the format that the suffix of `out` names."""
    names = display_names([path for path, _ in results])
    charts = [
        (_title(name, result), chart)
        for name, (_, result) in zip(names, results, strict=True)
        for chart in charts_of(result)
    ]
    columns = math.ceil(math.sqrt(len(charts) / 2))
    rows = math.ceil(len(charts) / columns)
    figure = Figure(figsize=(7 * columns, 3.5 * rows), layout="constrained")
    figure.suptitle(rule, size=10, color="dimgrey", parse_math=False, wrap=True)
    for place, (title, chart) in enumerate(charts, 1):
        axes = figure.add_subplot(rows, columns, place)
        plot(axes, chart)
        axes.set_title(title, size=10, parse_math=False)
    with publishing(out, (), overwrite) as draft:
        figure.savefig(draft, format=out.suffix[1:].lower(), dpi=150 if columns < 3 else 75)


def _title(name: str, result: Result) -> str:
    nuclei = nuclei_text(sum(result.histogram.counts) if result.histogram else 0)
    why = textwrap.fill(" ".join(result.reasons), 85, max_lines=2)
    return f"{name}, {nuclei}: {result.verdict}\n{why}"
