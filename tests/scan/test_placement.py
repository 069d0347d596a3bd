"""Scans on rigs whose pictures do not lie where the stage and the calibration say."""

import math
import re

import numpy as np
import pytest

from benchmarks.placement import run, tally
from benchmarks.second_stand import START_UM, Stand
from benchmarks.small_scans import stopping_after
from benchmarks.watching import simulated
from smearscan.app.acquire.jobs import ScanJob
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.acquire.resume import resume
from smearscan.app.acquire.scan import scan
from smearscan.app.case.reader import Case
from smearscan.app.window.scan.moves import go_to_cell
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.drivers.mosaic.stage_model import as_matrix
from smearscan.simulators import truth
from tests.scan.test_resuming import rewrite_job

DNA = {"Width": 400, "Height": 300, "PixelUm": 0.36, "Density": 3, "BarePatches": 0}
BLOOD = {"Width": 600, "Height": 450, "PixelUm": 0.225, "Slide": "leukaemic"}
SPARSE = DNA | {"Density": 0.15, "Dust": 40}
REGION = Region.between(20_000, 10_000, 20_380, 10_280)


def scanned(tmp_path, rig, camera=DNA, region=REGION, **options):
    protocol = "blood" if camera is BLOOD else "dna"
    return run(tmp_path / "case", camera, rig, protocol, region=region, refocus=False, **options)


def opened(camera=DNA, **changes):
    return simulated(3, {"Clock": "virtual", **camera, **changes})


def faults(case, known):
    found = tally(case, known)
    assert found.cells >= 10
    return found.doubled, found.missed, found.misplaced


@pytest.mark.parametrize(
    ("camera", "rig", "calibrated"),
    [
        (DNA, {"PixelUm": 0.339, "StageBacklashUm": 5}, False),
        (DNA, {"AngleDeg": 3.5, "StageBacklashUm": 4}, True),
        (BLOOD, {"PixelUm": 0.238, "StageBacklashUm": 5}, True),
    ],
)
def test_backlash_and_small_errors_are_learnt(tmp_path, camera, rig, calibrated):
    done = scanned(tmp_path, rig, camera, calibrated=calibrated)
    assert not done.stop
    assert faults(done.case, done.known) == (0, 0, 0)
    learnt = ScanJob.read(done.case).geometry
    np.testing.assert_allclose(learnt.backlash_um, rig["StageBacklashUm"], atol=2)
    np.testing.assert_allclose(learnt.pixel_to_um, done.known.pixel_to_um, atol=0.005)
    assert {round(each.pixel_um, 6) for each in done.case.fields().values()} == {camera["PixelUm"]}
    told = [check for check in done.case.precondition_checks() if check.key == "stage_geometry"]
    assert [check.passed for check in told] == [True] * ("PixelUm" in rig)


@pytest.mark.parametrize(
    ("rig", "words"),
    [
        ({"StageTravelX": 0, "StageTravelY": 0}, "stage reports moves along x and y"),
        ({"StageTravelX": 0, "StageTravelFromMove": 9}, "stage reports moves along x,"),
        ({"StageTravelY": 0, "StageTravelFromMove": 8}, "stage reports moves along y,"),
        ({"StageTravelX": 0.5, "StageTravelY": 0.5}, "pixel size .* or the stage travels"),
        ({"StageTravelY": 0.5}, "does not follow the stage"),
        ({"PixelUm": 0.24}, "calibration has"),
        ({"Orientation": 1}, "turned or mirrored since the calibration"),
    ],
)
def test_a_fault_stops_the_scan_and_leaves_nothing_counted_twice(tmp_path, rig, words):
    done = scanned(tmp_path, rig, calibrated=True)
    assert re.search(words, done.stop)
    assert not done.case.finished
    assert faults(done.case, done.known)[::2] == (0, 0)


def test_a_stuck_stage_is_caught_where_the_depth_of_field_hides_it_from_the_probe(tmp_path):
    class Deep(Stand):
        def _blur(self, plane, defocus_um, wavelength_um):
            return super()._blur(plane, 0.0, wavelength_um)

        def photograph(self, out):
            said, self.place_um = self.place_um, list(START_UM)
            super().photograph(out)
            self.place_um = said

    x_um, y_um, _ = START_UM
    asked = ScanRequest(
        protocol="dna",
        profile="oral",
        instrument=str(Deep().write_cfg(tmp_path)),
        out=tmp_path / "case",
        region=Region.between(x_um, y_um, x_um + 450, y_um + 150),
        refocus=False,
    )
    with pytest.raises(UserError, match="stage reports moves, but the picture stays"):
        scan(asked)
    assert Case.open(asked.out).assess().result.verdict == "inadequate"


def test_dust_and_bare_glass_raise_no_alarm_and_cost_no_frames(tmp_path):
    done = scanned(
        tmp_path, {"StageBacklashUm": 4}, SPARSE, Region.between(2e4, 1e4, 20_900, 10_640)
    )
    assert not done.stop
    found = tally(done.case, done.known)
    assert found.cells >= 3
    assert (found.doubled, found.misplaced) == (0, 0)
    later = list(done.case.fields().values())[10:]
    assert {each.frames for each in later if each.focus == "empty"} >= {1}
    assert np.mean([each.frames for each in later]) < 2.5


def test_a_stage_that_sticks_over_bare_glass_is_caught_and_a_resume_makes_up_for_it(tmp_path):
    region = Region.between(2e4, 1e4, 20_900, 10_460)
    asked = ScanRequest(
        protocol="dna", instrument="demo", out=tmp_path / "case", region=region, whole=True
    )
    with opened(SPARSE) as microscope:
        known, snap = truth.of(microscope.core), microscope.snap

        def stick_on_glass(**options):
            x_um, y_um, _ = known.position_um()
            around = Region.between(x_um - 85, y_um - 65, x_um + 85, y_um + 65)
            if region.y0_um + 200 < y_um < region.y0_um + 290 and not known.objects(around):
                for axis in "XY":
                    microscope.core.setProperty("Simulator", f"StageTravel{axis}", "0")
            return snap(**options)

        microscope.snap = stick_on_glass
        with pytest.raises(UserError, match="the stage has stuck"):
            scan(asked, microscope=microscope)
    with opened(SPARSE) as microscope:
        case = Case.open(resume(asked.out, microscope=microscope))
    found = tally(case, known)
    assert found.cells >= 3
    assert (found.doubled, found.missed, found.misplaced) == (0, 0, 0)


@pytest.mark.parametrize(("camera", "angle_deg"), [(DNA, 2), (BLOOD, -2)])
def test_a_slide_seated_again_resumes_and_its_cells_are_found(tmp_path, camera, angle_deg):
    protocol, out = "blood" if camera is BLOOD else "dna", tmp_path / "case"
    region = Region.between(20_000, 10_000, 20_480, 10_460)
    asked = ScanRequest(
        protocol=protocol, instrument="demo", out=out, region=region, whole=True, refocus=False
    )
    with opened(camera, StageBacklashUm=3) as microscope:
        scan(asked, *stopping_after(9), microscope)
    seated = {"SlideShiftXUm": 800, "SlideShiftYUm": -600, "SlideAngleDeg": angle_deg}
    with opened(camera, StageBacklashUm=3, **seated) as microscope:
        case = Case.open(resume(out, microscope=microscope))
        assert faults(case, truth.of(microscope.core)) == (0, 0, 0)
    assert case.finished
    assert ScanJob.read(case).angle_deg == pytest.approx(angle_deg, abs=0.3)
    cell = case.objects().query("accepted").iloc[0]
    with opened(camera, StageBacklashUm=3, SlideShiftYUm=-300, SlideAngleDeg=1) as microscope:
        go_to_cell(microscope, out, int(cell.name))
        assert math.dist(truth.of(microscope.core).position_um()[:2], (cell.x_um, cell.y_um)) < 4


def test_objects_that_a_fault_may_have_displaced_fail_the_resumed_case(tmp_path):
    out = tmp_path / "case"
    asked = ScanRequest(protocol="blood", instrument="demo", out=out, region=REGION, whole=True)
    with opened(BLOOD) as microscope:
        scan(asked, *stopping_after(1), microscope)
        rewrite_job(out, lambda job: job | {"displaced": ["field-00001", "field-00002"]})
        case = Case.open(resume(out, microscope=microscope))
    (check,) = (each for each in case.precondition_checks() if each.key == "stage_geometry")
    assert check.voids_figures
    assert case.assess().result.verdict == "inadequate"


def test_a_pixel_size_that_a_short_stage_doubled_is_told_in_the_case(tmp_path):
    out = tmp_path / "case"
    asked = ScanRequest(protocol="dna", instrument="demo", out=out, region=REGION, fields=2)
    with opened(StageTravelX=0.5, StageTravelY=0.5) as microscope:
        doubled = as_matrix(2 * np.array(truth.of(microscope.core).pixel_to_um))
        microscope.apply(microscope.light_path.model_copy(update={"pixel_to_um": doubled}))
        case = Case.open(scan(asked, microscope=microscope))
    (check,) = (each for each in case.precondition_checks() if each.key == "stage_geometry")
    assert "0.72 µm a pixel, though 0.36 µm is configured" in check.detail
