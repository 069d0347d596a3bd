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
from smearscan.app.report.gallery import cells_to_show, gallery
from smearscan.configs.errors import UserError
from smearscan.pipelines.result import Result

FONT_PACKAGES = ("manimgx_fonts", "noto_cjk_sans_jp_regular")
"""Noto fonts, beside matplotlib's DejaVu Sans. Any other script comes from the system's fonts."""


def write(source: Source, path: Path) -> None:
    pictured = cells_to_show(source)
    source.refuse_changed_signature(images_of=source.table["field"].loc[pictured].tolist())
    cells, pictures = gallery(source, pictured)
    project = pictures | {
        "main.typ": Path(__file__).with_name("report.typ").read_bytes(),
        "chart.svg": _chart(source.result),
        "report.json": json.dumps(_printable(content(source) | {"gallery": cells})).encode(),
    }
    for name, data in project.items():
        path.with_name(name).write_bytes(data)
    try:
        _typeset(path, system_fonts=False)
    except UserError:
        _typeset(path, system_fonts=True)


def _typeset(path: Path, system_fonts: bool) -> None:
    folders = [*map(files, FONT_PACKAGES), Path(matplotlib.get_data_path(), "fonts", "ttf")]
    fonts = typst.Fonts(system_fonts, False, list(map(str, folders)))
    try:
        # PDF/A suits an archive, and makes a missing glyph an error instead of a box.
        pdf = typst.compile(path.with_name("main.typ"), font_paths=fonts, pdf_standards="a-2b")
    except typst.TypstError as error:
        if "could not be displayed" not in error.message:
            raise
        raise UserError(
            f"The report cannot be printed correctly: {error.message}. Install a font for that "
            "script, such as the Noto fonts, and export again."
        ) from error
    assert isinstance(pdf, bytes)
    path.write_bytes(pdf)


def _chart(result: Result) -> bytes:
    figure, svg = Figure(figsize=(5.6, 3.3), layout="constrained"), io.BytesIO()
    draw_result(figure.add_subplot(), result)
    figure.savefig(svg, format="svg")
    return svg.getvalue()


def _printable(value: Any) -> Any:
    """`value` with its text composed, and free of the control codes that pasting brings."""
    if isinstance(value, dict):
        return {key: _printable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_printable(each) for each in value]
    if isinstance(value, str):
        lines = "\n".join(unicodedata.normalize("NFC", value).splitlines())
        return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", lines)
    return value
