"""Faults that leave every row well formed, and show only in a column as a whole."""

import re

import numpy as np

from smearscan.app.io.tables.cells import decimals
from smearscan.app.io.tables.summaries import BESIDE, MARK, REPEATED_HEADER
from smearscan.app.io.tables.table import Table

SEMICOLONS = "If commas mark decimals, save the file with semicolons between the columns."
EVEN_ROWS = (20, 60)
"""The fewest and the most last rows whose decimals are compared."""


def refuse_second_table(table: Table) -> None:
    """A header may recur on each page, but then the numbering goes on."""
    if MARK not in table.cells:
        return
    marks = np.asarray(table.cells[MARK])
    for line in table.left_out.get(REPEATED_HEADER, ()):
        at = table.cells.index.searchsorted(line)
        if 0 < at < len(marks) and marks[at - 1] != marks[at] == marks[0] in ("0", "1"):
            raise table.fault(
                line,
                "a second table starts here, numbered anew. Give each case its own file; "
                "if both are of one case, remove this header.",
            )


def refuse_split_values(table: Table, numbers_beside: bool) -> None:
    """`1,02` between commas reads as 1, and as 02 in the next column."""
    values, beside = np.asarray(table.cells.iloc[:, 0]), np.asarray(table.cells[BESIDE])
    whole = np.fromiter(map(str.isdigit, values), bool, len(values))
    split = [at for at in np.flatnonzero(whole) if beside[at].isdigit()]
    if numbers_beside:
        split = [at for at in split if re.match(r"0\d", beside[at])] if whole.all() else []
    if split:
        number = f"{values[split[0]]},{beside[split[0]]}"
        line = table.cells.index[int(split[0])]
        raise table.fault(line, f"{number} may be one number or two. {SEMICOLONS}")


def refuse_cut_value(table: Table, open_line: int) -> None:
    """Only a table that gives every value the same decimals can show that the last is cut."""
    values = table.cells.iloc[-EVEN_ROWS[1] :, 0]
    if len(values) <= EVEN_ROWS[0] or values.index[-1] != open_line:
        return
    *others, last = map(decimals, values)
    if len(set(others)) == 1 and last < others[0] and re.fullmatch(r"[\d.,]*", values.iloc[-1]):
        raise table.fault(
            open_line,
            f"the file ends within the value {values.iloc[-1]!r}, so it may be cut short. "
            "Copy it again or, if it is whole, end this line with a line break.",
        )
