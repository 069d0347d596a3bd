"""A stored case called again from its crops, by another model, into a new case."""

from contextlib import closing
from pathlib import Path

from smearscan.app.acquire.draft import Draft, worker_for
from smearscan.app.acquire.request import CaseRequest
from smearscan.app.case.packed_field import PackedField
from smearscan.app.case.reader import Case
from smearscan.app.case.repacking import pack_again
from smearscan.app.case.writer import CaseWriter, check_disk_space
from smearscan.app.engine.events import Listener, ScanControl, Started, ignore
from smearscan.app.engine.ledger import Ledger
from smearscan.app.engine.pools import open_pool
from smearscan.app.engine.stream import STOPPED, Stream, noting_interruption
from smearscan.app.engine.worker import Worker
from smearscan.configs.errors import UserError
from smearscan.pipelines.field import Field
from smearscan.pipelines.registry import with_profile


def reclassify(
    case_path: Path,
    out: Path,
    model: Path | None = None,
    profile: str | None = None,
    listener: Listener | None = None,
    control: ScanControl | None = None,
) -> Path:
    """The old case is only read. Its review is not carried over."""
    old = Case.open(case_path)
    if not old.complete:
        raise UserError(f"{old.path} is incomplete. Resume it first.")
    info = old.info
    request = CaseRequest(
        protocol=info.recipe.protocol,
        out=out,
        model=model,
        identifiers=info.identifiers,
        keep_whole_fields=info.keep_whole_fields,
    )
    draft = Draft.of(request, with_profile(info.recipe, profile) if profile else info.recipe)
    check_disk_space(out, sum(file.stat().st_size for file in old.path.rglob("*")))
    with draft.create(
        source="reclassified",
        instrument=info.instrument,
        simulated=info.simulated,
        calibration=info.calibration,
        job={"case": str(old.path.absolute())},
    ) as writer:
        resume_reclassifying(writer, listener or ignore, control or ScanControl())
        return writer.path


def resume_reclassifying(writer: CaseWriter, listener: Listener, control: ScanControl) -> None:
    with noting_interruption(writer):
        old, worker = Case.open(Path(writer.info.job["case"])), worker_for(writer.case)
        ledger, fields = Ledger(writer, worker.protocol, listener, merging=False), old.fields()
        ledger.fields_planned = sum(record.kind == "field" for record in fields.values())
        listener(Started(writer.path, None))
        # No count of fields is given, so the pool is threads, which can share the open case.
        with open_pool(0) as pool, closing(Stream(ledger, pool.workers + 2)) as stream:
            for field_id, record in fields.items():
                if record.key not in ledger.keys and control.proceed():
                    stream.put(record.key, pool.executor.submit(_again, worker, old, field_id))
            stream.drain()
        if control.stopped.is_set():
            writer.interrupt(STOPPED)
        else:
            writer.finish(old.end_reason)


def _again(worker: Worker, old: Case, field_id: int) -> PackedField:
    findings = []
    for object_id, finding in old.findings_in(field_id).items():
        crop = old.crop(object_id)
        field = Field(crop.pixels, crop.pixel_um, crop.white_level)
        called = worker.protocol.reclassify(field, finding.shifted(-crop.x0_px, -crop.y0_px))
        findings.append(called.shifted(crop.x0_px, crop.y0_px))
    return pack_again(old, field_id, findings)
