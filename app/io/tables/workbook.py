"""Spreadsheets. Hidden and filtered rows are read like any others."""

import io
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineWorkbook, MergedCellsNotSupported

from smearscan.app.io.tables.sheet import Layout, Sheet
from smearscan.configs.errors import UserError


def read_workbook(path: Path, data: bytes, layout: Layout) -> Sheet | None:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    found = {}
    for name in book.sheet_names:
        page = book.get_sheet_by_name(name, load_merged_cells=False)
        cells = page.to_python(skip_empty_area=False)
        rows = ([str(cell).removesuffix(".0") for cell in row] for row in cells)
        if sheet := layout.find_header(enumerate(rows, 1)):
            found[name] = sheet
    if len(found) > 1:
        raise UserError(f"{path} has such a table on sheets {', '.join(found)}. Keep only one.")
    for name, sheet in found.items():
        # A measurement that spans rows is still one measurement.
        return sheet if layout.measured else _unmerge(book, name, sheet)
    return None


def _unmerge(book: CalamineWorkbook, name: str, sheet: Sheet) -> Sheet:
    """A cell that is merged over several rows holds for each of them."""
    try:
        ranges = book.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges
    except MergedCellsNotSupported:
        return sheet
    rows = {line: list(row) for line, row in sheet.rows}
    for (top, left), (bottom, _) in ranges:
        if left < len(rows.get(top + 1, ())):
            for line in range(top + 2, min(bottom + 1, sheet.line + len(rows)) + 1):
                rows[line][left] = rows[top + 1][left]
    return replace(sheet, rows=iter(rows.items()))
