"""Scanning a slide into a new case, or on into one that was interrupted."""

from contextlib import AbstractContextManager, nullcontext
from math import prod
from pathlib import Path

from smearscan.app.acquire.draft import Draft, worker_for
from smearscan.app.acquire.feeder import Feeder
from smearscan.app.acquire.job import ScanJob
from smearscan.app.acquire.motorized import MotorizedScan
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.acquire.route import Plan, Route
from smearscan.app.case.attachments import CALIBRATION
from smearscan.app.case.writer import CaseWriter
from smearscan.app.engine.events import Listener, ScanControl, ignore
from smearscan.app.engine.ledger import Ledger
from smearscan.app.engine.stream import STOPPED, noting_interruption
from smearscan.configs.calibration import read_calibration
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import Instrument, load_instrument
from smearscan.configs.settings import validate
from smearscan.drivers.faults import Halted
from smearscan.drivers.microscope import Microscope, open_microscope

LONG_SCAN_FIELDS = 3000
"""The disk must have room for this many where a stopping rule, not the region, ends the scan."""


def scan(
    request: ScanRequest,
    listener: Listener | None = None,
    control: ScanControl | None = None,
    microscope: Microscope | None = None,
) -> Path:
    """Scan until the end or a stop, and return the case. `microscope` lends an open one."""
    draft = Draft.of(request)
    instrument = instrument_for(request, microscope)
    region = _region(request, instrument)
    with _opened(instrument, request, microscope) as microscope:
        _check_fit(request, draft, region, microscope)
        calibration = microscope.calibration
        # A shipped instrument is kept by name, so that the case resumes after a reinstall.
        named = request.instrument.lower() == instrument.name and not instrument.bare
        source = request.instrument if named else str(instrument.file)
        job = ScanJob(
            request=request.model_copy(update={"instrument": source, "out": Path()}),
            region=region,
            shape=microscope.shape,
            configured_pixel_um=microscope.configured_pixel_um,
            pixel_to_um=calibration.pixel_to_um if calibration else None,
        )
        with draft.create(
            {CALIBRATION: calibration.to_bytes()} if calibration else {},
            source="manual" if instrument.manual else "scan",
            instrument=instrument.name,
            simulated=microscope.simulated,
            calibration=calibration.model_dump(mode="json") if calibration else {},
            job=job.model_dump(mode="json"),
        ) as writer:
            _run(writer, microscope, job, listener or ignore, control or ScanControl())
            return writer.path


def check_request(request: ScanRequest) -> None:
    """Raise whatever `scan` would raise before its first move."""
    draft, instrument = Draft.of(request), instrument_for(request, None)
    region = _region(request, instrument)
    with _opened(instrument, request, None) as microscope:
        _check_fit(request, draft, region, microscope)


def resume_scan(
    writer: CaseWriter, listener: Listener, control: ScanControl, microscope: Microscope | None
) -> None:
    job = validate(ScanJob, writer.info.job, writer.path)
    with _opened(instrument_for(job.request, microscope), job.request, microscope) as microscope:
        before = job.shape, job.configured_pixel_um, writer.info.simulated
        if (microscope.shape, microscope.configured_pixel_um, microscope.simulated) != before:
            raise UserError(
                f"{writer.path} was begun with another camera or objective "
                f"({job.shape[1]}×{job.shape[0]} pixels of {job.configured_pixel_um:g} µm). "
                "Put it back, or scan into a new case."
            )
        # One slide is measured under one exposure, even if the instrument was calibrated since.
        stored = writer.case.attachment(CALIBRATION)
        with microscope.temporarily(read_calibration(stored) if stored else None, job.pixel_to_um):
            _run(writer, microscope, job, listener, control)


def _run(
    writer: CaseWriter,
    microscope: Microscope,
    job: ScanJob,
    listener: Listener,
    control: ScanControl,
) -> None:
    idle, microscope.abort = microscope.abort, control.stopped
    try:
        with noting_interruption(writer):
            worker = worker_for(writer.case)
            ledger = Ledger(writer, worker.protocol, listener)
            ledger.stops_when_enough = not job.request.whole
            try:
                with Feeder(microscope, worker, ledger) as feeder:
                    if microscope.instrument.manual:
                        from smearscan.app.acquire.manual import scan_by_hand

                        ending = scan_by_hand(microscope, feeder, job.request.fields, control)
                    else:
                        ending = MotorizedScan(microscope, feeder, job, control).run()
            except Halted:
                writer.interrupt(STOPPED)
            else:
                writer.finish(ending)
            ledger.report_result()
    finally:
        microscope.abort = idle


def _check_fit(
    request: ScanRequest, draft: Draft, region: Region | None, microscope: Microscope
) -> None:
    draft.protocol.check_images(microscope.pixel_um, microscope.colour)
    fields = LONG_SCAN_FIELDS
    if region is not None:
        microscope.check_region(region)
        route = Route(Plan.covering(region, microscope.field_um, draft.protocol.settings))
        fields = len(route) if request.whole else min(len(route), fields)
    draft.check_space(min(fields, request.fields or fields), prod(microscope.shape))


def instrument_for(request: ScanRequest, lent: Microscope | None = None) -> Instrument:
    if lent is not None:
        return lent.instrument
    instrument = load_instrument(request.instrument, request.protocol.lower())
    return instrument.model_copy(update={"manual": True}) if request.manual else instrument


def _region(request: ScanRequest, instrument: Instrument) -> Region | None:
    region = request.region or instrument.default_region
    if region is None and not instrument.manual:
        raise UserError(
            f"{instrument.file.name} does not say where the slide lies. "
            "Give --region X0,Y0,X1,Y1 in stage µm."
        )
    return None if instrument.manual else region


def _opened(
    instrument: Instrument, request: ScanRequest, lent: Microscope | None
) -> AbstractContextManager[Microscope]:
    if lent is not None:
        return nullcontext(lent)
    return open_microscope(instrument, request.seed, request.properties)
