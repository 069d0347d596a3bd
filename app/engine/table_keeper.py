"""Choosing what a case keeps of each field's cell tables, in the order of the fields."""

import heapq
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from smearscan.app.case.cell_pictures import picture_name
from smearscan.app.case.packed_field import PackedField
from smearscan.app.case.packed_table import PackedTable
from smearscan.app.case.reader import Case
from smearscan.app.case.records import FieldRecord
from smearscan.app.case.stored_tables import PICTURE_UM, SHORTLIST, summed_tallies
from smearscan.app.case.table_codec import decode_table, encode_table
from smearscan.app.engine.territory import Territory
from smearscan.pipelines.cell_tables import CellTable, Columns, Flags, Shortlist, TableKind
from smearscan.pipelines.field import Image

PICTURE_BYTES = 2_400_000
"""Of a whole case. Any further cell is shown from its field's reduced image."""
PICTURE_TALLY = "picture_bytes"
_ZIP_ENTRY_BYTES = 110


class TableKeeper:
    """All that it knows follows from what is stored, so a resumed case comes out the same."""

    def __init__(self, case: Case) -> None:
        self._kinds = case.tables.kinds
        self.totals = summed_tallies(record for _, record in case.read_fields())
        self._territory = Territory()
        self._lowest_first: dict[tuple[str, str], list[float]] = defaultdict(list)
        stored = {name: case.tables.stored(name) for name in self._kinds}
        for key, record in case.read_fields() if stored else ():
            self._note(record, {name: each[key] for name, each in stored.items() if key in each})

    def settled(self, packed: PackedField) -> PackedField:
        """The field with its tables as they will be stored. Call `stored` once they are."""
        if not packed.drafts:
            return packed
        record, tables, images = packed.record, {}, dict(packed.images)
        tallies = Counter(record.tallies)
        for name, draft in packed.drafts.items():
            kind, table = self._kinds[name], draft.table
            own = self._territory.own(record, kind, table.columns)
            tallies.update({key: float(each[own].sum()) for key, each in table.tallies.items()})
            shortlisted = self._shortlisted(kind, table, own)
            if len(rows := np.flatnonzero((table.listed & own) | (shortlisted > 0))):
                columns = {key: each[rows] for key, each in table.columns.items()}
                columns[SHORTLIST] = shortlisted[rows]
                columns[PICTURE_UM] = np.zeros(len(rows))
                for at, width_um, picture in self._pictures(draft, rows, shortlisted, tallies):
                    columns[PICTURE_UM][at], images[picture_name(name, at)] = width_um, picture
                tables[name] = encode_table(columns, {**kind.steps, PICTURE_UM: 0.5})
        kept = {key: round(value, 2) for key, value in tallies.items() if value}
        record = record.model_copy(update={"tallies": kept})
        return replace(packed, record=record, images=images, drafts={}, tables=tables)

    def stored(self, packed: PackedField) -> None:
        self.totals = Counter(self.totals)  # A copy, as fields under way hold the earlier one.
        self.totals.update(packed.record.tallies)
        self._note(packed.record, {key: decode_table(each) for key, each in packed.tables.items()})

    def _note(self, record: FieldRecord, tables: dict[str, Columns]) -> None:
        if self._kinds and record.kind == "field":
            self._territory.add(record, tables)
        for name, columns in tables.items():
            for bit, shortlist in enumerate(self._kinds[name].shortlists):
                rows = np.flatnonzero(columns[SHORTLIST] >> bit & 1)
                for score in _scores(shortlist, columns, rows).tolist():
                    _enters(self._lowest_first[name, shortlist.key], shortlist.size, score)

    def _shortlisted(self, kind: TableKind, table: CellTable, own: Flags) -> Image:
        bits = np.zeros(len(own), np.int32)
        for bit, shortlist in enumerate(kind.shortlists):
            rows = np.asarray(table.candidates.get(shortlist.key, ()), int)
            rows, best = rows[own[rows]], list(self._lowest_first[kind.name, shortlist.key])
            for row, score in zip(rows, _scores(shortlist, table.columns, rows), strict=True):
                bits[row] |= _enters(best, shortlist.size, score) << bit
        return bits

    def _pictures(
        self, draft: PackedTable, rows: Image, shortlisted: Image, tallies: Counter[str]
    ) -> list[tuple[int, float, bytes]]:
        """Each with its place among `rows`. The shortlisted ones' sizes are added to `tallies`."""
        kept = []
        for row, (width_um, picture) in draft.pictures.items():
            if (
                shortlisted[row]
                and self.totals[PICTURE_TALLY] + tallies[PICTURE_TALLY] < PICTURE_BYTES
            ):
                tallies[PICTURE_TALLY] += len(picture) + _ZIP_ENTRY_BYTES
            elif row not in draft.unusual or row not in rows:
                continue
            kept.append((int(np.searchsorted(rows, row)), width_um, picture))
        return kept


def _scores(shortlist: Shortlist, columns: Columns, rows: Image) -> Image:
    return columns[shortlist.by][rows] if shortlist.by else np.zeros(len(rows))


def _enters(lowest_first: list[float], size: int, score: float) -> bool:
    """Whether the score is among the highest so far, which it then joins. A tie is not."""
    if len(lowest_first) < size:
        heapq.heappush(lowest_first, score)
        return True
    return bool(heapq.heappushpop(lowest_first, score) < score)
