"""Scan the control slide, and judge the day."""

import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from smearscan.app.accounts.login import accounts_of, logged_in
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.acquire.scan import scan
from smearscan.app.case.reader import Case
from smearscan.app.case.records import Identifiers
from smearscan.app.engine.events import Listener, ScanControl
from smearscan.app.laboratory.daily.limits import (
    LEAST_ACCEPTED_PERCENT,
    LEAST_CELLS,
    LEAST_FOUND_PERCENT,
    MOST_CV_RISE,
    most_cv_percent,
)
from smearscan.app.laboratory.daily.registration import Points, count_found, register_points
from smearscan.configs.daily_history import (
    HISTORY_FILE,
    Day,
    History,
    checks_folder,
    read_history,
    write_history,
)
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import Instrument, load_instrument
from smearscan.configs.settings import cases_folder
from smearscan.drivers.calibrate.rehearsal import staged
from smearscan.drivers.microscope import Microscope, open_microscope
from smearscan.pipelines.protocol import QualityControl
from smearscan.pipelines.registry import choose_recipe

FIELDS_A_SIDE = 9
FIELDS_BY_HAND = 40
MATCH_UM = 5.0


def daily_check(
    instrument: str,
    protocol: str,
    slide_id: str = "control",
    region: Region | None = None,
    properties: Mapping[str, str] | None = None,
    listener: Listener | None = None,
    control: ScanControl | None = None,
    microscope: Microscope | None = None,
) -> History:
    """Returns the history, with today last. The first day that passes fixes region and cells."""
    protocol = choose_recipe(protocol).protocol
    chosen = microscope.instrument if microscope else load_instrument(instrument, protocol)
    folder = daily_folder(chosen, protocol, slide_id)
    history = read_history(folder / HISTORY_FILE)
    if region and history.region and region != history.region:
        raise UserError(
            f"The control slide {slide_id!r} is checked in the region {history.region}. "
            "Drop --region, or begin anew under another --slide-id."
        )
    lent = nullcontext(microscope) if microscope else open_microscope(chosen, None, properties)
    with lent as opened, _on_first_slide(opened, history):
        region = None if chosen.manual else history.region or region or _around(opened)
        request = ScanRequest(
            instrument=instrument,
            protocol=protocol,
            out=folder / "latest",
            region=region,
            fields=FIELDS_BY_HAND if chosen.manual else None,
            whole=True,
            control=True,
            identifiers=Identifiers(slide_id=slide_id),
        )
        if request.out.exists():
            shutil.rmtree(request.out)
        case = Case.open(scan(request, listener, control, opened))
    if not case.finished:
        raise UserError("The daily check was stopped, and nothing is recorded. Run it again.")
    operator = logged_in(accounts_of(cases_folder())) or case.info.operator
    history = with_day(history, region, case.objects(), case.assess().quality_control, operator)
    write_history(folder / HISTORY_FILE, history)
    return history


def _on_first_slide(microscope: Microscope, history: History) -> AbstractContextManager[None]:
    """A simulator draws the control as on the first day. Release 0.1.0 named no operator."""
    first = next((day for day in history.days if not day.faults), None)
    if first and not first.operator:
        return staged(microscope, {"Nuclei": "oval"})
    return nullcontext()


def daily_folder(instrument: Instrument, protocol: str, slide_id: str) -> Path:
    if not re.fullmatch(r"\w[\w-]{0,60}", slide_id):
        raise UserError(f"{slide_id!r} cannot name a control slide. Use letters, digits, hyphens.")
    return checks_folder(instrument) / f"{protocol}-{slide_id.lower()}"


def with_day(
    history: History,
    region: Region | None,
    objects: pd.DataFrame,
    quality: QualityControl,
    operator: str = "",
) -> History:
    accepted = _places(objects[objects["accepted"]])
    cv = quality.reference_cv_percent
    day = Day(
        time=datetime.now().astimezone(),
        cells=len(accepted),
        reference_cv_percent=cv,
        operator=operator,
    )
    if history.region:
        found = _places(objects[objects["reject_reason"] != "artefact"])
        expected = _inside(
            register_points(np.array(history.cells_um) @ (1, 1j), found), history.region
        )
        shares = {
            name: 100 * count_found(expected, today, MATCH_UM) / max(len(expected), 1)
            for name, today in (("found_percent", found), ("accepted_percent", accepted))
        }
        day = day.model_copy(update=shares)
    day = day.model_copy(update={"faults": tuple(_faults(day, history, quality))})
    changes: dict[str, object] = {"days": (*history.days, day)}
    if region and not history.region and not day.faults:
        cells_um = tuple((round(at.real, 1), round(at.imag, 1)) for at in accepted.tolist())
        changes |= {"region": region, "cells_um": cells_um}
    return history.model_copy(update=changes)


def _faults(day: Day, history: History, quality: QualityControl) -> Iterator[str]:
    if day.found_percent is None or day.accepted_percent is None:
        if day.cells < LEAST_CELLS:
            yield f"{day.cells} cells were accepted; {LEAST_CELLS} are needed. Scan a fuller area."
    elif day.found_percent < LEAST_FOUND_PERCENT:
        yield (
            f"{day.found_percent:.1f} % of the cells were found, under {LEAST_FOUND_PERCENT:g} %. "
            "Check that this is the control slide, clean and seated as before; then run `doctor`."
        )
    elif day.accepted_percent < LEAST_ACCEPTED_PERCENT:
        yield (
            f"{day.accepted_percent:.1f} % of the cells were accepted again, under "
            f"{LEAST_ACCEPTED_PERCENT:g} %. Clean the slide and the objective, and check the focus."
        )
    yield from (check.detail for check in quality.checks if not check.passed)
    if (most := most_cv_percent(history)) and (day.reference_cv_percent or 0) > most:
        yield (
            f"The reference CV rose from {most - MOST_CV_RISE:.1f} % to "
            f"{day.reference_cv_percent:.1f} %. Clean the optics and calibrate again."
        )


def _around(microscope: Microscope) -> Region:
    here, half_um = np.array(microscope.position()[:2]), np.array(microscope.field_um) / 2
    first, last = (here + way * FIELDS_A_SIDE * half_um for way in (-1, 1))
    return Region.between(
        *microscope.limits.nearest_xy(*first), *microscope.limits.nearest_xy(*last)
    )


def _places(objects: pd.DataFrame) -> Points:
    return np.asarray(objects[["x_um", "y_um"]].to_numpy(float) @ (1, 1j))


def _inside(places: Points, region: Region) -> Points:
    return places[[region.contains(at.real, at.imag) for at in places.tolist()]]
