"""Before the first field: the protocol's survey, a check of the stage, and then the grid."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from smearscan.app.acquire.jobs import ScanJob
from smearscan.app.acquire.navigator import Navigator
from smearscan.app.acquire.placement import Placer
from smearscan.app.acquire.route import Plan, upright_field_um
from smearscan.app.acquire.specimen_search import looks_blank, out_of_time
from smearscan.configs.geometry import Region
from smearscan.drivers.microscope import Microscope
from smearscan.pipelines.field import Field
from smearscan.pipelines.protocol import Protocol
from smearscan.pipelines.survey import Notify, ScanArea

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
    protocol: Protocol[Any],
    microscope: Microscope,
    navigator: Navigator,
    placer: Placer,
    notify: Notify,
) -> Plan:
    def probe(x_um: float, y_um: float) -> Field:
        if looks_blank(navigator) and out_of_time(navigator):
            raise _NothingFound
        frame = navigator.capture(x_um, y_um)
        placer.verify_on(frame)
        return Field(frame.pixels, microscope.pixel_um, microscope.white_level)

    def survey_probe(x_um: float, y_um: float) -> Field:
        field = probe(x_um, y_um)
        # A survey keeps to one row for long, and the time for a blank slide would run out on it.
        for place in _places(job.region, CROSS) if navigator.captures == 1 else ():
            if navigator.only_empty:
                probe(*place)
        return field

    area = ScanArea(region=job.region)
    surveyed = protocol.settings.survey and not job.whole
    with suppress(_NothingFound):
        if surveyed and _is_large(job.region, microscope.field_um):
            area = protocol.survey(job.region, survey_probe, notify)
        for place in _places(area.region, DETOURS, microscope.field_um):
            if placer.worth_a_detour:
                probe(*place)
    field_um = upright_field_um(navigator.model.geometry.pixel_to_um, microscope.shape)
    if not placer.orientation_known:
        # The camera may lie either way round, and neither way may leave gaps.
        field_um = min(field_um), min(field_um)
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
