"""A motorized stand as a source of fields: register, plan, scan the route, retake."""

from typing import Any

from smearscan.app.acquire.frame_queue import FrameQueue, queueing_frames
from smearscan.app.acquire.jobs import ScanJob
from smearscan.app.acquire.navigator import Navigator
from smearscan.app.acquire.orientation import OrientationSearch
from smearscan.app.acquire.planning import plan_scan
from smearscan.app.acquire.registration import relocate
from smearscan.app.acquire.retakes import retake_objects
from smearscan.app.acquire.route import Plan
from smearscan.app.engine.acquisition import Acquisition
from smearscan.app.engine.pools import Pool
from smearscan.app.engine.source import FieldSource
from smearscan.drivers.microscope import Microscope
from smearscan.pipelines.survey import ScanArea, Stop


class MotorizedSource(FieldSource):
    job: ScanJob

    def __init__(self, job: ScanJob, microscope: Microscope, pool: Pool) -> None:
        self.job, self._microscope, self.pool = job, microscope, pool
        self.stops_when_enough = not job.whole

    def acquire(self, acquisition: Acquisition) -> str:
        with queueing_frames(self._microscope, acquisition) as frames:
            return _Scan(self.job, self._microscope, acquisition, frames).run()


class _Scan:
    """One pass over a slide, which saves in the job what it learns on the way."""

    def __init__(
        self, job: ScanJob, microscope: Microscope, acquisition: Acquisition, frames: FrameQueue
    ) -> None:
        self._job, self._microscope = job, microscope
        self._acquisition, self._frames = acquisition, frames
        self._navigator = Navigator(microscope, acquisition.proceed)
        self._orientation = OrientationSearch(
            microscope,
            known=job.pixel_to_um is not None,
            on_measured=lambda matrix: self._save(pixel_to_um=matrix),
            notify=acquisition.notify,
        )

    def run(self) -> str:
        acquisition = self._acquisition
        if acquisition.stored:
            self._register()
        plan = self._job.plan or self._plan()
        area, grid = plan.area, plan.grid()
        acquisition.begin(min(len(grid), self._job.fields or len(grid)), area.region)
        if self._orientation.known:
            self._frames.hold_for_illumination()
        while True:
            ending = self._visit(area, grid)
            self._frames.drain()
            if self._job.refocus:
                retake_objects(acquisition, self._navigator, self._frames, area.region)
            # What the last fields and the retakes showed may call for a longer count.
            if ending or acquisition.enough:
                return ending or "Enough cells were counted."

    def _register(self) -> None:
        self._acquisition.notify("Checking that this is the same slide, and finding focus.")
        offset_um = relocate(self._acquisition.case, self._navigator.capture, self._job.offset_um)
        self._navigator.offset_um = offset_um
        self._save(offset_um=offset_um)

    def _plan(self) -> Plan:
        protocol, notify = self._acquisition.protocol, self._acquisition.notify
        plan = plan_scan(
            self._job, protocol, self._microscope, self._navigator, self._orientation, notify
        )
        self._save(plan=plan)
        return plan

    def _visit(self, area: ScanArea, grid: list[Stop]) -> str:
        """Returns why no further field can be taken, or nothing if enough was seen."""
        acquisition, limit = self._acquisition, self._job.fields
        fields = acquisition.field_count
        for stop in acquisition.protocol.route(area, grid, acquisition.stored):
            if stop.key in acquisition.stored:
                continue
            if limit is not None and fields >= limit:
                return f"The limit of {limit} fields was reached."
            if acquisition.enough and not stop.required:
                return ""
            frame = self._navigator.capture(stop.x_um, stop.y_um)
            self._orientation.try_on(frame)
            self._frames.put(stop.key, self._navigator.on_slide(frame))
            fields += 1
        return "All that is fit to count was scanned." if area.hints else "The region was scanned."

    def _save(self, **changes: Any) -> None:
        self._job = self._job.model_copy(update=changes)
        self._acquisition.save_job(self._job)
