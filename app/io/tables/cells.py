"""What the cells of a table say: names, numbers, yes or no."""

import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from smearscan.configs.errors import UserError

MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"}
YES, NO = {"true", "yes", "y", "1"}, {"false", "no", "n", "0"}
NUMBER = re.compile(r"['+−-]?[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?")


def plain(name: str) -> str:
    """Without case, spaces and punctuation, which people type as they please."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name)).casefold()


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.strip()))


def decimals(cell: str) -> int:
    """How many digits follow the decimal mark."""
    found = re.search(r"[.,](\d*)", cell)
    return len(found[1]) if found else 0


def numbers(path: Path, cells: "pd.Series[str]") -> NDArray[np.float64]:
    """A column of a table with a point or a comma for decimals. Missing values give NaN."""
    try:
        return np.asarray(cells).astype(np.float64)
    except ValueError:
        return np.array([_number(path, line, cell) for line, cell in cells.items()])


def truths(path: Path, cells: "pd.Series[str]") -> NDArray[np.bool_]:
    """A column of a table that says yes or no."""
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
