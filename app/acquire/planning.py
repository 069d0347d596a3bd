"""Before the first field: the protocol's survey, a check of the stage, and then the grid."""

from collections.abc import Iterator
from contextlib import suppress

from smearscan.app.acquire.jobs import ScanJob
from smearscan.app.acquire.navigator import Navigator
from smearscan.app.acquire.placement import Placer
from smearscan.app.acquire.route import Plan, upright_field_um
from smearscan.app.acquire.slide_search import SlideSearch, region_around, shows_specimen
from smearscan.app.acquire.specimen_search import looks_blank, out_of_time
from smearscan.app.engine.acquisition import Acquisition
from smearscan.configs.geometry import Region
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope
from smearscan.pipelines.field import Field
from smearscan.pipelines.survey import FOUND_AT, ScanArea

SURVEY_ABOVE_FIELDS = 400
"""A smaller region was chosen by someone who looked, and is scanned as it is."""
Shares = tuple[tuple[float, float], ...]
"""Places as shares of a region's width and height."""
DETOURS: Shares = (0, 0), (0.5, 0.5), (0.25, 0.25), (0.75, 0.25), (0.75, 0.75), (0.25, 0.75)
"""Where to look for cells to check the stage on: where the scan begins, then across the region."""
CROSS: Shares = (0.5, 0.06), (0.5, 0.94), (0.25, 0.5), (0.75, 0.5)


class _NothingFound(Exception):
    pass


def plan_scan(
    job: ScanJob,
    acquisition: Acquisition,
    microscope: Microscope,
    navigator: Navigator,
    placer: Placer,
) -> Plan:
    protocol = acquisition.protocol
    latest: list[Frame] = []

    def probe(x_um: float, y_um: float) -> Field:
        if looks_blank(navigator) and out_of_time(navigator):
            raise _NothingFound
        frame = navigator.capture(x_um, y_um)
        placer.verify_on(frame)
        if job.find and frame.focus != "empty":
            latest[:] = [frame]
        return Field(frame.pixels, microscope.pixel_um, microscope.white_level)

    def survey_probe(x_um: float, y_um: float) -> Field:
        field = probe(x_um, y_um)
        # A survey keeps to one row for long, and the time for a blank slide would run out on it.
        for place in _places(region, CROSS) if navigator.captures == 1 else ():
            if navigator.only_empty:
                probe(*place)
        return field

    def look_over(*leads: tuple[float, float]) -> ScanArea:
        area = ScanArea(region=region)
        with suppress(_NothingFound):
            for place in leads:
                probe(*place)
            if protocol.settings.survey and not job.whole and large:
                area = protocol.survey(region, survey_probe, acquisition.notify)
            for place in _places(area.region, DETOURS, microscope.field_um):
                if placer.worth_a_detour:
                    probe(*place)
        return area

    region, large = job.region, _is_large(job.region, microscope.field_um)
    search = None
    if job.find:  # Made now, as it begins where the stage stands.
        search = SlideSearch(microscope, protocol, acquisition.listener, acquisition.proceed)
    area = look_over()
    seen = area.hints or any(shows_specimen(protocol, microscope, frame) for frame in latest)
    if search and not seen and (found := search.find()):
        region = region_around(found, job.region, search.overview.span)
        navigator.focus_afresh()
        navigator.only_empty = False
        area = look_over(found)
        hints = area.hints | dict(zip(FOUND_AT, found, strict=True))
        area = area.model_copy(update={"hints": hints})
    if large or FOUND_AT[0] in area.hints:
        area = area.model_copy(update={"reach": job.reach})
    field_um = upright_field_um(navigator.model.geometry.pixel_to_um, microscope.shape)
    if not placer.orientation_known:
        # The camera may lie either way round, and neither way may leave gaps.
        field_um = min(field_um), min(field_um)
    if field_um[1] < field_um[0]:  # Steps along the short side take less time.
        area = area.model_copy(update={"along": "y"})
    return Plan.covering(area, field_um, protocol.settings)


def _is_large(region: Region, field_um: tuple[float, float]) -> bool:
    area_um2 = (region.x1_um - region.x0_um) * (region.y1_um - region.y0_um)
    return area_um2 > SURVEY_ABOVE_FIELDS * field_um[0] * field_um[1]


def _places(
    region: Region, shares: Shares, field_um: tuple[float, float] = (0, 0)
) -> Iterator[tuple[float, float]]:
    """Centres of fields that lie inside the region."""
    inset_x = min(field_um[0], region.x1_um - region.x0_um) / 2
    inset_y = min(field_um[1], region.y1_um - region.y0_um) / 2
    left, right = region.x0_um + inset_x, region.x1_um - inset_x
    top, bottom = region.y0_um + inset_y, region.y1_um - inset_y
    for across, down in shares:
        yield left + across * (right - left), top + down * (bottom - top)
