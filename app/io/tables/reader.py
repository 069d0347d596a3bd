"""From a file to a table in which every row is accounted for."""

import csv
import gzip
import io
import zipfile
import zlib
from pathlib import Path

from python_calamine import CalamineError

from smearscan.app.io.tables.delimited import read_delimited
from smearscan.app.io.tables.rows import Rows
from smearscan.app.io.tables.sheet import Layout
from smearscan.app.io.tables.table import Table
from smearscan.app.io.tables.workbook import read_workbook
from smearscan.configs.errors import UserError

MAX_MEGABYTES = 500
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: Path, layout: Layout) -> Table:
    """Each row that is not blank is read, or left out and accounted for, or named in an error."""
    try:
        data = _contents(path)
        read = read_workbook if data.startswith(WORKBOOK_STARTS) else read_delimited
        sheet = read(path, data, layout)
        table = Rows(path, sheet, layout).collect() if sheet else None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, CalamineError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(f"Cannot read {path}: {cause}. Check it, or export it again.") from error
    if table is None:
        names = (" or " if layout.measured else " and ").join(layout.keys)
        raise UserError(
            f"{path} has no header row with the column {names}. "
            "Put the column names above the values."
        )
    if not layout.measured:
        table.leave_out((table.cells == "").all(axis=1), "with no value")
    return table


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
