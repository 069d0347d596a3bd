"""One row an object, or a cell of a table, rejected ones too."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic_core import to_json

from smearscan.app.case.table import in_source_pixels
from smearscan.app.exports.case_view import CaseView
from smearscan.pipelines.cell_tables import TableKind

FIRST_COLUMNS = (
    *("image", "x_px", "y_px", "x_um", "y_um"),
    *("accepted", "reject_reason", "label", "confidence"),
)
FIRST_CELL_COLUMNS = ("image", "x_px", "y_px", "label")
FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])')
"""Where a formula could start. Many spreadsheets also begin a new cell at a semicolon or a tab."""
ROWS_AT_ONCE = 2000


def write(source: CaseView, path: Path, cells: TableKind | None = None) -> None:
    rows, first = source.table, (*FIRST_COLUMNS, *source.case.rules().leading_columns)
    if cells:
        rows, first = source.cells(cells.name), (*FIRST_CELL_COLUMNS, *cells.leading_columns)
    table = in_source_pixels(rows, source.fields)
    table = table.reindex(columns=list(dict.fromkeys([*first, *table.columns])))
    table = table.assign(slide_id=source.identifiers.slide_id, simulated=source.simulated)
    quality = (check for check in source.result.checks if check.precondition != "identity")
    passed = source.complete and not any(check.fails for check in quality)
    table["adequate"] = passed or source.result.verdict == "suspicious"
    table["provisional"] = source.result.provisional
    _write_rows(table.reset_index(), path)


def _write_rows(table: pd.DataFrame, path: Path) -> None:
    """`to_csv` takes five times as long, nearly all of it over the digits."""
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(map(_quoted, table.columns)) + "\r\n")
        for start in range(0, len(table), ROWS_AT_ONCE):
            columns = (_texts(each) for _, each in table.iloc[start : start + ROWS_AT_ONCE].items())
            file.writelines(f"{','.join(row)}\r\n" for row in zip(*columns, strict=True))


def _texts(column: "pd.Series[Any]") -> list[str]:
    if column.dtype.kind in "biuf":
        listed = to_json(column.tolist(), inf_nan_mode="constants").decode()
        return listed[1:-1].replace("NaN", "").replace("Infinity", "inf").split(",")
    codes, values = column.factorize()
    texts = [*(_quoted(FORMULA.sub("'", str(value))) for value in values), ""]
    return [texts[code] for code in codes.tolist()]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",\r\n]', text) else text
