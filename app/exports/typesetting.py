"""Typesetting with Typst, which shapes every script and takes all text as data, not markup."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import matplotlib
import typst

from smearscan.configs.errors import UserError

STYLE = Path(__file__).with_name("style.typ")
FONTS = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf")
"""From matplotlib. Another of its fonts has a box for every letter, and would hide a gap."""
BOX_FONT = re.compile(rb"/(?:BaseFont|FontName) ?/[\w+.]*LastResort")
"""The system may have such a font too."""
REMEDY = (
    "Install a font for that script, and try again. On Windows, add the language's supplemental "
    "fonts under Optional features; on Debian, install fonts-noto-core and fonts-noto-cjk."
)


def typeset(
    template: Path,
    values: dict[str, Any],
    files: dict[str, bytes],
    format: Literal["pdf", "svg", "png"] = "pdf",
    ppi: float | None = None,
) -> bytes:
    """A template finds `values` in `report.json`, and `files` and `style.typ` by name."""
    with _project(template, values, files) as main:
        try:
            # With our own fonts alone it is quick, and the same on every computer.
            pdf = _archival_pdf(main, fonts := typst.Fonts(False, False, [main.parent]))
        except UserError:
            pdf = _archival_pdf(main, fonts := typst.Fonts(True, False, [main.parent]))
        if format == "pdf":
            return pdf
        picture = typst.compile(main, font_paths=fonts, format=format, ppi=ppi)
    assert isinstance(picture, bytes)
    return picture


@contextmanager
def _project(template: Path, values: dict[str, Any], files: dict[str, bytes]) -> Iterator[Path]:
    """A folder with all that Typst may read. Gives the template's path in it."""
    shipped = Path(matplotlib.get_data_path(), "fonts", "ttf")
    copied = (template, STYLE, *(shipped / name for name in FONTS))
    files = files | {path.name: path.read_bytes() for path in copied}
    files["report.json"] = json.dumps(_clean(values)).encode()
    with TemporaryDirectory(prefix="smearscan-") as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        yield Path(folder, template.name)


def _archival_pdf(main: Path, fonts: typst.Fonts) -> bytes:
    """PDF/A suits an archive, and makes a missing glyph an error instead of a box."""
    try:
        pdf = typst.compile(main, font_paths=fonts, pdf_standards="a-2b")
    except typst.TypstError as error:
        if "could not be displayed" not in error.message:
            raise
        raise UserError(_no_font(error.message)) from error
    assert isinstance(pdf, bytes)
    if BOX_FONT.search(pdf):
        raise UserError(_no_font(""))
    return pdf


def _no_font(message: str) -> str:
    quoted = re.search(r'the text `?"(.+?)"', message)
    letters = f'"{quoted[1]}"' if quoted else "some of its letters"
    return f"The text cannot be printed: no font on this computer has {letters}. {REMEDY}"


def _clean(value: Any) -> Any:
    """`value` with its text composed, and free of control codes and undecodable bytes."""
    if isinstance(value, dict):
        return {key: _clean(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_clean(each) for each in value]
    if isinstance(value, str):
        lines = "\n".join(unicodedata.normalize("NFC", value).splitlines())
        return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", " ", lines)
    return value
