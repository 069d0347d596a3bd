"""A motorized stand as a source of fields: register, plan, scan the route, retake."""

from dataclasses import replace
from itertools import chain, pairwise
from typing import Any

from smearscan.app.acquire import coverage, stage_check
from smearscan.app.acquire.frame_queue import FrameQueue, queueing_frames
from smearscan.app.acquire.jobs import ScanJob
from smearscan.app.acquire.navigator import Navigator
from smearscan.app.acquire.placement import EAGER_TRIES, Placed, Placer
from smearscan.app.acquire.planning import plan_scan
from smearscan.app.acquire.registration import relocate, stored_views
from smearscan.app.acquire.retakes import retake_objects
from smearscan.app.acquire.route import Plan, upright_field_um
from smearscan.app.acquire.specimen_search import (
    FEWEST_FIELDS,
    FEWEST_PROBES,
    looks_blank,
    out_of_time,
    spread_stops,
)
from smearscan.app.engine.acquisition import Acquisition
from smearscan.app.engine.pools import Pool
from smearscan.app.engine.source import FieldSource
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.mosaic.examination import Misplaced, Stuck
from smearscan.pipelines.preconditions import shows_no_specimen
from smearscan.pipelines.survey import BEYOND, ScanArea, Stop, lattice

BLANK = (
    "The scan was stopped, as {} images across the region show no specimen. Check that the slide "
    "lies face up and near focus, that the region covers the specimen, and that the stage moves."
)
SCANNED, COUNTED = "The region was scanned.", "All that is fit to count was scanned."
SKIPPED = "The specimen was scanned, and the bare glass around it was only probed."
AGAIN = "-again"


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
        self._navigator = Navigator(microscope, job, acquisition.proceed)
        self._placer = Placer(microscope, self._navigator, job.pixel_to_um, self._keep_geometry)
        self._provisional: tuple[str, Placed] | None = None
        self._unmended = 0
        """How many objects were still blurred or cut after the last retakes."""

    def run(self) -> str:
        try:
            ending = self._scan()
            self._microscope.arrive()
        except Misplaced as fault:
            job, keys = self._job, tuple(self._placer.unproven)
            displaced = () if isinstance(fault, Stuck) else keys
            self._save(unproven=job.unproven + keys, displaced=job.displaced + displaced)
            raise
        self._refuse_repeats()
        self._check_stage()
        return ending

    def _scan(self) -> str:
        acquisition = self._acquisition
        if acquisition.stored:
            self._register()
        plan = self._job.plan or self._plan()
        area, grid = plan.area, plan.grid()
        acquisition.begin(min(len(grid), self._job.fields or len(grid)), area.region)
        if self._placer.orientation_known:
            self._frames.hold_for_illumination()
        self._take_unproven(area, grid)
        while True:
            ending = self._visit(area, grid)
            self._placer.conclude()
            self._put_provisional()
            self._frames.drain()
            if ending in (SCANNED, COUNTED) and area.reach and self._leads_on(area, grid):
                continue
            if not (ending or acquisition.enough or self._count_is_due):
                continue
            if self._job.refocus and not acquisition.wrong_input:
                self._retake(area)
            # What the last fields and the retakes showed may call for a longer count.
            if ending in (SCANNED, COUNTED) and not acquisition.protocol.settings.survey:
                return self._record_coverage(plan)
            if ending or acquisition.enough:
                return ending or "Enough cells were counted."

    def _record_coverage(self, plan: Plan) -> str:
        """Where the route has ended. A protocol with a survey samples a slide by design."""
        if skipped := sum(stop.key not in self._visited for stop in plan.grid()):
            self._acquisition.record_checks([coverage.skipped_check(plan, skipped)])
            return SKIPPED
        if check := coverage.made_up_check(self._acquisition.case, plan):
            self._acquisition.record_checks([check])
        return SCANNED

    def _retake(self, area: ScanArea) -> None:
        left = any(key.startswith(BEYOND) for key in self._visited)
        region = area.reach if left and area.reach else area.region
        field_um = self._microscope.field_um
        retake_objects(self._acquisition, self._placer, self._frames, region, field_um)
        self._unmended = self._acquisition.count.retakes

    @property
    def _count_is_due(self) -> bool:
        """Whether the fields under way and the retakes are likely to fill the count."""
        count, wanted = self._acquisition.count, self._acquisition.protocol.wanted()
        if not (wanted and 0 < count.counted < wanted):
            return False
        awaited = max(count.retakes - self._unmended, 0) * self._job.refocus
        expected = count.counted * (1 + awaited / count.accepted) * self._fields / count.fields
        return expected >= wanted

    def _register(self) -> None:
        self._acquisition.notify("Checking that this is the same slide, and finding focus.")
        case, navigator = self._acquisition.case, self._navigator
        for view in stored_views(case, navigator.background).values():
            self._placer.overlaps.add(view)
        relocate(case, navigator, self._acquisition.notify, self._placer.verify_on)
        self._save(offset_um=navigator.seating.offset_um, angle_deg=navigator.seating.angle_deg)

    def _keep_geometry(self) -> None:
        geometry, plan = self._navigator.model.geometry, self._job.plan
        covered_um = upright_field_um(geometry.pixel_to_um, self._microscope.shape)
        if plan and plan.leaves_gaps(covered_um):
            raise Misplaced(
                "The fields would leave gaps: the camera or the objective is no longer as the "
                "calibration, or the start of this scan, found it.",
                "Fasten the camera, run `smearscan calibrate` and scan into a new case.",
            )
        self._save(pixel_to_um=self._microscope.pixel_to_um, geometry=geometry)

    def _refuse_repeats(self) -> None:
        case, pixel_um = self._acquisition.case, self._microscope.pixel_um
        if self._job.geometry is None and (check := stage_check.repeated_check(case, pixel_um)):
            self._acquisition.record_checks([check])
            raise Stuck(check.detail, "Check the stage's motors, and scan into a new case.")

    def _check_stage(self) -> None:
        geometry, stated_um = self._navigator.model.geometry, self._microscope.pixel_um
        if displaced := stage_check.displaced_check(self._acquisition.case, self._job.displaced):
            check = displaced
        elif self._job.geometry is None and self._placer.tries > EAGER_TRIES:
            check = stage_check.unverified_check()
        elif rescaled := stage_check.rescaled_check(stated_um, self._job.configured_pixel_um):
            check = rescaled
        elif stage_check.is_off_scale(geometry, stated_um):
            check = stage_check.off_scale_check(geometry, stated_um)
        else:
            return
        self._acquisition.record_checks([check])
        self._acquisition.notify(check.detail)

    def _take_unproven(self, area: ScanArea, grid: list[Stop]) -> None:
        stops = {stop.key: stop for stop in lattice(area, grid)} if self._job.unproven else {}
        for key in self._job.unproven:
            if key + AGAIN not in self._visited:
                self._take(replace(stops[key.partition(AGAIN)[0]], key=key + AGAIN))

    def _plan(self) -> Plan:
        plan = plan_scan(
            self._job, self._acquisition, self._microscope, self._navigator, self._placer
        )
        self._save(plan=plan)
        return plan

    def _visit(self, area: ScanArea, grid: list[Stop]) -> str:
        """Returns why no further field can be taken, or nothing if enough may have been seen."""
        acquisition = self._acquisition
        route = acquisition.protocol.route(area, grid, acquisition.stored)
        whole = self._job.whole and self._job.fields is None
        left_out = grid if whole and not acquisition.protocol.settings.survey else ()
        for stop, onward in pairwise(chain(route, left_out, [None])):
            assert stop is not None
            if self._nothing_seen and not self._searched and not self._find_specimen(grid):
                return BLANK.format(self._navigator.captures)
            if stop.key in self._visited:
                continue
            if acquisition.wrong_input:
                return f"The scan was stopped. {acquisition.wrong_input}"
            if self._at_limit:
                return f"The limit of {self._job.fields} fields was reached."
            if (acquisition.enough or self._count_is_due) and not stop.required:
                return ""
            self._take(stop, None if onward is None or onward.key in self._visited else onward)
        return COUNTED if area.hints else SCANNED

    def _leads_on(self, area: ScanArea, grid: list[Stop]) -> bool:
        """Whether the last fields, which the route had not seen when it ended, call for more."""
        route = self._acquisition.protocol.route(area, grid, self._acquisition.stored)
        return any(stop.key not in self._visited for stop in route)

    def _find_specimen(self, grid: list[Stop]) -> bool:
        """False if the region is blank. The probes are fields of the grid, and are stored."""
        acquisition, self._searched = self._acquisition, True
        acquisition.notify("No specimen so far. Looking over the whole region.")
        for number, stop in enumerate(spread_stops(grid)):
            if self._at_limit or not self._nothing_seen:
                return True
            fewest = FEWEST_FIELDS if self._navigator.only_empty else FEWEST_PROBES
            if number >= fewest and out_of_time(self._navigator):
                break
            if stop.key not in self._visited:
                self._take(stop)
        self._put_provisional()
        self._frames.drain()
        return not shows_no_specimen(acquisition.case.precondition_checks())

    @property
    def _nothing_seen(self) -> bool:
        by_autofocus = looks_blank(self._navigator) and not self._job.whole
        return by_autofocus or shows_no_specimen(self._acquisition.failed_checks)

    def _take(self, stop: Stop, onward: Stop | None = None) -> None:
        place = (onward.x_um, onward.y_um) if onward else None
        placed = self._placer.field(stop.key, stop.x_um, stop.y_um, place)
        self._put_provisional()
        if placed.provisional:
            self._provisional = stop.key, placed
        else:
            self._frames.put_placed(stop.key, placed)
        self._visited.add(stop.key)
        self._fields += 1

    def _put_provisional(self) -> None:
        if self._provisional is not None:
            self._frames.put_placed(*self._provisional)
            self._provisional = None

    @property
    def _at_limit(self) -> bool:
        return self._job.fields is not None and self._fields >= self._job.fields

    def _save(self, **changes: Any) -> None:
        self._job = self._job.model_copy(update=changes)
        self._acquisition.save_job(self._job)
