"""Scanning a slide into a new case, or on into one that was interrupted."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from math import prod
from pathlib import Path
from typing import Any

from smearscan.app.acquire.frame_queue import frame_pool
from smearscan.app.acquire.jobs import ManualJob, ScanJob
from smearscan.app.acquire.manual import ManualSource
from smearscan.app.acquire.motorized import MotorizedSource
from smearscan.app.acquire.new_case import NewCase
from smearscan.app.acquire.previous_slide import refuse_previous_slide
from smearscan.app.acquire.quality_gate import check_state, pass_gate, with_calibration
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.acquire.route import Plan
from smearscan.app.acquire.slide_search import has_low_power
from smearscan.app.acquire.stage_record import go_to_slot, note_case, note_slide
from smearscan.app.case.attachments import CALIBRATION
from smearscan.app.case.index import CaseIndex
from smearscan.app.case.quality import UNCALIBRATED, Quality
from smearscan.app.engine.events import Listener, Notice, ScanControl, ignore
from smearscan.app.engine.pools import Pool
from smearscan.app.engine.source import FieldSource
from smearscan.configs.calibration import read_calibration
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import Instrument, load_instrument
from smearscan.drivers.calibrate.rehearsal import has_simulator
from smearscan.drivers.microscope import Microscope, open_microscope
from smearscan.pipelines.survey import ScanArea

LONG_SCAN_FIELDS = 3000
"""The disk must have room for this many where a stopping rule, not the region, ends the scan."""


def scan(
    request: ScanRequest,
    listener: Listener | None = None,
    control: ScanControl | None = None,
    microscope: Microscope | None = None,
) -> Path:
    """Scan until the end or a stop, and return the case. `microscope` lends an open one."""
    with _prepared(request, microscope) as (new, microscope, region, state), frame_pool() as pool:
        if request.slot:
            note_slide(microscope.instrument, request.slot)
            go_to_slot(microscope, request.slot)
        if region is not None:
            if request.new_slide:
                watch = listener or ignore, control or ScanControl()
                refuse_previous_slide(microscope, request.identifiers, *watch)
            note_case(microscope, request.out)
        calibration = microscope.calibration
        quality = with_calibration(state, calibration, new.protocol.settings)
        if listener and quality.uncalibrated:
            listener(Notice(UNCALIBRATED))
        return new.run(
            _source(request, microscope, region, pool),
            listener,
            control,
            {CALIBRATION: calibration.rounded().to_bytes()} if calibration else {},
            instrument=microscope.instrument.name,
            simulated=microscope.simulated,
            quality=(quality,),
            control=request.control,
            calibration=calibration.model_dump(mode="json") if calibration else {},
        )


def check_request(request: ScanRequest) -> None:
    """Raise whatever `scan` would raise before its first move, but for what a window asks about."""
    with _prepared(request.model_copy(update={"despite_check": "to be asked"}), None):
        pass


@contextmanager
def reopen_scan(case: CaseIndex, lent: Microscope | None) -> Iterator[FieldSource]:
    """The source of an interrupted scan."""
    with reopen_microscope(case, lent) as microscope, frame_pool() as pool:
        yield MotorizedSource(ScanJob.read(case), microscope, pool)


@contextmanager
def reopen_microscope(case: CaseIndex, lent: Microscope | None) -> Iterator[Microscope]:
    """As it was when the case began. A lent one is left as it was found."""
    job = ScanJob.read(case)
    instrument = lent.instrument if lent else stored_instrument(case, job)
    with opened_microscope(instrument, job, lent) as microscope:
        before = job.shape, job.configured_pixel_um, case.info.simulated
        if (microscope.shape, microscope.configured_pixel_um, microscope.simulated) != before:
            raise UserError(
                f"{case.path} was begun with another camera or objective "
                f"({job.shape[1]}×{job.shape[0]} pixels of {job.configured_pixel_um:g} µm). "
                "Put it back, or scan into a new case."
            )
        # One slide is measured under one exposure, even if the instrument was calibrated since.
        stored = case.attachment(CALIBRATION)
        calibration = read_calibration(stored) if stored else None
        if calibration and calibration.colour not in (None, microscope.colour):
            raise UserError(
                f"{case.path} was begun with {calibration.light_path}. Set the camera back, or "
                "scan into a new case."
            )
        if lent is None and job.slot not in (None, microscope.stage.slot):
            go_to_slot(microscope, job.slot or 1)
        with microscope.temporarily(calibration, job.pixel_to_um):
            yield microscope


def stored_request(case: CaseIndex) -> ScanRequest:
    """The slide, the instrument and the region of a scan, to fill in a form."""
    info, region = case.info, None
    job = ManualJob.read(case) if info.source == "manual" else ScanJob.read(case)
    if isinstance(job, ScanJob) and job.region != stored_instrument(case, job).default_region:
        region = job.region
    return ScanRequest(
        protocol=info.recipe.protocol,
        profile=info.recipe.profile_name,
        out=case.path,
        identifiers=info.identifiers,
        requisition=info.requisition,
        instrument=job.instrument or info.instrument,
        manual=isinstance(job, ManualJob),
        region=region,
        seed=job.seed,
        properties=job.properties,
    )


def stored_instrument(case: CaseIndex, job: ScanJob) -> Instrument:
    return load_instrument(job.instrument, case.info.recipe.protocol)


def instrument_for(request: ScanRequest, lent: Microscope | None = None) -> Instrument:
    if lent is not None:
        return lent.instrument
    instrument = load_instrument(request.instrument, request.protocol.lower())
    return instrument.model_copy(update={"manual": True}) if request.manual else instrument


@contextmanager
def _prepared(
    request: ScanRequest, lent: Microscope | None
) -> Iterator[tuple[NewCase, Microscope, Region | None, Quality]]:
    """The checked request, the open microscope and, unless it is manual, the region."""
    # A faulty request is refused before the hardware is opened, which tells if cells are drawn.
    new, instrument = NewCase.of(request, drawn=True), instrument_for(request, lent)
    recipe, region, state = new.recipe, _region(request, instrument), Quality()
    if not request.control:
        state = check_state(instrument, recipe.protocol, request.out)
        state = pass_gate(state, request.despite_check, new.operator)
    with opened_microscope(instrument, request, lent) as microscope:
        new = NewCase.of(request, recipe, _draws_cells(microscope))
        new.protocol.check_images(microscope.pixel_um, microscope.colour)
        fields = LONG_SCAN_FIELDS
        if region is not None:
            microscope.check_region(region)
            area, settings = ScanArea(region=region), new.protocol.settings
            grid = Plan.covering(area, microscope.field_um, settings).grid()
            fields = len(grid) if request.whole else min(len(grid), fields)
        new.check_space(min(fields, request.fields or fields), prod(microscope.shape))
        yield new, microscope, region, state


def _draws_cells(microscope: Microscope) -> bool:
    """The simulator's slide may also be a folder of real images."""
    if not has_simulator(microscope):
        return False
    return not Path(microscope.core.getProperty("Simulator", "Slide")).is_dir()


def _source(
    request: ScanRequest, microscope: Microscope, region: Region | None, pool: Pool
) -> FieldSource:
    instrument, calibration = microscope.instrument, microscope.calibration
    # A shipped instrument is kept by name, so that the case resumes after a reinstall.
    named = request.instrument.lower() == instrument.name and not instrument.bare
    setup: dict[str, Any] = {
        "instrument": request.instrument if named else str(instrument.file),
        **request.model_dump(include={"seed", "properties", "fields", "whole"}),
    }
    if region is None:
        return ManualSource(ManualJob(**setup), microscope, pool)
    usual = region in (instrument.default_region, instrument.travel) and not request.whole
    unplaced = request.region is None and instrument.default_region is None
    job = ScanJob(
        **setup,
        region=region,
        refocus=request.refocus,
        reach=instrument.travel if usual or (request.find and not request.whole) else None,
        find=request.find or (usual and (unplaced or has_low_power(instrument))),
        slot=None if instrument.holder_fault else microscope.stage.slot,
        shape=microscope.shape,
        configured_pixel_um=microscope.configured_pixel_um,
        pixel_to_um=calibration.pixel_to_um if calibration else None,
    )
    return MotorizedSource(job, microscope, pool)


def _region(request: ScanRequest, instrument: Instrument) -> Region | None:
    region = request.region or instrument.default_region or instrument.travel
    if request.find and instrument.travel is None:
        raise UserError("The specimen can be searched for only within limits. Set the travel.")
    if request.slot and (fault := instrument.slot_fault(request.slot)):
        raise UserError(fault)
    if region is None and not instrument.manual:
        raise UserError(
            f"{instrument.file.name} does not say where the slide lies. "
            "Give --region X0,Y0,X1,Y1 in stage µm."
        )
    return None if instrument.manual else region


def opened_microscope(
    instrument: Instrument, setup: ScanRequest | ScanJob, lent: Microscope | None
) -> AbstractContextManager[Microscope]:
    if lent is not None:
        lent.follow_turret()
        lent.follow_hand()
        return nullcontext(lent)
    return open_microscope(instrument, setup.seed, setup.properties)
