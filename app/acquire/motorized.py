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
from smearscan.app.acquire.specimen_search import FEWEST_PROBES, LONGEST_SEARCH_S, spread_stops
from smearscan.app.engine.acquisition import Acquisition
from smearscan.app.engine.pools import Pool
from smearscan.app.engine.source import FieldSource
from smearscan.drivers.microscope import Microscope
from smearscan.pipelines.survey import ScanArea, Stop

BLANK = (
    "The scan was stopped, as {} fields across the region show no specimen. Check that the slide "
    "lies face up and near focus, and that the region covers the specimen."
)


class MotorizedSource(FieldSource):
    job: ScanJob

    def __init__(self, job: ScanJob, microscope: Microscope, pool: Pool) -> None:
        self.job, self._microscope, self.pool = job, microscope, pool
        self.stops_early = not job.whole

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
        self._visited = set(acquisition.stored)
        self._fields, self._searched = acquisition.field_count, False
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
            if self._job.refocus and not acquisition.wrong_input:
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
        acquisition = self._acquisition
        for stop in acquisition.protocol.route(area, grid, acquisition.stored):
            if acquisition.nothing_seen and not self._searched and not self._find_specimen(grid):
                return BLANK.format(self._fields)
            if stop.key in self._visited:
                continue
            if acquisition.wrong_input:
                return f"The scan was stopped. {acquisition.wrong_input}"
            if self._at_limit:
                return f"The limit of {self._job.fields} fields was reached."
            if acquisition.enough and not stop.required:
                return ""
            self._take(stop)
        return "All that is fit to count was scanned." if area.hints else "The region was scanned."

    def _find_specimen(self, grid: list[Stop]) -> bool:
        """False if the region is blank. The probes are fields of the grid, and are stored."""
        acquisition, self._searched = self._acquisition, True
        acquisition.notify("No specimen so far. Looking over the whole region.")
        for number, stop in enumerate(spread_stops(grid)):
            if self._at_limit or not acquisition.nothing_seen:
                return True
            if number >= FEWEST_PROBES and self._navigator.busy_s > LONGEST_SEARCH_S:
                break
            if stop.key not in self._visited:
                self._take(stop)
        self._frames.drain()
        return not acquisition.nothing_seen

    def _take(self, stop: Stop) -> None:
        frame = self._navigator.capture(stop.x_um, stop.y_um)
        self._orientation.try_on(frame)
        self._frames.put(stop.key, self._navigator.on_slide(frame))
        self._visited.add(stop.key)
        self._fields += 1

    @property
    def _at_limit(self) -> bool:
        return self._job.fields is not None and self._fields >= self._job.fields

    def _save(self, **changes: Any) -> None:
        self._job = self._job.model_copy(update=changes)
        self._acquisition.save_job(self._job)
