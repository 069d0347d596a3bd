"""A stand without motors as a source of fields: a person moves the slide."""

from contextlib import suppress

from smearscan.app.acquire.frame_queue import FrameQueue, queueing_frames
from smearscan.app.acquire.jobs import ManualJob
from smearscan.app.case.pictures import reduce_field
from smearscan.app.engine.acquisition import Acquisition, Stopped
from smearscan.app.engine.events import LiveView
from smearscan.app.engine.pools import Pool
from smearscan.app.engine.source import FieldSource
from smearscan.drivers.manual import ManualTracker
from smearscan.drivers.microscope import Microscope


class ManualSource(FieldSource):
    job: ManualJob

    def __init__(self, job: ManualJob, microscope: Microscope, pool: Pool) -> None:
        self.job, self._microscope, self.pool = job, microscope, pool
        self.stops_early = not job.whole

    def acquire(self, acquisition: Acquisition) -> str:
        """A stop finishes the case, since the place on the slide is lost with it."""
        acquisition.begin(self.job.fields)
        with suppress(Stopped), queueing_frames(self._microscope, acquisition) as frames:
            frames.hold_for_illumination()
            ending = self._follow(acquisition, frames)
            acquisition.notify(f"{ending} You can stop moving the slide.")
            return ending
        return "The user ended the count."

    def _follow(self, acquisition: Acquisition, frames: FrameQueue) -> str:
        tracker, fields = ManualTracker(self._microscope), 0
        while True:
            acquisition.proceed()
            view = tracker.step()
            self._microscope.check_optics(view.frame)
            preview = reduce_field(view.frame.pixels, self._microscope.white_level)
            acquisition.listener(LiveView(preview, view.sharpness, view.advice))
            if view.capture:
                fields += 1
                frames.put(f"field-{fields:05d}", view.frame, sheet=view.sheet)
            # The person is waiting to be told, and the next field may be long in coming.
            acquisition.catch_up()
            if acquisition.wrong_input:
                return f"The count was stopped. {acquisition.wrong_input}"
            if acquisition.enough:
                return "Enough cells were counted."
            if fields == self.job.fields:
                return f"The limit of {fields} fields was reached."
