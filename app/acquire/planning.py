"""Before the first field: the protocol's survey, a check of the stage, and then the grid."""

from collections.abc import Iterator
from typing import Any

from smearscan.app.acquire.jobs import ScanJob
from smearscan.app.acquire.navigator import Navigator
from smearscan.app.acquire.placement import Placer
from smearscan.app.acquire.route import Plan, upright_field_um
from smearscan.configs.geometry import Region
from smearscan.drivers.microscope import Microscope
from smearscan.pipelines.field import Field
from smearscan.pipelines.protocol import Protocol
from smearscan.pipelines.survey import Notify, ScanArea

SURVEY_ABOVE_FIELDS = 400
"""A smaller region was chosen by someone who looked, and is scanned as it is."""


def plan_scan(
    job: ScanJob,
    protocol: Protocol[Any],
    microscope: Microscope,
    navigator: Navigator,
    placer: Placer,
    notify: Notify,
) -> Plan:
    def probe(x_um: float, y_um: float) -> Field:
        frame = navigator.capture(x_um, y_um)
        placer.verify_on(frame)
        return Field(frame.pixels, microscope.pixel_um, microscope.white_level)

    area = ScanArea(region=job.region)
    if protocol.settings.survey and not job.whole and _is_large(job.region, microscope.field_um):
        area = protocol.survey(job.region, probe, notify)
    for place in _spread(area.region, microscope.field_um):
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


def _spread(region: Region, field_um: tuple[float, float]) -> Iterator[tuple[float, float]]:
    """Places to look for specimen: where the scan begins, then across the region."""
    inset_x = min(field_um[0], region.x1_um - region.x0_um) / 2
    inset_y = min(field_um[1], region.y1_um - region.y0_um) / 2
    left, right = region.x0_um + inset_x, region.x1_um - inset_x
    top, bottom = region.y0_um + inset_y, region.y1_um - inset_y
    shares = (0, 0), (0.5, 0.5), (0.25, 0.25), (0.75, 0.25), (0.75, 0.75), (0.25, 0.75)
    for across, down in shares:
        yield left + across * (right - left), top + down * (bottom - top)
