"""The scan of a slide on a motorized stand: plan, fields, then second images."""

from collections.abc import Iterator
from typing import Any

from smearscan.app.acquire.feeder import Feeder
from smearscan.app.acquire.job import ScanJob
from smearscan.app.acquire.registration import relocate
from smearscan.app.acquire.route import Plan, Route, upright_field_um
from smearscan.app.acquire.survey import survey
from smearscan.app.engine.events import Notice, ScanControl, Started
from smearscan.app.engine.merging import CUT
from smearscan.configs.geometry import Region
from smearscan.drivers.faults import Halted
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.orientation import measure_orientation
from smearscan.pipelines.field import Field

SURVEY_ABOVE_FIELDS = 400
"""A smaller region was chosen by someone who looked, and is scanned as it is."""
ORIENTATION_TRIES = 8


class MotorizedScan:
    def __init__(
        self, microscope: Microscope, feeder: Feeder, job: ScanJob, control: ScanControl
    ) -> None:
        self._microscope, self._feeder, self._job, self._control = microscope, feeder, job, control
        self._ledger = feeder.stream.ledger
        self._tracker = FocusTracker(microscope)
        self._orientation_tries = 0

    def run(self) -> str:
        """Returns why the scan ended. Raises `Halted` when it is stopped."""
        ledger, request = self._ledger, self._job.request
        if ledger.keys:
            ledger.listener(Notice("Checking that this is the same slide, and finding focus."))
            self._remember(offset_um=relocate(ledger.writer.case, self._at, self._job.offset_um))
        self._feeder.offset_um = self._job.offset_um
        route = Route(self._job.plan or self._plan())
        ledger.fields_planned = min(len(route), request.fields or len(route))
        ledger.listener(Started(ledger.writer.path, route.plan.region))
        if self._job.pixel_to_um is not None:
            self._feeder.estimate_light_first()
        while True:
            ending = self._scan_fields(route)
            self._feeder.drain()
            if request.refocus:
                self._retake(route.plan.region)
            # What the last fields and the retakes showed may call for a longer count.
            if ending or self._feeder.stream.enough:
                return ending or "Enough cells were counted."

    def _scan_fields(self, route: Route) -> str:
        """Returns why no further field can be taken, or nothing if enough was seen."""
        fields, limit = self._ledger.fields, self._job.request.fields
        for stop in route.stops(self._ledger.suitability):
            if stop.key in self._ledger.keys:
                continue
            if limit is not None and fields >= limit:
                return f"The limit of {limit} fields was reached."
            if self._feeder.stream.enough and not stop.required:
                return ""
            frame = self._at(*self._on_stage(stop.x_um, stop.y_um))
            self._orient(frame)
            self._feeder.put(stop.key, frame)
            fields += 1
        surveyed = route.plan.start_x_um is not None
        return "All that is fit to count was scanned." if surveyed else "The region was scanned."

    def _retake(self, region: Region) -> None:
        ledger, case = self._ledger, self._ledger.writer.case
        objects, records = case.objects(), case.fields()
        todo = []
        for retake in ledger.protocol.retakes(objects):
            seen = ledger.sightings.get(retake.object_id)
            first = records[int(objects["field"][retake.object_id])].kind == "field"
            if seen is None or not first or f"retake-{retake.object_id}" in ledger.keys:
                continue
            if seen.quality != CUT or region.contains(seen.x_um, seen.y_um):
                todo.append((retake, seen))
        if todo:
            ledger.listener(Notice(f"Imaging {len(todo)} blurred or cut objects again."))
        # Ids follow the route, so this order is a short way back along it.
        for retake, seen in sorted(todo, key=lambda pair: -pair[0].object_id):
            self._proceed()
            x_um, y_um = self._microscope.limits.nearest_xy(*self._on_stage(seen.x_um, seen.y_um))
            frame = self._tracker.refocus(x_um, y_um, seen.radius_um, retake.defocus_um)
            self._feeder.put(f"retake-{retake.object_id}", frame, retake.object_id)
        self._feeder.drain()

    def _plan(self) -> Plan:
        region, settings = self._job.region, self._ledger.protocol.settings
        assert region is not None
        start_x_um = None
        if settings.survey and not self._job.request.whole and self._is_large(region):
            self._ledger.listener(Notice("Looking for the best part of the smear."))
            region, start_x_um = survey(region, self._probe)
            if start_x_um is None:
                text = "No smear was found along the middle, so the whole region is scanned."
                self._ledger.listener(Notice(f"{text} Check that the slide lies face up."))
        for place in _spread(region, self._microscope.field_um):
            if self._job.pixel_to_um is None and self._orientation_tries < ORIENTATION_TRIES // 2:
                self._orient(self._at(*place))
        field_um = upright_field_um(self._microscope.pixel_to_um, self._microscope.shape)
        if self._job.pixel_to_um is None:
            # The camera may lie either way round, and neither way may leave gaps.
            field_um = min(field_um), min(field_um)
        plan = Plan.covering(region, field_um, settings, start_x_um)
        self._remember(plan=plan)
        return plan

    def _is_large(self, region: Region) -> bool:
        width_um, height_um = self._microscope.field_um
        area_um2 = (region.x1_um - region.x0_um) * (region.y1_um - region.y0_um)
        return area_um2 > SURVEY_ABOVE_FIELDS * width_um * height_um

    def _probe(self, x_um: float, y_um: float) -> float:
        frame, microscope = self._at(x_um, y_um), self._microscope
        self._orient(frame)
        field = Field(frame.pixels, microscope.pixel_um, microscope.white_level)
        return self._ledger.protocol.suitability(field)

    def _orient(self, frame: Frame) -> None:
        """Measure how the camera lies against the stage, on the first field that can tell."""
        if self._job.pixel_to_um or frame.focus == "empty":
            return
        self._orientation_tries += 1
        if self._orientation_tries <= ORIENTATION_TRIES:
            if measured := measure_orientation(self._microscope, frame):
                self._remember(pixel_to_um=measured)
        elif self._orientation_tries == ORIENTATION_TRIES + 1:
            text = "The picture does not follow the stage, so objects may be misplaced."
            self._ledger.listener(Notice(f"{text} Run `smearscan doctor`."))

    def _at(self, x_um: float, y_um: float) -> Frame:
        self._proceed()
        return self._tracker.capture(*self._microscope.limits.nearest_xy(x_um, y_um))

    def _on_stage(self, x_um: float, y_um: float) -> tuple[float, float]:
        return x_um + self._job.offset_um[0], y_um + self._job.offset_um[1]

    def _proceed(self) -> None:
        if not self._control.proceed():
            raise Halted

    def _remember(self, **changes: Any) -> None:
        self._job = self._job.model_copy(update=changes)
        writer = self._ledger.writer
        job = self._job.model_dump(mode="json")
        writer.update_info(writer.info.model_copy(update={"job": job}))


def _spread(region: Region, field_um: tuple[float, float]) -> Iterator[tuple[float, float]]:
    """Places to look for something to see: where the scan begins, then across the region."""
    inset_x = min(field_um[0], region.x1_um - region.x0_um) / 2
    inset_y = min(field_um[1], region.y1_um - region.y0_um) / 2
    left, right = region.x0_um + inset_x, region.x1_um - inset_x
    top, bottom = region.y0_um + inset_y, region.y1_um - inset_y
    shares = (0, 0), (0.5, 0.5), (0.25, 0.25), (0.75, 0.25), (0.75, 0.75), (0.25, 0.75)
    for across, down in shares:
        yield left + across * (right - left), top + down * (bottom - top)
