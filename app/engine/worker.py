"""The work on one field. It is the same on a thread, in another process and on a cluster."""

import dataclasses
import hashlib
import tempfile
import threading
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from smearscan.app.case.attachments import MODEL, stored_light
from smearscan.app.case.index import CaseIndex
from smearscan.app.case.packed_field import PackedField, gains_by_coarsening, pack_field
from smearscan.app.case.packed_table import pack_table
from smearscan.app.case.records import FieldRecord
from smearscan.configs.errors import UserError
from smearscan.configs.protocol import Recipe
from smearscan.pipelines.cell_tables import Allowance
from smearscan.pipelines.field import Circle, Field, Illumination, Image
from smearscan.pipelines.protocol import Protocol
from smearscan.pipelines.registry import build_protocol

_built: dict[str, tuple[Protocol[Any], tempfile.TemporaryDirectory[str] | None]] = {}
_building = threading.Lock()
MOST_BUILT = 4


@lru_cache(MOST_BUILT)
def _digest(model: bytes) -> str:
    """The scan's thread copies its worker for each field, and must not read the model through."""
    return hashlib.sha256(model).hexdigest()


@dataclass(frozen=True)
class Worker:
    recipe: Recipe
    model: bytes | None
    """The model file's content, since another machine may not see the file."""
    keep_whole: bool = False
    single_cell: bool = False
    illumination: Illumination | None = None
    recorded_model: dict[str, str] | None = None
    """The model identity that the case recorded."""
    allowance: Allowance | None = None
    """For the cell tables of the one field that it is given."""
    scanned: bool = False
    """Image files are never stored coarsely: their checks read the reduced fields."""
    _key: str = dataclasses.field(init=False, repr=False)
    """Of what the protocol is built from. No copy inherits it, as one may have another model."""

    def __post_init__(self) -> None:
        parts = self.recipe.model_dump_json(), _digest(self.model or b""), self.recorded_model
        object.__setattr__(self, "_key", repr(parts))

    @classmethod
    def for_case(cls, case: CaseIndex, single_cell: bool) -> Self:
        """Everything comes from the case, so its first field and its last are treated alike."""
        info, model = case.info, case.attachment(MODEL)
        light = stored_light(case)
        content = model.read_bytes() if model else None
        worker = cls(info.recipe, content, info.keep_whole_fields, single_cell, light, info.model)
        worker = replace(worker, scanned=info.source in ("scan", "manual"))
        if not worker.protocol.has_model(info.model):
            raise UserError(
                f"{case.path} was begun with another version's model, and one case cannot mix "
                "two. Begin a new case."
            )
        return worker

    @property
    def protocol(self) -> Protocol[Any]:
        """Built once a process, so that its networks load once."""
        key = self._key
        with _building:
            if key not in _built:
                if len(_built) >= MOST_BUILT:
                    del _built[next(iter(_built))]
                _built[key] = self._build()
            return _built[key][0]

    def field(self, pixels: Image, pixel_um: float, white_level: int) -> Field:
        return Field(pixels, pixel_um, white_level, self.illumination, self.single_cell)

    def process(
        self, record: FieldRecord, pixels: Image, asked_px: tuple[Circle, ...] = ()
    ) -> PackedField:
        protocol, field = self.protocol, self.field(pixels, record.pixel_um, record.white_level)
        found = protocol.analyse(replace(field, asked_px=asked_px))
        record = record.model_copy(update={"features": found.features})
        margin_um, whole = protocol.settings.crop_margin_um, self.keep_whole
        lossless_um = None if whole or self.single_cell else protocol.lossless_margin_um
        coarse = self._stores_coarsely(record)
        packed = pack_field(record, pixels, found.findings, margin_um, whole, lossless_um, coarse)
        if self.allowance is None or self.single_cell or record.kind == "retake":
            return packed
        cells = protocol.tabulate(field, self.allowance)
        drafts = {
            kind.name: pack_table(kind, cells.tables[kind.name], record, pixels, whole, coarse)
            for kind in protocol.table_kinds
            if kind.name in cells.tables
        }
        record = record.model_copy(update={"tallies": dict(cells.tallies)})
        return replace(packed, record=record, drafts=drafts)

    def _stores_coarsely(self, record: FieldRecord) -> bool:
        detailed = self.protocol.settings.detailed_fields
        if detailed is None or self.allowance is None or self.keep_whole or not self.scanned:
            return False
        return self.allowance.number >= detailed and gains_by_coarsening(record)

    def _build(self) -> tuple[Protocol[Any], tempfile.TemporaryDirectory[str] | None]:
        # Once it has freed a block this large, glibc reuses a field's memory for the next one.
        np.empty(30 << 20, np.uint8)
        if self.model is None:
            return build_protocol(self.recipe, None, self.recorded_model), None
        folder = tempfile.TemporaryDirectory(prefix="smearscan-")
        path = Path(folder.name, "model")
        path.write_bytes(self.model)
        return build_protocol(self.recipe, path, self.recorded_model), folder
