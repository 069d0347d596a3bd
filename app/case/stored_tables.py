"""The cell tables in a case's index, and each as one frame with the reviewer's corrections."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from smearscan.app.case.database import Database
from smearscan.app.case.decisions import Decisions
from smearscan.app.case.records import FieldRecord
from smearscan.app.case.table import overlaid
from smearscan.app.case.table_codec import decode_table
from smearscan.pipelines.cell_tables import RAYS, Columns, TableKind

ROWS_A_FIELD = 1_000_000
"""A cell's id is its field's id times this, plus its row."""
SHORTLIST = "shortlist"
"""The stored column with a bit for each of the kind's shortlists that a cell got on."""
PICTURE_UM = "picture_um"
"""The stored column with the width that a cell's own picture shows, or 0 if it has none."""
MARKED, SHOWN = "mark cells", "cells shown"
"""The trail's actions."""


def read_tables(db: Database, name: str, after: int, last: int) -> dict[int, Columns]:
    """By field, for the ids above `after` and up to `last`."""
    query = """SELECT field, content FROM cell_tables
        WHERE name = ? AND field > ? AND field <= ? ORDER BY field"""
    return {key: decode_table(content) for key, content in db.execute(query, (name, after, last))}


def encoded_tables(db: Database, field_id: int) -> dict[str, bytes]:
    return dict(db.execute("SELECT name, content FROM cell_tables WHERE field = ?", (field_id,)))


def summed_tallies(records: Iterable[FieldRecord]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for record in records:
        totals.update(record.tallies)
    return totals


def machine_frame(
    kind: TableKind, tables: Mapping[int, Columns], records: Iterable[tuple[int, FieldRecord]]
) -> pd.DataFrame:
    parts = [_placed(key, tables[key], record) for key, record in records if key in tables]
    if not parts:
        names = ("field", "image", "x_px", "y_px", "x_um", "y_um", "label", "pictured")
        empty = pd.Index([], dtype="int64", name="id")
        frame = pd.DataFrame(index=empty, columns=[*names, *kind.leading_columns])
        return frame.astype({"field": int, "x_px": float, "y_px": float, "pictured": bool})
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return pd.DataFrame(columns).set_index("id")


def reviewed_frame(kind: TableKind, machine: pd.DataFrame, decisions: Decisions) -> pd.DataFrame:
    given: dict[str, dict[int, object]] = {name: {} for name in (*kind.marks, "accepted")}
    for edit in decisions.details(MARKED):
        if edit["table"] == kind.name:
            for name, value in edit["marks"].items():
                given[name].update(dict.fromkeys(edit["cells"], value))
    blank = {name: "" for name in kind.marks if name not in machine}
    frame = machine.assign(machine_label=machine["label"], accepted=True, **blank)
    return frame.assign(
        **{name: overlaid(frame[name], values) for name, values in given.items()},
        corrected=frame.index.isin([key for values in given.values() for key in values]),
        shown=frame.index.isin(shown_cells(kind, decisions)),
    )


def shown_cells(kind: TableKind, decisions: Decisions) -> list[int]:
    logged = (entry.details for entry in decisions.entries if entry.action == SHOWN)
    return [key for details in logged if details["table"] == kind.name for key in details["cells"]]


def _placed(field_id: int, columns: Columns, record: FieldRecord) -> Columns:
    count = len(columns["x_px"])
    x_um, y_um = record.to_um(columns["x_px"], columns["y_px"])
    return {
        "id": field_id * ROWS_A_FIELD + np.arange(count),
        "field": np.full(count, field_id),
        "image": np.full(count, record.image, object),
        "x_um": x_um.round(2),
        "y_um": y_um.round(2),
        **{
            name: each
            for name, each in columns.items()
            if name not in (RAYS, SHORTLIST, PICTURE_UM)
        },
        "pictured": columns[PICTURE_UM] > 0,
    }
