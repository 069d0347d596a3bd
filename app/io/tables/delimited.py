"""Delimited text. The header shows the separator, so a decimal comma is never taken for one."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import charset_normalizer

from smearscan.app.io.tables.cells import is_number
from smearscan.app.io.tables.sheet import Layout, Record, Row, Sheet, cells_at, is_datum
from smearscan.configs.errors import UserError

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = ("\t", ";", ",", "|", " ")
# Offered every code page, the library takes the few accents of a table for some rare one.
ENCODINGS = [
    *("ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"),
    *("cp1252", "cp1251", "cp932", "gb2312", "euc_kr", "latin_1"),
]
LINE = re.compile(r"[^\n]*\n|.+")
ZEROED = re.compile(r"\n\x00|\x00{256}")
"""What a failed write leaves, as against the padding of a text of fixed width."""


def read_delimited(path: Path, data: bytes, layout: Layout) -> Sheet | None:
    text = str(charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=10).best())
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    sheet = _find_header(path, text, layout)
    if sheet is None:
        if '"' in text and _find_header(path, text.replace('"', ""), layout):
            raise _open_quote(path, _line_at(text, text.index('"')))
        return None
    if "\0" in text and (lost := ZEROED.search(text)):
        line = _line_at(text, lost.end() - 1)
        raise UserError(f"{path} is damaged at line {line}, which is not text. Copy it again.")
    lines = io.StringIO(text)
    if '"' in text:
        check = partial(_refuse_joined_rows, path, text.split("\n"), sheet, layout)
        rows = _records(path, lines, sheet.separator, check)
    else:
        rows = enumerate(_split(lines, sheet.separator), 1)
    open_line = 0 if text.endswith("\n") else _line_at(text, len(text))
    return replace(sheet, rows=islice(rows, len(sheet.above) + 1, None), open_line=open_line)


def _find_header(path: Path, text: str, layout: Layout) -> Sheet | None:
    best = None
    for separator in SEPARATORS:
        if separator == " " and best:
            break
        lines = (match.group() for match in LINE.finditer(text))
        found = layout.find_header(_records(path, lines, separator))
        if found and (best is None or len(found.header) > len(best.header)):
            best = replace(found, separator=separator)
    return best


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=strict)


def _records(
    path: Path,
    lines: Iterable[str],
    separator: str,
    check: Callable[[Row, int, int], None] | None = None,
) -> Iterator[Record]:
    """`check` is given each row that spans lines, with its first and last."""
    reader, line = _split(lines, separator), 1
    try:
        for row in reader:
            if check and reader.line_num > line:
                check(row, line, reader.line_num)
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"{path}, line {line}: a cell does not end. Close or remove its quotation mark."
        ) from None


def _refuse_joined_rows(
    path: Path, lines: list[str], sheet: Sheet, layout: Layout, row: Row, first: int, last: int
) -> None:
    """A quoted cell may span lines, but must end, and must hold no other row."""
    spanned, keys = lines[first - 1 : last], layout.key_places(path, sheet.header)
    if not _is_closed(spanned, sheet.separator):
        raise _open_quote(path, first)
    if keys[0] < len(row):
        del spanned["".join(row[: keys[0]]).count("\n")]
    # Where the row's own keys are mere words, any words in their places may be another row's.
    words = first > sheet.line and not (layout.measured or any(map(is_datum, cells_at(row, keys))))
    for cells in _readings(spanned, sheet.separator, keys):
        if any(map(is_number if layout.measured else is_datum, cells)) or (words and all(cells)):
            raise _open_quote(path, first, last)


def _is_closed(lines: list[str], separator: str) -> bool:
    try:
        return bool(list(_split(lines, separator, strict=True)))
    except csv.Error:
        return False


def _readings(lines: list[str], separator: str, keys: list[int]) -> Iterator[Row]:
    """The key cells of each line by itself, with its quotation marks and without."""
    for line in lines:
        for spelling in (line, line.replace('"', "")):
            yield cells_at(next(_split([spelling], separator)), keys)


def _line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _open_quote(path: Path, line: int, last: int = 0) -> UserError:
    reach = f"joins the rows down to line {last} into one" if last else "is not closed"
    return UserError(f"{path}, line {line}: a quotation mark {reach}. Close it or remove it.")
