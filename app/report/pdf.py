"""Typesetting the report. Typst shapes every script, and takes all text as data, never as markup."""

import io
import json
import re
import unicodedata
from importlib.resources import files
from pathlib import Path
from typing import Any

import matplotlib
import typst
from matplotlib.figure import Figure

from smearscan.app.charts import draw_result
from smearscan.app.exports.source import Source
from smearscan.app.report.content import content
from smearscan.app.report.gallery import gallery
from smearscan.configs.errors import UserError
from smearscan.pipelines.result import Result

FONT_PACKAGES = (
    "fontpkg_noto_sans_arabic",
    "fontpkg_noto_sans_devanagari",
    "noto_cjk_sans_jp_regular",
)
"""With matplotlib's DejaVu Sans. Any other script comes from the system's fonts."""


def write(source: Source, path: Path) -> None:
    source.refuse_changed_signature()
    cells, pictures = gallery(source)
    values = _printable(content(source) | {"gallery": cells})
    project: Any = pictures | {
        "main.typ": Path(__file__).with_name("report.typ").read_bytes(),
        "chart.svg": _chart(source.result),
        "report.json": json.dumps(values).encode(),
    }
    try:
        # PDF/A suits an archive, and makes a missing glyph an error instead of a box.
        pdf = typst.compile(project, font_paths=fonts(), pdf_standards="a-2b")
    except typst.TypstError as error:
        if "could not be displayed" not in error.message:
            raise
        raise UserError(
            f"The report cannot be printed correctly: {error.message}. Install a font for that "
            "script, such as the Noto fonts, and export again."
        ) from error
    assert isinstance(pdf, bytes)
    path.write_bytes(pdf)


def fonts(system: bool = True) -> typst.Fonts:
    folders = [str(files(package)) for package in FONT_PACKAGES]
    return typst.Fonts(
        system, False, [*folders, str(Path(matplotlib.get_data_path(), "fonts", "ttf"))]
    )


def _chart(result: Result) -> bytes:
    figure, svg = Figure(figsize=(5.6, 3.3), layout="constrained"), io.BytesIO()
    draw_result(figure.add_subplot(), result)
    figure.savefig(svg, format="svg")
    return svg.getvalue()


def _printable(value: Any) -> Any:
    """`value` with its text composed, and free of the control codes that scanners and pasting add."""
    if isinstance(value, dict):
        return {key: _printable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_printable(each) for each in value]
    if isinstance(value, str):
        lines = "\n".join(unicodedata.normalize("NFC", value).splitlines())
        return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", lines)
    return value
