"""A stand without motors as a source of fields: a person moves the slide."""

import math
from contextlib import suppress

import cv2

from smearscan.app.acquire.file_overlaps import seen_again
from smearscan.app.acquire.frame_queue import FrameQueue, frame_pool, queueing_frames
from smearscan.app.acquire.jobs import ManualJob
from smearscan.app.case.attachments import CALIBRATION
from smearscan.app.case.pictures import reduce_field
from smearscan.app.case.writer import CaseWriter
from smearscan.app.engine.acquisition import Acquisition, Stopped
from smearscan.app.engine.events import Listener, LiveView, ScanControl
from smearscan.app.engine.pools import Pool
from smearscan.app.engine.runner import run_source
from smearscan.app.engine.source import FieldSource
from smearscan.configs.calibration import read_calibration
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import pixel_size_um
from smearscan.drivers.manual import ManualTracker
from smearscan.drivers.microscope import Microscope


class ManualSource(FieldSource):
    job: ManualJob

    def __init__(self, job: ManualJob, microscope: Microscope, pool: Pool) -> None:
        self.job, self._microscope, self.pool = job, microscope, pool
        self.stops_early = not job.whole

    def acquire(self, acquisition: Acquisition) -> str:
        """A stop finishes the case. `count_on` takes it up again."""
        acquisition.begin(self.job.fields)
        ending = self._count(acquisition)
        # Ground that the tracker did not know again, as after a turn, was not merged by its place.
        acquisition.drain()
        acquisition.record_seen_again({})
        acquisition.record_seen_again(seen_again(acquisition.case))
        return ending

    def _count(self, acquisition: Acquisition) -> str:
        with suppress(Stopped), queueing_frames(self._microscope, acquisition) as frames:
            frames.hold_for_illumination()
            ending = self._follow(acquisition, frames)
            acquisition.notify(f"{ending} You can stop moving the slide.")
            return ending
        frames.check_overlay()
        return "The user ended the count."

    def _follow(self, acquisition: Acquisition, frames: FrameQueue) -> str:
        tracker, case = ManualTracker(self._microscope), acquisition.case
        for field_id, record in case.fields().items():
            size = record.width_px, record.height_px
            pixels = cv2.resize(case.preview(field_id), size, interpolation=cv2.INTER_CUBIC)
            tracker.remember(pixels, record.x_um, record.y_um, record.sheet)
        fields = acquisition.field_count
        number = max((int(key.rpartition("-")[2]) for key in acquisition.stored), default=0)
        while True:
            acquisition.proceed()
            view = tracker.step()
            self._microscope.check_optics(view.frame)
            preview = reduce_field(view.frame.pixels, self._microscope.white_level)
            acquisition.listener(LiveView(preview, view.sharpness, view.advice))
            if view.capture:
                fields, number = fields + 1, number + 1
                frames.put(f"field-{number:05d}", view.frame, sheet=view.sheet)
            # The person is waiting to be told, and the next field may be long in coming.
            acquisition.catch_up()
            if acquisition.wrong_input:
                return f"The count was stopped. {acquisition.wrong_input}"
            if acquisition.enough:
                return "Enough cells were counted."
            if fields == self.job.fields:
                return f"The limit of {fields} fields was reached."


def count_on(
    writer: CaseWriter,
    job: ManualJob,
    microscope: Microscope,
    listener: Listener,
    control: ScanControl,
) -> None:
    """The stored fields are known again by their pictures, so that no cell is counted twice."""
    stored, first = (
        writer.case.attachment(CALIBRATION),
        next(iter(writer.case.fields().values()), None),
    )
    calibration = read_calibration(stored) if stored else None
    configured = ((microscope.configured_pixel_um, 0.0), (0.0, microscope.configured_pixel_um))
    matrix = (calibration and calibration.pixel_to_um) or configured
    same = first is None or (
        (first.height_px, first.width_px) == microscope.shape
        and math.isclose(first.pixel_um, pixel_size_um(matrix), rel_tol=1e-3)
    )
    if not (same and microscope.simulated == writer.info.simulated) or (
        calibration and not calibration.fits(microscope.light_path)
    ):
        raise UserError(
            f"{writer.path} was begun with another camera or objective. Put it back, or count "
            "into a new case."
        )
    writer.extend(writer.info.model_copy(update={"job": job.document()}))
    with microscope.temporarily(calibration, matrix), frame_pool() as pool:
        run_source(ManualSource(job, microscope, pool), writer, listener, control)
