"""Reading a case's cell tables: the rows, their outlines and pictures, and what they add up to."""

from collections.abc import Callable, Iterable
from typing import Any
from typing import Protocol as Interface

import cv2
import numpy as np
import pandas as pd

from smearscan.app.case import pictures, stored_tables
from smearscan.app.case.blood_count import ANALYTES
from smearscan.app.case.cell_pictures import picture_box, picture_name
from smearscan.app.case.index import CaseIndex
from smearscan.app.case.packed_field import Box
from smearscan.app.case.pictures import Crop
from smearscan.app.case.stored_tables import MARKED, PICTURE_UM, ROWS_A_FIELD, SHOWN
from smearscan.app.case.typed_text import one_of
from smearscan.configs.errors import UserError
from smearscan.pipelines.cell_tables import RAYS, Columns, TableContext, TableKind, ray_outlines
from smearscan.pipelines.field import Floats, Image
from smearscan.pipelines.protocol import Protocol
from smearscan.pipelines.table_summary import TableSummary

PLAIN_PICTURE_UM = 14.0


class _Images(Interface):
    def rules(self) -> Protocol[Any]: ...
    def member(self, field_id: int, name: str) -> Image: ...
    def cut_outs(self, field_id: int, boxes: Iterable[Box]) -> list[Crop]: ...


class CaseTables:
    """`Case.tables`. Any thread may use it, and it loads only what is new."""

    def __init__(self, index: CaseIndex, images: _Images) -> None:
        self._index, self._images = index, images
        self._stored: dict[str, tuple[int, dict[int, Columns]]] = {}
        self._kept: dict[str, tuple[object, Any]] = {}

    @property
    def kinds(self) -> dict[str, TableKind]:
        """The protocol's, by name. A case of release 0.1.0 has no row in any of them."""
        return {kind.name: kind for kind in self._images.rules().table_kinds}

    def kind(self, name: str) -> TableKind:
        if not (kinds := self.kinds):
            raise UserError(
                f"There is no table {name!r}: this case's protocol lists objects alone."
            )
        return kinds[one_of(name.strip().lower().replace("_", "-"), kinds, "table")]

    def stored(self, name: str) -> dict[int, Columns]:
        """The machine's columns, by field."""
        last = self._index.last_field
        with self._index.reading() as db:
            read, tables = self._stored.get(name, (0, {}))
            if last > read:
                tables = tables | stored_tables.read_tables(db, name, read, last)
                self._stored[name] = last, tables
            return tables

    def cells(self, name: str) -> pd.DataFrame:
        """One row a listed cell, as `pipelines.cell_tables` describes."""
        kind = self.kind(name)
        tables, decisions = self.stored(kind.name), self._index.decisions()
        records = self._index.read_fields()
        machine = self._keep(
            kind.name, len(tables), lambda: stored_tables.machine_frame(kind, tables, records)
        )
        reviewed: pd.DataFrame = self._keep(
            f"{kind.name}, reviewed",
            (len(tables), self._review_state()),
            lambda: stored_tables.reviewed_frame(kind, machine, decisions),
        )
        return reviewed.copy(deep=False)

    def summary(self) -> TableSummary:
        """By today's rules. The figures that were signed are those in the case's result."""
        rules = self._images.rules()
        if not rules.table_kinds:
            return TableSummary()
        last, info = self._index.last_field, self._index.info
        records = (record for _, record in self._index.read_fields())

        def sum_up() -> TableSummary:
            given = {name: value for name in ANALYTES if (value := getattr(info.requisition, name))}
            totals = self._keep("totals", last, lambda: stored_tables.summed_tallies(records))
            context = TableContext(totals, given, bool(info.instrument), rules.settings.grades)
            return rules.sum_up_tables({name: self.cells(name) for name in self.kinds}, context)

        state = last, self._review_state(), info.recipe, info.requisition
        summary: TableSummary = self._keep("summary", state, sum_up)
        return summary

    def outlines(self, name: str, field_id: int) -> dict[int, Floats]:
        """The (K, 2) corners of each listed cell of a field, in its pixels, by id."""
        if (columns := self.stored(self.kind(name).name).get(field_id)) is None:
            return {}
        centres_px = np.column_stack([columns["x_px"], columns["y_px"]])
        corners = ray_outlines(centres_px, columns[RAYS], self._index.field(field_id).pixel_um)
        return dict(enumerate(corners, field_id * ROWS_A_FIELD))

    def crops(self, name: str, ids: Iterable[int]) -> list[Crop]:
        """At the camera's scale. A cell that is not `pictured` comes from its field's image."""
        name, ids = self.kind(name).name, self.checked(name, ids)
        tables, crops = self.stored(name), {}
        plain: dict[int, dict[int, Box]] = {}
        for key in ids:
            field_id, row = divmod(key, ROWS_A_FIELD)
            columns, record = tables[field_id], self._index.field(field_id)
            own_um = columns[PICTURE_UM][row]
            place = columns["x_px"][row], columns["y_px"][row]
            x0, y0, x1, y1 = box = picture_box(record, *place, own_um or PLAIN_PICTURE_UM)
            if own_um:
                small = self._images.member(field_id, picture_name(name, row))
                pixels = cv2.resize(small, (x1 - x0, y1 - y0), interpolation=cv2.INTER_CUBIC)
                crops[key] = pictures.Crop(
                    pixels, x0, y0, record.pixel_um, 255, lossless=False, enlarged=True
                )
            else:
                plain.setdefault(field_id, {})[key] = box
        for field_id, boxes in plain.items():
            crops.update(zip(boxes, self._images.cut_outs(field_id, boxes.values()), strict=True))
        return [crops[key] for key in ids]

    def checked(self, name: str, ids: Iterable[int]) -> list[int]:
        """Raises `UserError` unless the table has all these cells."""
        tables, chosen = self.stored(self.kind(name).name), list(map(int, ids))
        for key in chosen:
            field_id, row = divmod(key, ROWS_A_FIELD)
            if field_id not in tables or row >= len(tables[field_id]["x_px"]):
                raise UserError(f"The table {name} of {self._index.path} has no cell {key}.")
        return chosen

    def _review_state(self) -> object:
        decisions = self._index.decisions()
        marked = [edit.number for edit in decisions.edits if edit.action == MARKED]
        return marked, sum(entry.action == SHOWN for entry in decisions.entries)

    def _keep(self, key: str, state: object, make: Callable[[], Any]) -> Any:
        """A keystroke on a leukocyte must not sum up the red cells again."""
        if (kept := self._kept.get(key)) is None or kept[0] != state:
            kept = self._kept[key] = state, make()
        return kept[1]
