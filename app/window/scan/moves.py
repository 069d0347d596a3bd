"""Stage and focus commands. Each runs on the microscope's thread."""

from pathlib import Path

import numpy as np

from smearscan.app.acquire.jobs import ScanJob
from smearscan.app.acquire.registration import relocate
from smearscan.app.case.reader import Case
from smearscan.configs.errors import UserError
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.frame import Frame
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
    case, tracker, limits = Case.open(path), FocusTracker(microscope), microscope.limits

    def capture(x_um: float, y_um: float) -> Frame:
        return tracker.capture(*limits.nearest_xy(x_um, y_um))

    try:
        right_um, down_um = relocate(case, capture, ScanJob.read(case).offset_um)
    except UserError as error:
        if type(error) is not UserError:
            raise
        raise UserError(
            "The slide on the stage is not this case's, or it has been moved. "
            "Seat this case's slide as it was scanned, then try again."
        ) from error
    finding, record = case.finding(object_id), case.field(case.crop_place(object_id)[0])
    x_um, y_um = record.to_um(finding.x_px, finding.y_px)
    radius_um = float(np.ptp(finding.outline_px, axis=0).max()) * record.pixel_um / 2
    frame = tracker.refocus(x_um + right_um, y_um + down_um, radius_um, 1.5)
    microscope.move_to(z_um=limits.nearest_z(frame.z_um))
    return radius_um
