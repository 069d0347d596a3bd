"""A picture of one or several ploidy results."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from PIL import Image

from smearscan.app.case.text import verdict_text
from smearscan.app.exports.chart_template import chart_values
from smearscan.app.exports.charts import charts_of
from smearscan.app.exports.target import publishing
from smearscan.app.exports.typesetting import typeset
from smearscan.app.io.images.discovery import display_names
from smearscan.pipelines.dna.ploidy import nuclei_text
from smearscan.pipelines.result import Result

TEMPLATE = Path(__file__).with_name("plot.typ")
RASTER_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".tif": "TIFF"}


def save_plot(
    results: Sequence[tuple[Path, Result]], rule: str, out: Path, overwrite: bool
) -> None:
    """The charts of each table, in the format that the suffix of `out` names."""
    names = display_names([path for path, _ in results])
    files: dict[str, bytes] = {}
    tables = [
        {
            "title": _title(name, result),
            "reasons": " ".join(result.reasons),
            "charts": [chart_values(chart, files) for chart in charts_of(result)],
        }
        for name, (_, result) in zip(names, results, strict=True)
    ]
    values = {"rule": rule, "tables": tables, "columns": math.ceil(math.sqrt(len(tables) / 2))}
    with publishing(out, (), overwrite) as draft:
        draft.write_bytes(_render(values, files, out.suffix.lower()))


def _title(name: str, result: Result) -> str:
    nuclei = nuclei_text(sum(result.histogram.counts) if result.histogram else 0)
    return f"{name}, {nuclei}: {verdict_text(result)}"


def _render(values: dict[str, Any], files: dict[str, bytes], suffix: str) -> bytes:
    if suffix == ".pdf":
        return typeset(TEMPLATE, values, files)
    if suffix == ".svg":
        # Its letters are outlines, so the title is all that a screen reader or a search finds.
        title = f"><title>{escape(values['rule'])}</title>".encode()
        return typeset(TEMPLATE, values, files, "svg").replace(b">", title, 1)
    png = typeset(TEMPLATE, values, files, "png", ppi=150 if values["columns"] < 3 else 75)
    picture = io.BytesIO()
    Image.open(io.BytesIO(png)).convert("RGB").save(picture, RASTER_FORMATS[suffix])
    return picture.getvalue()
