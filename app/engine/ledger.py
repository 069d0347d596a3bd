"""Analysed fields entered into the case, one at a time and in order."""

import time
from dataclasses import replace
from typing import Any

from smearscan.app.case.packed_field import PackedField
from smearscan.app.case.records import FieldRecord
from smearscan.app.case.writer import CaseWriter
from smearscan.app.engine.events import Assessed, FieldStored, Listener, Progress
from smearscan.app.engine.merging import Merge, Sighting, Sightings
from smearscan.pipelines.field import Finding
from smearscan.pipelines.protocol import Protocol

ASSESS_EVERY_S = 1.5


class Ledger:
    def __init__(
        self, writer: CaseWriter, protocol: Protocol[Any], listener: Listener, merging: bool = True
    ) -> None:
        """Without `merging`, each finding is known to be an object of its own."""
        self._merging = merging
        self.writer, self.protocol, self.listener = writer, protocol, listener
        self.sightings = Sightings(protocol.settings.match_um)
        self.keys: set[str] = set()
        self.suitability: dict[str, float] = {}
        self.fields = 0
        self.fields_planned: int | None = None
        self.stops_when_enough = False
        self._accepted: set[int] = set()
        self._rejected: set[int] = set()
        self._since_asked, self._enough = 0, False
        for field_id, record in writer.case.fields().items():
            found = writer.case.findings_in(field_id)
            self._note(record, found, [Sighting.of(record, one) for one in found.values()], [])
        self._stored_at = self._assessed_at = time.monotonic()
        self._seconds_a_field: float | None = None

    def enter(self, packed: PackedField, retaken: int | None = None) -> None:
        now = time.monotonic()
        record = packed.record.model_copy(update={"seconds": now - self._stored_at})
        seen = [Sighting.of(record, finding) for finding in packed.findings]
        merge = Merge(list(range(len(seen))), [])
        if self._merging:
            merge = self.sightings.merge(seen, retaken)
        ids = self.writer.add_field(replace(packed, record=record), merge.keep, merge.supersedes)
        self._stored_at = now
        new = {key: packed.findings[index] for key, index in zip(ids, merge.keep, strict=True)}
        self._note(record, new, [seen[index] for index in merge.keep], merge.supersedes)
        self.listener(FieldStored(record, packed.preview, packed.findings, new, merge.supersedes))
        self._report_progress(record.seconds)
        if now - self._assessed_at > ASSESS_EVERY_S:
            self.report_result()

    def enough(self, exactly: bool = False) -> bool:
        """Asked of the protocol whenever the objects have grown by 1 %, so the cost is linear."""
        if self.stops_when_enough and (exactly or self._since_asked * 100 > len(self._accepted)):
            self._since_asked = 0
            self._enough = self.protocol.enough(self.writer.case.objects())
        return self._enough

    def report_result(self) -> None:
        begun = time.monotonic()
        self.listener(Assessed(self.protocol.assess(self.writer.case.objects()).result))
        # A large case is summed up less often, so that this never takes over 3 % of the time.
        self._assessed_at = begun + 30 * (time.monotonic() - begun)

    def _note(
        self, record: FieldRecord, new: dict[int, Finding], seen: list[Sighting], gone: list[int]
    ) -> None:
        self.keys.add(record.key)
        self.fields += record.kind == "field"
        if "suitability" in record.features:
            self.suitability[record.key] = record.features["suitability"]
        for (key, finding), sighting in zip(new.items(), seen, strict=True):
            self.sightings.add(key, sighting)
            (self._accepted if finding.accepted else self._rejected).add(key)
        for key in gone:
            self.sightings.remove(key)
            self._accepted.discard(key)
            self._rejected.discard(key)
        self._since_asked += len(new)

    def _report_progress(self, seconds: float) -> None:
        accepted, planned = len(self._accepted), self.fields_planned
        wanted = self.protocol.wanted() if self.stops_when_enough else None
        if wanted and accepted >= 10:
            needed = max(self.fields, round(self.fields * wanted / accepted))
            planned = min(planned or needed, needed)
        pace = self._seconds_a_field or seconds
        # A pause or a focus search must not throw the estimate.
        self._seconds_a_field = 0.9 * pace + 0.1 * min(seconds, 5 * pace)
        left = None
        if planned is not None and self.fields >= 10 and (accepted >= 10 or not wanted):
            left = max(planned - self.fields, 0) * self._seconds_a_field
        self.listener(Progress(self.fields, planned, accepted, len(self._rejected), left))
