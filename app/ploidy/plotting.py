"""A picture of one or several ploidy results."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from smearscan.app.charts import draw_result
from smearscan.configs.errors import UserError
from smearscan.pipelines.result import Result


def save_plot(results: Sequence[tuple[Path, Result]], out: Path) -> None:
    """One histogram a table, in the format that the suffix of `out` names."""
    columns = math.ceil(math.sqrt(len(results) / 2))
    rows = math.ceil(len(results) / columns)
    figure = Figure(figsize=(7 * columns, 3.5 * rows), layout="constrained")
    for place, (path, result) in enumerate(results, 1):
        axes = figure.add_subplot(rows, columns, place)
        draw_result(axes, result)
        why = textwrap.shorten(" ".join(result.reasons), 85)
        axes.set_title(f"{path.name}: {result.verdict}\n{why}", size=10, parse_math=False)
    try:
        figure.savefig(out, dpi=150 if columns < 3 else 75)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot write the plot {out}: {error}.") from error
