"""The table of objects: the machine's calls, with people's decisions laid over them."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from smearscan.app.case.annotations import UNANNOTATED, annotations
from smearscan.app.case.database import Database
from smearscan.app.case.decisions import CORRECTABLE, Decisions
from smearscan.app.case.records import FieldRecord
from smearscan.app.case.rows import FEATURE_TYPE

_STORED = np.dtype(
    [
        *[("id", "i8"), ("field", "i8"), ("added", "?")],
        *[("x_px", "f8"), ("y_px", "f8"), ("x_um", "f8"), ("y_um", "f8")],
        *[("machine_label", "O"), ("confidence", "f8"), ("unsure", "?")],
        *[("machine_reject_reason", "O"), ("feature_set", "i8"), ("features", "O")],
        ("machine_subtype", "O"),
    ]
)
COLUMNS = (
    *("field", "image", "x_px", "y_px", "x_um", "y_um", "accepted", "reject_reason", "label"),
    *("confidence", "unsure", "machine_label", "machine_reject_reason"),
    *("shown", "corrected", "added", "reference", "subtype", "machine_subtype"),
    *("unclassified", "first_label", "first_subtype"),
    *UNANNOTATED,
)
"""The features follow these."""


class ObjectTable:
    """Rows are never changed once stored, so each is read only once."""

    def __init__(self) -> None:
        self._stored: pd.DataFrame | None = None
        self._successors: dict[int, int | None] = {}

    def load(self, db: Database) -> None:
        known = self._stored
        if known is None or known.empty:
            self._stored = _read_objects(db, after=0)
        elif len(new := _read_objects(db, after=int(known.index[-1]))):
            self._stored = pd.concat([known, new])
        self._successors = dict(db.execute("SELECT object, successor FROM superseded"))

    def reviewed(self, decisions: Decisions) -> pd.DataFrame:
        assert self._stored is not None
        changes = {name: decisions.corrections(name, self._successors) for name in CORRECTABLE}
        stored = _with_final_calls(self._stored, decisions.final_calls)
        ids = stored.index
        touched = np.any([_among(ids, changed) for changed in changes.values()], axis=0)
        added = [edit["ids"][0] for edit in decisions.details("add")]
        replaced = [old for old, new in self._successors.items() if new]
        # An object that nothing replaces stays if a person corrected it.
        gone = _among(ids, replaced) | (_among(ids, self._successors) & ~touched)
        gone |= stored["added"].to_numpy() & ~_among(ids, added)
        # A confirmation is of one picture's call, so it does not pass to a better observation.
        touched |= _among(ids, decisions.ids("confirm"))
        gone |= _among(ids, decisions.seen_again) & ~touched
        label = overlaid(stored["machine_label"], changes["label"])
        reason = overlaid(stored["machine_reject_reason"], changes["reject_reason"])
        reference = overlaid(pd.Series(-1, ids, dtype=np.int8), changes["reference"])
        noted = annotations(decisions, self._successors)
        table = stored.assign(
            accepted=np.asarray(reason.array) == "",
            reject_reason=reason,
            label=label,
            subtype=overlaid(stored["machine_subtype"], changes["subtype"]),
            shown=_among(ids, decisions.shown),
            corrected=touched,
            reference=reference,
            unclassified=_among(ids, decisions.ids("unclassify")) & ~touched,
            **{name: overlaid(stored[name], values) for name, values in noted.items()},
        )
        table = table[[*COLUMNS, *(name for name in stored if name not in COLUMNS)]]
        return table[~gone] if gone.any() else table


def is_guess(table: pd.DataFrame) -> "pd.Series[bool]":
    """The objects whose label the machine doubts, or was signed without, and nobody decided."""
    doubted = (table["unsure"] & table["accepted"]) | table["unclassified"]
    return doubted & ~table["corrected"] & ~table["added"]


def without_guesses(table: pd.DataFrame) -> pd.DataFrame:
    """Cells that were signed undecided get the label "unclassified", and no subtype."""
    left = table["unclassified"]
    label, subtype = table["label"].mask(left, "unclassified"), table["subtype"].mask(left, "")
    return table.assign(label=label, subtype=subtype)


def cell_classes(table: pd.DataFrame, prefix: str = "") -> "pd.Series[str]":
    """Each object's subtype, or else its label. The prefix `machine_` gives the machine's."""
    subtypes = table[f"{prefix}subtype"]
    return subtypes.where(subtypes != "", table[f"{prefix}label"])


def in_source_pixels(table: pd.DataFrame, fields: Mapping[int, FieldRecord]) -> pd.DataFrame:
    """`table` with `x_px` and `y_px` counted from the corner of the file, not of its tile."""
    origins = np.zeros((max(fields, default=0) + 1, 2))
    origins[list(fields)] = np.reshape([record.origin_px for record in fields.values()], (-1, 2))
    left, top = origins[table["field"].to_numpy()].T
    return table.assign(x_px=table["x_px"] + left, y_px=table["y_px"] + top)


def _with_final_calls(stored: pd.DataFrame, calls: dict[int, list[Any]]) -> pd.DataFrame:
    first = {"first_label": stored["machine_label"], "first_subtype": stored["machine_subtype"]}
    final = {
        name: overlaid(stored[name], {key: call[place] for key, call in calls.items()})
        for place, name in enumerate(("machine_label", "machine_subtype", "confidence", "unsure"))
    }
    return stored.assign(**first, **final)


def _among(index: "pd.Index[int]", ids: Collection[int]) -> NDArray[np.bool_]:
    return np.isin(index.to_numpy(), np.fromiter(ids, np.int64, len(ids)))


def overlaid(column: "pd.Series[Any]", changes: dict[int, Any]) -> "pd.Series[Any]":
    if not changes:
        return column
    rows = column.index.get_indexer(pd.Index(np.fromiter(changes, np.int64, len(changes))))
    values = np.array(column.array)
    values[rows[rows >= 0]] = np.array(list(changes.values()), values.dtype)[rows >= 0]
    return pd.Series(values, column.index, dtype=column.dtype)


def _read_objects(db: Database, after: int) -> pd.DataFrame:
    stored = ", ".join(name.removeprefix("machine_") for name in _STORED.names or ())
    rows = np.fromiter(db.execute(f"SELECT {stored} FROM objects WHERE id > ?", (after,)), _STORED)
    query = "SELECT id, json_extract(record, '$.image') FROM fields WHERE id >= ?"
    images = dict(db.execute(query, (int(rows["field"].min()),))) if len(rows) else {}
    columns: dict[str, Any] = {
        name: rows[name] for name in COLUMNS if name in (_STORED.names or ())
    }
    columns["image"] = np.array([images[field] for field in rows["field"].tolist()], object)
    columns["machine_subtype"] = np.array([name or "" for name in rows["machine_subtype"]], object)
    for name in ("image", "machine_label", "machine_subtype", "machine_reject_reason"):
        columns[name] = pd.array(columns[name], dtype="str")
    index = pd.Index(rows["id"].copy(), name="id")
    return pd.DataFrame(columns | UNANNOTATED | _features(db, rows), index=index)


def _features(db: Database, rows: NDArray[Any]) -> dict[str, NDArray[np.float64]]:
    columns: dict[str, NDArray[np.float64]] = {}
    for set_id, names in db.execute("SELECT id, names FROM feature_sets").fetchall():
        chosen = np.flatnonzero(rows["feature_set"] == set_id)
        if not len(chosen):
            continue
        matrix = np.frombuffer(b"".join(rows["features"][chosen]), FEATURE_TYPE)
        for name, values in zip(json.loads(names), matrix.reshape(len(chosen), -1).T, strict=True):
            if name not in columns:
                columns[name] = np.full(len(rows), np.nan)
            columns[name][chosen] = values
    return columns
