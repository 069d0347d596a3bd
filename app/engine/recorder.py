"""Stores analysed fields in the case, one at a time and in order, and reports the progress."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from smearscan.app.case.final_calls import as_called, work_out
from smearscan.app.case.packed_field import PackedField
from smearscan.app.case.records import FieldRecord
from smearscan.app.case.writer import CaseWriter
from smearscan.app.engine.events import Assessed, FieldStored, Listener, Progress
from smearscan.app.engine.merging import Merge, Observation, ObservationIndex
from smearscan.app.engine.stored_features import StoredFeatures
from smearscan.app.engine.table_keeper import TableKeeper
from smearscan.pipelines.cell_tables import Totals
from smearscan.pipelines.field import Finding
from smearscan.pipelines.protocol import Protocol, Tally
from smearscan.pipelines.result import Check

ASSESS_EVERY_S = 1.5
FIRST_CHECK_FIELDS = 12
"""Preconditions are checked here, then whenever the fields have grown by a quarter."""
WATCHED_FIELDS = 100
"""Up to here, one that has failed is checked again after each field."""


@dataclass(frozen=True)
class Count:
    """How far the first `fields` have brought a count."""

    fields: int = 0
    counted: int = 0
    retakes: int = 0
    """The objects that the protocol would have imaged again."""
    accepted: int = 0


@dataclass(frozen=True)
class Standing:
    """Whether a scan should go on."""

    enough: bool = False
    failed: tuple[Check, ...] = ()
    """The checks that void the result, conclusively or so far."""
    totals: Totals = field(default_factory=dict)
    count: Count = Count()


class Recorder:
    def __init__(
        self,
        writer: CaseWriter,
        protocol: Protocol[Any],
        listener: Listener,
        merges_overlaps: bool,
        stops_early: bool,
    ) -> None:
        self._writer, self._protocol, self._listener = writer, protocol, listener
        self._merges_overlaps, self._stops_early = merges_overlaps, stops_early
        self.observations = ObservationIndex(protocol.settings.match_um)
        self._tables = TableKeeper(writer.case)
        self.features = StoredFeatures()
        self.field_count = 0
        self.fields_planned: int | None = None
        self._accepted: set[int] = set()
        self._rejected: set[int] = set()
        self._since_asked, self._enough = 0, False
        self._failed: tuple[Check, ...] = ()
        self._tally, self._count = Tally(), Count()
        self._next_check, self._counting_share = FIRST_CHECK_FIELDS, 1.0
        for field_id, record in writer.case.read_fields():
            found = writer.case.findings_in(field_id)
            self._note(record, found, [Observation.of(record, one) for one in found.values()], [])
        self._stored_at = self._assessed_at = time.monotonic()
        self._seconds_a_field: float | None = None

    def store(self, packed: PackedField, retaken: int | None = None) -> None:
        now, packed = time.monotonic(), self._tables.settled(packed)
        record = packed.record.model_copy(update={"seconds": now - self._stored_at})
        seen = [Observation.of(record, finding) for finding in packed.findings]
        merge = Merge(list(range(len(seen))), [])
        if self._merges_overlaps:
            merge = self.observations.merge(seen, retaken)
        ids = self._writer.add_field(replace(packed, record=record), merge.keep, merge.supersedes)
        self._tables.stored(packed)
        self._stored_at = now
        new = {key: packed.findings[index] for key, index in zip(ids, merge.keep, strict=True)}
        self._note(record, new, [seen[index] for index in merge.keep], merge.supersedes)
        self._listener(FieldStored(record, packed.preview, packed.findings, new, merge.supersedes))
        if new or merge.supersedes or not self._tally.text:
            self._tally = self.tally()
        self._report_progress(record.seconds)
        if now - self._assessed_at > ASSESS_EVERY_S:
            self.report_result()

    def store_problem(self, key: str, text: str) -> None:
        self._writer.add_problem(key, text)

    def standing(self, exactly: bool = False) -> Standing:
        """The rule is asked whenever the objects have grown by 1 %, so the cost is linear."""
        if not self._stops_early:
            return Standing(totals=self._tables.totals)
        case = self._writer.case
        if exactly or self._since_asked * 100 > len(self._accepted):
            self._since_asked = 0
            objects = case.objects()
            self._enough, self._count = self._is_enough(objects), self._count_of(objects)
        watched = self._failed and (exactly or self.field_count < WATCHED_FIELDS)
        if watched or self.field_count >= self._next_check:
            self._next_check = self.field_count + self.field_count // 4
            self._failed = tuple(each for each in case.precondition_checks() if each.voids_figures)
            self._counting_share = self._protocol.counting_share(case.objects())
        totals = self._tables.totals
        enough = self._enough and self._protocol.tabulated_enough(totals, self.field_count)
        return Standing(enough, self._failed, totals, replace(self._count, fields=self.field_count))

    def _count_of(self, objects: pd.DataFrame) -> Count:
        if not (counted := self._protocol.counted(objects)):
            return Count()
        retakes = len(self._protocol.retakes(objects))
        return Count(self.field_count, counted, retakes, len(self._accepted))

    def _is_enough(self, objects: pd.DataFrame) -> bool:
        """By the first calls, and then by the final ones that stopping here would give."""
        case, enough = self._writer.case, self._protocol.enough
        if not self._protocol.makes_final_calls:
            return enough(objects)
        return enough(as_called(objects, {})) and enough(as_called(objects, work_out(case)))

    def report_result(self) -> None:
        begun = time.monotonic()
        self._listener(Assessed(self._writer.case.result_so_far()))
        # A large case is summed up less often, so that this never takes over 3 % of the time.
        self._assessed_at = begun + 30 * (time.monotonic() - begun)

    def _note(
        self, record: FieldRecord, new: dict[int, Finding], seen: list[Observation], gone: list[int]
    ) -> None:
        self.features.add(record.key, record.features)
        self.field_count += record.kind == "field"
        for (key, finding), observation in zip(new.items(), seen, strict=True):
            self.observations.add(key, observation)
            (self._accepted if finding.accepted else self._rejected).add(key)
        for key in gone:
            self.observations.remove(key)
            self._accepted.discard(key)
            self._rejected.discard(key)
        self._since_asked += len(new)

    def _report_progress(self, seconds: float) -> None:
        accepted, planned = len(self._accepted), self.fields_planned
        wanted = self._protocol.wanted() if self._stops_early else None
        counting = accepted * self._counting_share
        if wanted and counting >= 10:
            needed = max(self.field_count, round(self.field_count * wanted / counting))
            planned = min(planned or needed, needed)
        pace = self._seconds_a_field or seconds
        # A pause or a focus search must not throw the estimate.
        self._seconds_a_field = 0.9 * pace + 0.1 * min(seconds, 5 * pace)
        left = None
        if planned is not None and self.field_count >= 10 and (counting >= 10 or not wanted):
            left = max(planned - self.field_count, 0) * self._seconds_a_field
        counts = self.field_count, planned, accepted, len(self._rejected)
        self._listener(Progress(*counts, left, self._tally))

    def tally(self) -> Tally:
        """Empty unless the stopping rule decides how far the count goes."""
        return self._protocol.tally(self._writer.case.objects) if self._stops_early else Tally()
