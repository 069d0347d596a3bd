"""Finding the specimen costs nothing where it is expected, and cuts nothing off where it is not."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.small_scans import properties, request
from benchmarks.sparse import AREA, GRID, visited
from smearscan.app import api
from smearscan.app.acquire.scan import scan
from smearscan.app.acquire.slide_overview import outline_specimen
from smearscan.app.case.reader import Case
from smearscan.configs.errors import UserError
from smearscan.drivers.microscope import open_microscope
from smearscan.drivers.turret import low_power
from smearscan.pipelines.survey import lattice
from smearscan.simulators import truth
from tests.instruments.test_light_paths import described

STOPS = list(lattice(AREA, GRID))
LIMITS = """
travel = { x0_um = 17000, y0_um = 9000, x1_um = 23000, y1_um = 11000 }
default_region = { x0_um = 19900, y0_um = 9900, x1_um = 20100, y1_um = 10100 }
z_min_um = -500
z_max_um = 150
z_towards_slide = 1
load_z_um = -500
"""
OFF_CENTRE = properties(Width=320, Height=240, Deposit="22000 10000 1600", Slide="diploid")


def test_a_specimen_that_fills_the_region_gets_the_plain_meander():
    assert list(visited(lambda stop: 5).values()) == GRID


@settings(max_examples=6)
@given(st.floats(13_000, 27_000), st.floats(5000, 15_000), st.floats(4000, 13_000))
def test_a_deposit_is_scanned_whole_also_beyond_the_region(x_um, y_um, diameter_um):
    inside = {at.key for at in STOPS if math.dist(at.place_um, (x_um, y_um)) < diameter_um / 2}
    fills = sum(stop.key in inside for stop in GRID) > 0.7 * len(GRID)
    due = inside & {stop.key for stop in GRID} if fills else inside
    assert due <= visited(lambda stop: 5 * (stop.key in inside)).keys()


def test_a_second_deposit_is_found_and_a_sparse_slide_is_scanned_all_over():
    spots = (16_500, 7000), (23_500, 13_000)
    inside = {at.key for at in STOPS if min(math.dist(at.place_um, s) for s in spots) < 1500}
    order = visited(lambda stop: 5 * (stop.key in inside))
    assert inside <= order.keys() and len(order) < 0.4 * len(GRID)
    lonely = {stop.key for stop in GRID[40::97]}
    assert {stop.key for stop in GRID} <= visited(lambda stop: int(stop.key in lonely)).keys()


def test_no_glass_is_left_out_once_nuclei_are_met_away_from_the_deposit():
    inside = {at.key for at in GRID if math.dist(at.place_um, (20_000, 10_000)) < 1500}
    speck = [key for key in visited(lambda stop: 5 * (stop.key in inside)) if "field" in key][-1]
    order = visited(lambda stop: 5 * (stop.key in inside or stop.key == speck))
    assert {stop.key for stop in GRID} <= order.keys()


def test_asking_to_find_costs_no_frame_where_the_specimen_is(tmp_path):
    spent = []
    for find in (False, True):
        case = Case.open(scan(request(tmp_path / str(find), whole=False, fields=3, find=find)))
        spent.append([(each.key, each.frames) for each in case.fields().values()])
    assert spent[0] == spent[1]


def test_probes_find_a_deposit_outside_the_usual_region(tmp_path):
    instrument = described(tmp_path, LIMITS)
    options = {"find": True, "fields": 4, "seed": 2, "properties": OFF_CENTRE}
    objects = api.read_table(api.scan(instrument.file, "dna", tmp_path / "case", **options))
    assert len(objects) and (objects["x_um"] > 21_000).all()


def test_a_turret_turns_only_with_the_stage_lowered_and_never_over_oil(tmp_path):
    instrument = described(tmp_path, f'{LIMITS}overview_objective = "4x"')
    with instrument.cfg.open("a") as cfg:
        cfg.write("ConfigPixelSize,overview,Objective,Label,4x\nPixelSize_um,overview,1.8\n")
    with open_microscope(instrument, 2, OFF_CENTRE) as microscope:
        known, (region, search) = truth.of(microscope.core), outline_specimen(microscope, "dna")
        assert known.rig.turns == [(-500, 4), (-500, 40)] and not known.collisions
        assert region.contains(21_200, 9200) and region.contains(22_800, 10_800)
        grey = search.overview.picture[..., 2].mean(axis=0)
        assert grey[:400].min() > 250 > grey[800:860].max()

        with pytest.raises(ZeroDivisionError), low_power(microscope):
            microscope.halt()
            raise ZeroDivisionError
        assert known.rig.turns[-1] == (-500, 40)
        microscope.instrument = instrument.model_copy(update={"oil": True})
        with pytest.raises(UserError, match="oil"), low_power(microscope):
            pass
        assert len(known.rig.turns) == 4


def test_a_preset_turns_the_turret_with_the_stage_lowered(tmp_path):
    instrument = described(tmp_path, f'{LIMITS}presets = {{ Lens = "low" }}')
    with instrument.cfg.open("a") as cfg:
        cfg.write("#py ConfigGroup,Lens,low,Objective,Label,20x\n")
    with open_microscope(instrument, 2, OFF_CENTRE) as microscope:
        assert truth.of(microscope.core).rig.turns == [(-500, 20)]
        assert microscope.position()[2] == pytest.approx(0, abs=1)
