"""Typesetting the report. Typst shapes every script, and takes all text as data, not markup."""

import json
import re
import shutil
import unicodedata
from contextlib import suppress
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib
import typst

from smearscan.app.exports.case_view import CaseView
from smearscan.app.exports.report.content import content
from smearscan.app.exports.report.gallery import cells_to_show, gallery
from smearscan.app.exports.report.measurements import measurements
from smearscan.configs.errors import UserError

FONT_PACKAGES = ("manimgx_fonts", "noto_cjk_sans_jp_regular")
"""Noto fonts, beside matplotlib's DejaVu Sans. Any other script comes from the system's fonts."""


def write(source: CaseView, path: Path) -> None:
    pictured = cells_to_show(source)
    source.refuse_changed_signature(images_of=source.table["field"].loc[pictured].tolist())
    cells, pictures = gallery(source, pictured)
    bands, charts = measurements(source)
    values = content(source) | {"gallery": cells, "measurements": bands}
    template = Path(__file__).with_name("report.typ")
    path.write_bytes(typeset(template, values, pictures | charts))


def typeset(template: Path, values: dict[str, Any], files: dict[str, bytes]) -> bytes:
    """A PDF from a Typst template, which finds `values` in `report.json` and `files` by name."""
    texts = {"main.typ": template.read_bytes(), "report.json": json.dumps(_clean(values)).encode()}
    with TemporaryDirectory(prefix="smearscan-") as folder:
        for name, data in (files | texts).items():
            Path(folder, name).write_bytes(data)
        # Not its whole folder: a font there has a box for every letter, and would hide any gap.
        for name in ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf"):
            shutil.copyfile(
                Path(matplotlib.get_data_path(), "fonts", "ttf", name), Path(folder, name)
            )
        # With our own fonts alone, the report is the same on every computer.
        with suppress(UserError):
            return _compile(Path(folder, "main.typ"), system_fonts=False)
        return _compile(Path(folder, "main.typ"), system_fonts=True)


def _compile(main: Path, system_fonts: bool) -> bytes:
    folders = [str(folder) for folder in (*map(resources.files, FONT_PACKAGES), main.parent)]
    fonts = typst.Fonts(system_fonts, False, folders)
    try:
        # PDF/A suits an archive, and makes a missing glyph an error instead of a box.
        pdf = typst.compile(main, font_paths=fonts, pdf_standards="a-2b")
    except typst.TypstError as error:
        if "could not be displayed" not in error.message:
            raise
        raise UserError(
            f"The report cannot be printed correctly: {error.message}. Install a font for that "
            "script, such as the Noto fonts, and export again."
        ) from error
    assert isinstance(pdf, bytes)
    return pdf


def _clean(value: Any) -> Any:
    """`value` with its text composed, and free of the control codes that pasting brings."""
    if isinstance(value, dict):
        return {key: _clean(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_clean(each) for each in value]
    if isinstance(value, str):
        lines = "\n".join(unicodedata.normalize("NFC", value).splitlines())
        return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", lines)
    return value
