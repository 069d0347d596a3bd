"""Stage and focus commands. Each runs on the microscope's thread."""

from pathlib import Path

import numpy as np

from smearscan.app.acquire.jobs import ScanJob
from smearscan.app.acquire.navigator import Navigator
from smearscan.app.acquire.registration import OtherSlide, relocate
from smearscan.app.case.reader import Case
from smearscan.configs.errors import UserError
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.microscope import Microscope


def go_to(microscope: Microscope, x_um: float, y_um: float) -> None:
    microscope.move_to(*microscope.limits.nearest_xy(x_um, y_um))


def jog(microscope: Microscope, right: float, down: float) -> None:
    """Move the stage by a number of fields along the image's axes."""
    height, width = microscope.shape
    step_um = np.array(microscope.pixel_to_um) @ (right * width, down * height)
    go_to(microscope, *(step_um + microscope.position()[:2]).tolist())


def jog_focus(microscope: Microscope, closer_um: float) -> None:
    z_um = microscope.position()[2] + closer_um * microscope.stage.towards_slide
    microscope.move_to(z_um=microscope.limits.nearest_z(z_um))


def autofocus(microscope: Microscope) -> bool:
    """Focus at the present position, and return whether a sharp plane was found."""
    frame = FocusTracker(microscope).capture(*microscope.position()[:2])
    microscope.move_to(z_um=microscope.limits.nearest_z(frame.z_um))
    return frame.focus == "sharp"


def go_to_cell(microscope: Microscope, path: Path, object_id: int) -> float:
    """Verify that the slide is the case's, move to a cell, and return its radius in µm."""
    case = Case.open(path)
    navigator = Navigator(microscope, ScanJob.read(case))
    try:
        relocate(case, navigator)
    except OtherSlide as error:
        raise UserError(
            "The slide on the stage is not this case's, or it lies over 1 mm or 2° away. "
            "Seat this case's slide as it was scanned, then try again."
        ) from error
    finding, record = case.finding(object_id), case.field(case.crop_place(object_id)[0])
    x_um, y_um = record.to_um(finding.x_px, finding.y_px)
    radius_um = float(np.ptp(finding.outline_px, axis=0).max()) * record.pixel_um / 2
    frame = navigator.refocus(x_um, y_um, radius_um, 1.5)
    microscope.move_to(z_um=microscope.limits.nearest_z(frame.z_um))
    return radius_um
