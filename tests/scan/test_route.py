import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from smearscan.app.acquire.route import Plan, upright_field_um
from smearscan.configs.geometry import Region
from smearscan.pipelines.blood.survey import EDGE_RESOLUTION_UM, find_monolayer, route_outward
from smearscan.pipelines.survey import ScanArea

SMEAR = Region.between(0, 0, 6000, 8000)


def plan(region, start_x_um=None):
    surveyed = {} if start_x_um is None else {"along": "y", "hints": {"start_x_um": start_x_um}}
    return Plan(area=ScanArea(region=region, **surveyed), field_um=(300, 200), overlap_um=(30, 20))


def route(planned, stored):
    return route_outward(planned.area, planned.grid(), stored)


@given(st.floats(1, 3000), st.floats(1, 3000), st.none() | st.floats(0, 3000))
def test_the_fields_cover_the_region_and_none_comes_twice(width, height, start_x_um):
    planned = plan(Region.between(0, 0, width, height), start_x_um)
    stops = list(route(planned, {}))
    assert len({stop.key for stop in stops}) == len(stops) == len(planned.grid())
    centres = np.array([(stop.x_um, stop.y_um) for stop in stops])
    points = np.random.default_rng(0).random((200, 2)) * (width, height)
    assert (np.abs(points[:, None] - centres) <= (150, 100)).all(axis=2).any(axis=1).all()


def test_a_count_crosses_both_edges_and_the_centre_before_it_may_end():
    required = [stop.y_um for stop in route(plan(SMEAR, 3000), {}) if stop.required]
    assert min(required) < 200
    assert max(required) > 7800
    assert any(abs(y_um - 4000) < 300 for y_um in required)


def test_the_route_ends_on_each_side_where_the_smear_turns_poor():
    stored, columns = {}, set()
    for stop in route(plan(SMEAR, 3000), stored):
        stored[stop.key] = {"suitability": float(2000 < stop.x_um < 3500)}
        columns.add(stop.x_um)
    assert 1700 < min(columns) <= 2000
    assert 3500 <= max(columns) < 3800


def test_a_camera_on_its_side_swaps_the_field():
    assert upright_field_um(((0, 0.5), (-0.5, 0)), (200, 400)) == (100, 200)


@given(st.floats(4000, 36_000), st.floats(2000, 9000), st.floats(11_000, 18_000))
def test_the_survey_finds_the_monolayer_and_its_edges(best_x, top, bottom):
    def probe(x_um, y_um):
        return (top < y_um < bottom) * max(0, 1 - abs(x_um - best_x) / 8000)

    area = find_monolayer(Region.between(0, 0, 40_000, 20_000), probe, print)
    region, x_um = area.region, area.hints["start_x_um"]
    assert probe(x_um, 10_000) >= 0.8
    assert 0 <= top - region.y0_um <= EDGE_RESOLUTION_UM
    assert 0 <= region.y1_um - bottom <= EDGE_RESOLUTION_UM


def test_a_smear_that_fills_the_region_takes_three_probes():
    probes = []
    area = find_monolayer(SMEAR, lambda *place: probes.append(place) or 1.0, print)
    assert (area.region, len(probes)) == (SMEAR, 3)
