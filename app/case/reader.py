"""Reading a case: its objects, its result and its images."""

import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from smearscan.app.case import crop_codec, database, files, pictures, rows, summary_cache
from smearscan.app.case.absolute_counts import with_counts
from smearscan.app.case.annotations import counted_tags
from smearscan.app.case.attachments import MODEL
from smearscan.app.case.case_tables import CaseTables
from smearscan.app.case.decisions import Decisions
from smearscan.app.case.index import CaseIndex
from smearscan.app.case.method import with_method
from smearscan.app.case.packed_field import Box
from smearscan.app.case.pictures import Crop
from smearscan.app.case.preconditions import (
    completeness_check,
    extended_field_table,
    identity_checks,
    recorded_checks,
    with_overrulings,
    without_moot,
)
from smearscan.app.case.signatures import Signature
from smearscan.app.case.signed_assessment import read_assessment, under_signed_result
from smearscan.app.case.summary import summarize
from smearscan.app.case.table import ObjectTable, is_guess, without_guesses
from smearscan.configs.errors import UserError
from smearscan.configs.protocol import ProtocolSettings, Recipe
from smearscan.configs.reporting import GradeFlags
from smearscan.pipelines.field import Finding, Image
from smearscan.pipelines.preconditions import under_preconditions
from smearscan.pipelines.protocol import Assessment, Ids, Protocol
from smearscan.pipelines.registry import build_protocol, build_rules
from smearscan.pipelines.result import Check, Result
from smearscan.pipelines.table_summary import with_tables

__all__ = ["Case", "Crop", "Snapshot"]


@dataclass
class Snapshot:
    """The objects at one moment, and what follows from them."""

    revision: str
    objects: pd.DataFrame
    incomplete: Check | None
    last_field: int
    signature: Signature | None
    assessment: Assessment | None = None


class Case(CaseIndex):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.tables = CaseTables(self, self)
        self._table = ObjectTable()
        self._snapshot: Snapshot | None = None
        self._field_table = pd.DataFrame()
        self._checked: tuple[int, list[Check]] | None = None
        self._rules: tuple[Recipe, Protocol[Any]] | None = None
        self._protocols: dict[str, Protocol[Any]] = {}
        self._recent: tuple[int, Image] | None = None

    def snapshot(self) -> Snapshot:
        with self._guard:
            with self.reading() as db:
                revision = summary_cache.revision(db)
                if self._snapshot and self._snapshot.revision == revision:
                    return self._snapshot
                self._table.load(db)
                decisions = self._replayed(db)
                incomplete, last_field = completeness_check(db), database.last_field(db)
            objects = self._table.reviewed(decisions)
            self._snapshot = Snapshot(
                revision, objects, incomplete, last_field, decisions.signature
            )
            return self._snapshot

    def objects(self) -> pd.DataFrame:
        """One row an object, as `pipelines.protocol` describes."""
        return self.snapshot().objects.copy(deep=False)

    def observations(self) -> pd.DataFrame:
        """`objects`, and those that are left out because another image file shows their cell."""
        with self._guard:
            self.snapshot()
            return self._table.reviewed(replace(self.decisions(), seen_again={}))

    def protocol(self) -> Protocol[Any]:
        """For analysing images, with the settings and the model that the case was begun with."""
        info = self.info
        if (key := info.recipe.model_dump_json()) not in self._protocols:
            self._protocols[key] = build_protocol(info.recipe, self.attachment(MODEL), info.model)
        return self._protocols[key]

    @property
    def settings(self) -> ProtocolSettings:
        """For review and export: the labels, the grades and the sizes of pictures."""
        settings: ProtocolSettings = self.rules().settings
        return settings

    def rules(self) -> Protocol[Any]:
        """The protocol for `assess` alone. It needs none of the stored imaging settings."""
        recipe = self.info.recipe
        if self._rules is None or self._rules[0] != recipe:
            self._rules = recipe, build_rules(recipe)
        return self._rules[1]

    def assess(self, snapshot: Snapshot | None = None) -> Assessment:
        """A signed case gives what was signed. One that fails a precondition is never negative."""
        snapshot = snapshot or self.snapshot()
        if snapshot.assessment is None:
            snapshot.assessment = self._assessed(snapshot)
        return snapshot.assessment

    def _assessed(self, snapshot: Snapshot) -> Assessment:
        if signature := snapshot.signature:
            with self.reading() as db:
                if signed := read_assessment(db, signature):
                    return signed
            first = self.rules().assess_first_release(snapshot.objects)
            return under_signed_result(first, signature.result)
        rules, objects = self.rules(), snapshot.objects
        today = rules.assess(objects)
        today = with_method(today, rules, objects, self.info.calibration, self.decisions())
        checks = [*filter(None, [snapshot.incomplete]), *self.precondition_checks(snapshot)]
        result, info = under_preconditions(today.result, checks), self.info
        result = with_tables(result, summary := self.tables.summary())
        result = with_counts(result, info.requisition, info.count_rules, summary.red_cells)
        return replace(today, result=result)

    def with_unclassified(self, snapshot: Snapshot, ids: list[int]) -> Snapshot:
        """As it will be once these objects are left unclassified."""
        if not ids:
            return snapshot
        objects = snapshot.objects
        left = objects["unclassified"] | objects.index.isin(ids)
        return replace(snapshot, objects=objects.assign(unclassified=left), assessment=None)

    def result_so_far(self) -> Result:
        """For a running scan, which is not faulted for what further fields may still show."""
        snapshot = self.snapshot()
        checks = self.precondition_checks(snapshot)
        settled = [each for each in checks if each.conclusive or not snapshot.incomplete]
        result = under_preconditions(self.rules().assess(snapshot.objects).result, settled)
        return result if snapshot.incomplete else with_tables(result, self.tables.summary())

    def precondition_checks(self, snapshot: Snapshot | None = None) -> list[Check]:
        """The protocol's, then those that the acquisition logged, which replace namesakes."""
        last_field = (snapshot or self.snapshot()).last_field
        with self._guard:
            # No edit changes them, so a keystroke in review does not work them out again.
            if self._checked is None or self._checked[0] != last_field:
                fields = extended_field_table(self._field_table, self.read_fields)
                self._field_table = fields
                objects = self._table.reviewed(Decisions())
                self._checked = last_field, self.rules().check_preconditions(fields, objects)
            decisions = self.decisions()
            logged = *recorded_checks(decisions), *identity_checks(self.info, decisions)
            by_key = {each.key: each for each in (*self._checked[1], *logged)}
            return without_moot(with_overrulings(by_key.values(), decisions))

    def table(self, snapshot: Snapshot | None = None) -> pd.DataFrame:
        """The objects with the columns that depend on the whole case, such as `dna_c`."""
        snapshot = snapshot or self.snapshot()
        derived = self.assess(snapshot).derived
        return snapshot.objects.assign(**{name: derived[name] for name in derived.columns})

    def guesses(self) -> Ids:
        """The objects on whose doubtful call no person has decided."""
        objects = self.objects()
        return np.union1d(objects.index[is_guess(objects)], self.assess().undecided)

    def grade_flags(self) -> GradeFlags:
        """Those of the grades, and of the tags on cells."""
        if signature := self.signature:
            return signature.flags
        reporting, titles = self.rules().reporting, self.settings.tags
        seen = counted_tags(self.objects()) if self.decisions().details("annotate") else set()
        tagged = {
            titles.get(x, x): level for x, level in reporting.flagged_tags.items() if x in seen
        }
        return tagged | reporting.flags(self.grades)

    def counts(self, snapshot: Snapshot | None = None) -> dict[str, Any]:
        snapshot = snapshot or self.snapshot()
        objects, accepted = without_guesses(snapshot.objects), snapshot.objects["accepted"]
        return {
            "revision": snapshot.revision,
            "accepted": int(accepted.sum()),
            "rejected": int((~accepted).sum()),
            "labels": _tally(objects["label"], accepted),
            "subtypes": _tally(objects["subtype"], accepted & (objects["subtype"] != "")),
            "flags": self.grade_flags(),
            "reject_reasons": _tally(objects["reject_reason"], ~accepted),
            "details": self.assess(snapshot).result.details(),
        }

    def summary(self) -> dict[str, Any]:
        return summarize(self, self.counts)

    def finding(self, object_id: int) -> Finding:
        """The object as the machine found it, before any review."""
        with self.reading() as db:
            found = rows.read_findings(db, "objects.id", object_id)
        if not found:
            raise UserError(f"{self.path} has no object {object_id}.")
        return found[object_id]

    def findings_in(self, field_id: int) -> dict[int, Finding]:
        """The machine's findings, by id, for the objects that are counted in this field."""
        counted = self.snapshot().objects.index
        with self.reading() as db:
            found = rows.read_findings(db, "field", field_id)
        return {key: finding for key, finding in found.items() if key in counted}

    def crop_place(self, object_id: int) -> tuple[int, str, Box]:
        """The object's field, its crop's name there (none if a person added it) and its box."""
        query = """SELECT field, crop, x0_px, y0_px, x1_px, y1_px
            FROM objects JOIN shapes ON object = id WHERE id = ?"""
        with self.reading() as db:
            row = db.execute(query, (int(object_id),)).fetchone()
        if row is None:
            raise UserError(f"{self.path} has no object {object_id}.")
        field_id, name, x0, y0, x1, y1 = row
        return field_id, name, (x0, y0, x1, y1)

    def crop(self, object_id: int) -> Crop:
        """The object with its whole margin. What was not stored of that is the reduced field's."""
        field_id, name, box = self.crop_place(object_id)
        stored = self._stored_crop(field_id, name, box)
        if not name or not (offset_px := crop_codec.offset_of(name)):
            return stored
        try:
            around = self._cut(field_id, pictures.REDUCED, self._recent_preview(field_id), box)
        except UserError:  # An object that can still be read must still be shown.
            return stored
        pixels = crop_codec.with_rim(stored.pixels, offset_px, around.pixels, stored.white_level)
        return replace(stored, pixels=pixels, x0_px=box[0], y0_px=box[1], lossless=False)

    def stored_crop(self, object_id: int) -> Crop:
        """Only the pixels that were stored for the object itself."""
        return self._stored_crop(*self.crop_place(object_id))

    def _recent_preview(self, field_id: int) -> Image:
        """A field's objects are mostly read one after another."""
        if (recent := self._recent) is None or recent[0] != field_id:
            recent = self._recent = field_id, self.preview(field_id)
        return recent[1]

    def _stored_crop(self, field_id: int, name: str, box: Box) -> Crop:
        if not name:
            return self.cut_out(field_id, box)
        record = self.field(field_id)
        with self._archive(field_id) as archive:
            pixels = pictures.decode(name, archive.read(name))
            right, down = crop_codec.offset_of(name) or (0, 0)
        if lossy := name.endswith(crop_codec.NEAR_LOSSLESS):
            dtype = np.min_scalar_type(record.white_level)
            pixels = crop_codec.in_counts(pixels, record.white_level, dtype)
        corner = box[0] + right, box[1] + down
        return Crop(pixels, *corner, record.pixel_um, record.white_level, not lossy)

    def cut_out(self, field_id: int, box: Box) -> Crop:
        """Any part of a field at the camera's scale, from the best image held."""
        return self.cut_outs(field_id, [box])[0]

    def cut_outs(self, field_id: int, boxes: Iterable[Box]) -> list[Crop]:
        name, pixels = self._picture(field_id, pictures.WHOLE, pictures.REDUCED)
        return [self._cut(field_id, name, pixels, box) for box in boxes]

    def _cut(self, field_id: int, name: str, pixels: Image, box: Box) -> Crop:
        record, (x0, y0, x1, y1) = self.field(field_id), box
        if name == pictures.WHOLE:
            return Crop(pixels[y0:y1, x0:x1].copy(), x0, y0, record.pixel_um, record.white_level)
        across, down = pixels.shape[1] / record.width_px, pixels.shape[0] / record.height_px
        enlarged = cv2.warpAffine(
            pixels,
            np.array([[across, 0, (x0 + 0.5) * across - 0.5], [0, down, (y0 + 0.5) * down - 0.5]]),
            (x1 - x0, y1 - y0),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return Crop(enlarged, x0, y0, record.pixel_um, 255, lossless=False, enlarged=True)

    def field_pixels(self, field_id: int) -> Image:
        """The camera's own pixels if the whole field was kept, else the reduced field."""
        return self._picture(field_id, pictures.WHOLE, pictures.REDUCED)[1]

    def field_image(self, field_id: int) -> Image:
        """The best image held, as 8-bit RGB. It spans the field, whatever its size."""
        name, pixels = self._picture(field_id, pictures.WHOLE, pictures.REDUCED)
        whole = name == pictures.WHOLE
        return pictures.to_rgb8(pixels, self.field(field_id).white_level) if whole else pixels

    def preview(self, field_id: int) -> Image:
        """The reduced field, as 8-bit RGB. One that was stored coarsely has the usual size too."""
        pixels, record = self._picture(field_id, pictures.REDUCED)[1], self.field(field_id)
        size = pictures.reduced_size(record.width_px, record.height_px)
        if size == pixels.shape[1::-1]:
            return pixels
        return cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)

    def member(self, field_id: int, name: str) -> Image:
        """One picture in the field's file."""
        return self._picture(field_id, name)[1]

    def field_members(self, field_id: int) -> dict[str, bytes]:
        """Every picture in the field's file, still encoded."""
        with self._archive(field_id) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def _picture(self, field_id: int, *names: str) -> tuple[str, Image]:
        """The first of `names` that the field's file holds."""
        with self._archive(field_id) as archive:
            name = next((name for name in names if name in archive.NameToInfo), names[-1])
            return name, pictures.decode(name, archive.read(name))

    @contextmanager
    def _archive(self, field_id: int) -> Iterator[zipfile.ZipFile]:
        path = files.inside(self.path, files.field_file(field_id))
        try:
            with zipfile.ZipFile(path) as archive:
                yield archive
        except (OSError, zipfile.BadZipFile, LookupError, RuntimeError, ValueError) as error:
            raise UserError(f"{path} is missing or damaged. Restore it from a copy.") from error


def _tally(names: "pd.Series[str]", among: "pd.Series[bool]") -> dict[str, int]:
    return dict(Counter(np.asarray(names.array)[among.to_numpy()]).most_common())
