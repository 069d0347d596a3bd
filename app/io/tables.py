"""Tables as people have them: delimited text, gzipped or not, and spreadsheets."""

import csv
import gzip
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from python_calamine import CalamineError, CalamineWorkbook

from smearscan.configs.errors import UserError

MAX_MEGABYTES = 500
HEADER_ROWS = 200
NUMBERED_ROWS = 3
SEPARATORS = ("\t", ";", ",", "|", " ")
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
YES, NO = {"true", "yes", "y", "1"}, {"false", "no", "n", "0"}
SUMMARY = (
    r"(?:grand |sub)?(?:total|sum|mean|average|median|count|(?:min|max)(?:imum)?"
    r"|sd|std|st(?:d|andard)?\.? ?dev(?:iation)?)s?[.:]?"
)
ASIDE = re.compile(rf"|#(?:\W.*)?|```\w*|{SUMMARY}", re.IGNORECASE)
"""The first cell of a row that is empty, a comment, a code fence or a summary."""

Row = Sequence[str]
Columns = Mapping[str, Collection[str]]


@dataclass(frozen=True)
class _Sheet:
    header: Row
    line: int
    """The header's line, from 1."""
    rows: Iterator[Row]


def read_table(
    path: Path, columns: Columns, optional: Collection[str] = (), extra: Columns | None = None
) -> pd.DataFrame:
    """The wanted columns as stripped text, indexed by line number.

    `columns` maps each name to its other spellings; case, spaces and punctuation do not matter.
    The header is the first row with one of them and all that are not `optional`. `extra` columns
    are read too where they exist.
    Titles, comments, empty rows, repeated headers and summary rows are left out.
    """
    wanted = _spellings(columns)
    try:
        data = _contents(path)
        if data.startswith(WORKBOOK_STARTS):
            sheet = _find_sheet(path, data, wanted, optional)
        else:
            sheet = _find_separator(
                str(charset_normalizer.from_bytes(data).best()), wanted, optional
            )
        if sheet is None:
            required = " and ".join(name for name in columns if name not in optional)
            raise UserError(
                f"{path} has no header row with the column {required or ' or '.join(columns)}. "
                "Put the column names above the values."
            )
        return _collect(path, sheet, wanted | _spellings(extra or {}))
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, CalamineError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(f"Cannot read {path}: {cause}. Check it, or export it again.") from error


def numbers(path: Path, cells: "pd.Series[str]") -> NDArray[np.float64]:
    """A column of `read_table` with a point or a comma for decimals. Missing values give NaN."""
    try:
        return np.asarray(cells).astype(np.float64)
    except ValueError:
        return np.array([_number(path, line, cell) for line, cell in cells.items()])


def truths(path: Path, cells: "pd.Series[str]") -> NDArray[np.bool_]:
    """A column of `read_table` that says yes or no."""
    words = cells.str.lower()
    if len(wrong := cells[~words.isin(YES | NO)]):
        raise UserError(
            f"{path}, line {wrong.index[0]}: {cells.name} is {wrong.iloc[0][:40]!r}. "
            "Write true or false."
        )
    return np.asarray(words.isin(YES))


def _number(path: Path, line: object, cell: str) -> float:
    text = unicodedata.normalize("NFKC", cell).lstrip("'").replace(",", ".").replace("−", "-")
    try:
        return np.nan if text.lower() in MISSING else float(text)
    except ValueError:
        raise UserError(
            f"{path}, line {line}: {cell[:40]!r} is not a number. Correct it or remove the row."
        ) from None


def _contents(path: Path) -> bytes:
    limit = MAX_MEGABYTES * 2**20
    with path.open("rb") as file:
        data = (gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file).read(
            limit + 1
        )
    size = len(data)
    if data.startswith(WORKBOOK_STARTS[0]) and size <= limit:
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
    if size > limit:
        raise UserError(f"{path} holds over {MAX_MEGABYTES} MB. Export only the columns needed.")
    return data


def _find_separator(text: str, wanted: Columns, optional: Collection[str]) -> _Sheet | None:
    """The header shows the separator, so a decimal comma is never taken for one."""
    best = None
    for separator in SEPARATORS:
        if separator == " " and best:
            break
        lines = (match.group() for match in re.finditer(r"[^\r\n]*(?:\r*\n|\r)|.+", text))
        found = _find_header(_split(lines, separator), wanted, optional)
        if found and (best is None or len(found.header) > len(best[0].header)):
            best = found, separator
    if best is None:
        return None
    sheet, separator = best
    rows = _split(io.StringIO(text.replace("\r\r\n", "\n"), newline=None), separator)
    return _Sheet(sheet.header, sheet.line, islice(rows, sheet.line, None))


def _split(lines: Iterator[str], separator: str) -> Iterator[Row]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")


def _find_sheet(
    path: Path, data: bytes, wanted: Columns, optional: Collection[str]
) -> _Sheet | None:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    found = {}
    for name in book.sheet_names:
        page = book.get_sheet_by_name(name, load_merged_cells=False)
        cells = page.to_python(skip_empty_area=False)
        rows = ([str(cell).removesuffix(".0") for cell in row] for row in cells)
        if sheet := _find_header(rows, wanted, optional):
            found[name] = sheet
    if len(found) > 1:
        raise UserError(f"{path} has such a table on sheets {', '.join(found)}. Keep only one.")
    return next(iter(found.values()), None)


def _find_header(rows: Iterator[Row], wanted: Columns, optional: Collection[str]) -> _Sheet | None:
    for line, row in enumerate(islice(rows, HEADER_ROWS), 1):
        cells = set(map(plain, row))
        present = {name for name, spellings in wanted.items() if cells.intersection(spellings)}
        if present and present.union(optional).issuperset(wanted):
            return _Sheet(row, line, rows)
    return None


def _collect(path: Path, sheet: _Sheet, wanted: Columns) -> pd.DataFrame:
    places, width = _places(path, sheet.header, wanted), len(sheet.header)
    lines: list[int] = []
    cells: dict[str, list[str]] = {name: [] for name in places}
    takers = [(cells[name].append, place) for name, place in places.items()]
    numbered = 0 not in places.values()
    for line, row in enumerate(sheet.rows, sheet.line + 1):
        first = row[0].strip() if row else ""
        if not first[:1].isdigit():  # most rows start with a number, and there may be millions
            first = first or next(filter(None, map(str.strip, row)), "")
            if ASIDE.fullmatch(first) or row == sheet.header:
                continue
            # A statistic in any language would otherwise be read as one more cell.
            if numbered and len(lines) >= NUMBERED_ROWS and first[:1].isalpha():
                if any(row[place].strip() for place in places.values() if place < len(row)):
                    raise UserError(
                        f"{path}, line {line} starts with {first[:40]!r}, but the rows above are "
                        "numbered. Remove it if it is a summary, or else give it a number."
                    )
                continue
        numbered = numbered and first.isdigit()
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise UserError(
                    f"{path}, line {line} has more values than the header has names. "
                    "If commas mark decimals, save the file with semicolons between the columns."
                )
            row = [*row, *[""] * width]
        lines.append(line)
        for take, place in takers:
            take(row[place].strip())
    table = pd.DataFrame(cells, index=np.array(lines, np.int64), dtype=str)
    return table.iloc[np.flatnonzero((np.asarray(table) != "").any(axis=1))]


def _places(path: Path, header: Row, wanted: Columns) -> dict[str, int]:
    names, places = [plain(cell) for cell in header], {}
    for name, spellings in wanted.items():
        spelling = next((each for each in spellings if each in names), None)
        if spelling and names.count(spelling) > 1:
            raise UserError(f"{path} has two columns called {name}. Remove or rename one.")
        if spelling:
            places[name] = names.index(spelling)
    return places


def _spellings(columns: Columns) -> dict[str, Collection[str]]:
    return {name: [plain(each) for each in (name, *others)] for name, others in columns.items()}


def plain(name: str) -> str:
    """Without case, spaces and punctuation, which people type as they please."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).casefold()
