"""Totals, means and counts among measurements, which would be read as more measurements."""

import re
from collections import Counter

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from smearscan.app.io.tables.cells import decimals
from smearscan.app.io.tables.table import Table

MARK = "mark"
"""The first other column that most rows fill: their number, name, class or size."""
BESIDE = "beside"
"""The column next to the measurement, where a label may stand."""
SUMMARY, HEADING = "of summary", "naming a summary"
REPEATED_HEADER = "repeating the header"
WORDS = (
    r"total|sum|mean|average|avg|median|count|n|(?:min|max)(?:imum)?|sd|sem|cv|variance"
    r"|std|st(?:d|andard)?\.? ?dev(?:iation)?"
    r"|summe|gesamt|anzahl|mittel(?:wert)?|durchschnitt|standardabweichung"
    r"|somme|moyenne|m[ée]dian[ae]|[ée]cart[- ]type|nombre|effectif"
    r"|suma|soma|somma|totale|m[ée]dia|promedio|recuento|conteggio|contagem|m[áía]ximo|m[íi]nimo"
    r"|totaal|som|gemiddelde|aantal|summa|medel(?:värde)?|antal|razem|średnia"
    r"|итого|всего|сумма|среднее|合計|平均値?|合计|总计|平均值|합계|평균"
)
STATISTIC = re.compile(rf"(?:grand |sub-?)?(?:{WORDS})s?[.:=]?", re.IGNORECASE)
DIGIT = re.compile(r"\d")
EDGE_ROWS = 8
"""The most rows of summary that are sought above or below the data."""
PATTERN_ROWS = 3
SOLID_ROWS = 20
"""From this many values on, none equals their sum or count by chance."""
GROUP_ROWS = 10
EXACT_DECIMALS = 9
FEW_SHARE = 0.25

Values = NDArray[np.float64]


def names_statistic(cell: str) -> bool:
    return bool(STATISTIC.fullmatch(cell))


def leave_out_summaries(table: Table, column: str, values: Values) -> Values:
    """The `values` of the rows that stay. `table` has no row without a value.

    A row that breaks the table's pattern is left out if it equals a statistic of the others, and is
    otherwise an error. A row that keeps the pattern is data, however high its value.
    """
    texts = np.asarray(table.cells[column])
    unlike = _unlike_marks(table) | _labelled(table) | _headed(table) | _subtotals(texts, values)
    data = np.ones(len(values), bool)
    data[list(unlike)] = False
    unlike |= _edges(table, texts, values, np.flatnonzero(data))
    data[list(unlike)] = False
    whole = _statistics(values[data]) if unlike else []
    group: list[float] = []
    end = 0
    for at in sorted(unlike):
        if data[end:at].any():
            group = _statistics(values[end:at])
        end = at + 1
        if not _equals_any(values[at], texts[at], whole + group):
            raise table.fault(
                table.cells.index[at],
                f"{texts[at]} may be a summary, since the row {unlike[at]}. "
                "Remove it if it is one, or else fill it in like the others.",
            )
    table.leave_out(~data, SUMMARY)
    return values[data]


def _unlike_marks(table: Table) -> dict[int, str]:
    """The few rows that lack the number, name or size that the others have."""
    if MARK not in table.cells:
        return {}
    marks = np.asarray(table.cells[MARK])
    odd = np.flatnonzero(~np.strings.isdigit(marks.astype("U1"))).tolist()
    if not _few(odd, marks):
        odd = [
            at for at, mark in enumerate(marks) if not (mark[-1:].isdigit() or DIGIT.search(mark))
        ]
    if not _few(odd, marks):
        odd = [at for at in odd if not marks[at]]
    if not odd or not _few(odd, marks):
        return {}
    usual = np.setdiff1d(np.arange(len(marks)), odd, assume_unique=True)
    counts = [int(mark) for mark in marks[usual[:SOLID_ROWS]] if mark.isdecimal()]
    numbered = len(counts) >= PATTERN_ROWS and counts == sorted(set(counts))
    unlike = {}
    for at, after in zip(odd, np.searchsorted(usual, odd), strict=True):
        if 0 < after < len(usual):
            low, high = usual[after - 1], usual[after]
            # Amid the data, only unbroken numbering shows that a row is not one of them.
            if not (numbered and marks[low].isdecimal() and marks[high].isdecimal()):
                continue
            if int(marks[high]) - int(marks[low]) >= high - low:
                continue
        has = f"has {marks[at][:40]!r}" if marks[at] else "has nothing"
        unlike[at] = f"{has} where the others have such as {marks[usual[0]][:40]!r}"
    return unlike


def _few(odd: list[int], marks: NDArray[np.object_]) -> bool:
    usual = len(marks) - len(odd)
    return usual >= PATTERN_ROWS and len(odd) <= max(FEW_SHARE * len(marks), 1)


def _labelled(table: Table) -> dict[int, str]:
    """Rows that name a statistic, unless it is a remark on a numbered row, or a person's name."""
    name = MARK if MARK in table.cells else BESIDE
    if name not in table.cells:
        return {}
    words = np.asarray(table.cells[name])
    named = set(filter(names_statistic, set(words[_wordy(words)])))
    rows = [at for at, word in enumerate(words) if word in named] if named else []
    names = {word for word, count in Counter(words[rows]).items() if count > FEW_SHARE * len(words)}
    names |= {words[at] for at in rows if at and words[at - 1] == words[at]}
    return {at: f"says {words[at]!r}" for at in rows if words[at] not in names or len(rows) == 1}


def _wordy(cells: NDArray[np.object_]) -> list[int]:
    lettered = np.flatnonzero(np.strings.isalpha(cells.astype("U1"))).tolist()
    return [at for at in lettered if not cells[at][-1].isdigit()]


def _headed(table: Table) -> dict[int, str]:
    """Rows right under the name of a statistic."""
    below = table.cells.index.get_indexer(pd.Index(table.left_out.get(HEADING, []), int) + 1)
    first = max(len(table.cells) - EDGE_ROWS, 0) if MARK in table.cells else 0
    return {int(at): "stands under the name of one" for at in below if at >= first}


def _subtotals(texts: NDArray[np.object_], values: Values) -> dict[int, str]:
    """Rows that give the sum or the count of the rows since the last such."""
    unlike: dict[int, str] = {}
    start = end = 0
    sums = np.concatenate([[0], np.cumsum(values)])
    for at in np.flatnonzero(values >= GROUP_ROWS).tolist():
        # A group's sum and count may follow each other.
        low, high = (start, end) if at - 1 in unlike else (next(reversed(unlike), -1) + 1, at)
        exact = [sums[high] - sums[low]] if decimals(texts[at]) > 1 else []
        if high - low >= GROUP_ROWS and _equals_any(values[at], texts[at], [high - low, *exact]):
            unlike[at], start, end = "adds up the rows above", low, high
    return unlike


def _edges(
    table: Table, texts: NDArray[np.object_], values: Values, rows: NDArray[np.intp]
) -> dict[int, str]:
    """First or last rows that look like the others, but give their sum, count or exact mean."""
    unlike: dict[int, str] = {}
    for _ in ("last", "first"):
        ordered = values[rows]
        for size in range(1, min(EDGE_ROWS, len(rows) - SOLID_ROWS) + 1):
            body, edge = rows[:-size], rows[-size:]
            if why := _why_apart(table, texts, values, ordered[:-size], body, edge):
                unlike |= dict.fromkeys(edge.tolist(), why)
                rows = body
                break
        rows = rows[::-1]
    return unlike


def _why_apart(
    table: Table,
    texts: NDArray[np.object_],
    values: Values,
    others: Values,
    body: NDArray[np.intp],
    edge: NDArray[np.intp],
) -> str:
    lines = table.cells.index
    total, low, high = others.sum(), others.min(), others.max()
    for at in edge:
        exact = [total / len(body)] if decimals(texts[at]) >= EXACT_DECIMALS and low < high else []
        if _equals_any(values[at], texts[at], [total, len(body), *exact]):
            return "stands among the totals of the others"
    unbroken = abs(lines[body[-1]] - lines[body[0]]) == len(body) - 1
    above, below = sorted([lines[edge[0]], lines[body[-1]]])
    if unbroken and below - above > 1 and MARK not in table.cells and table.is_blank(above + 1):
        outside = values[edge].max() > high
        known = _statistics(others)
        if outside or all(_equals_any(values[at], texts[at], known) for at in edge):
            return "is set apart from the others"
    return ""


def _statistics(values: Values) -> list[float]:
    if len(values) < 2:
        return []
    mean, spreads = values.mean(), [values.std(), values.std(ddof=1)]
    found = [values.sum(), len(values), mean, np.median(values), values.min(), values.max()]
    found += [*spreads, spreads[1] ** 2, 100 * spreads[1] / mean, spreads[1] / len(values) ** 0.5]
    return [float(each) for each in found]


def _equals_any(value: float, text: str, statistics: list[float]) -> bool:
    """To the decimals written. A small whole number may be exact, so it gets no more leeway."""
    places = decimals(text) or (0 if value >= SOLID_ROWS else EXACT_DECIMALS)
    leeway = 0.51 * 10.0 ** -min(places, EXACT_DECIMALS)
    return any(abs(value - each) <= leeway for each in statistics)
