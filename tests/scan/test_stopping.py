"""A scan of the wrong slide, or of a blank one, stops early and says why."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from benchmarks import small_scans
from smearscan.app import api
from smearscan.app.acquire import specimen_search
from smearscan.app.acquire.scan import scan
from smearscan.app.acquire.specimen_search import spread_stops
from smearscan.app.case.reader import Case
from smearscan.configs.geometry import Region
from smearscan.pipelines.survey import Stop
from smearscan.simulators.feulgen import Feulgen
from tests.cli import run

CAMERA = {"Width": 480, "Height": 384, "PixelUm": 0.18}
WIDE = Region.between(20_000, 10_000, 20_800, 10_600)
VAST = Region.between(18_500, 8_500, 21_500, 11_500)
"""Some two thousand of that camera's fields."""
VOID = "inadequate", "to review"


@given(st.integers(1, 70), st.integers(1, 70))
def test_the_probes_leave_no_large_part_of_a_region_unseen(columns, rows):
    grid = [Stop(f"{x},{y}", 200.0 * x, 200.0 * y) for x in range(columns) for y in range(rows)]
    probes = list(spread_stops(grid))
    assert len({stop.key for stop in probes}) == len(probes) == min(len(grid), 64)
    places, probed = (np.array([(s.x_um, s.y_um) for s in each]) for each in (grid, probes))
    assert cdist(places, probed).min(axis=1).max() <= 200 * (1 + 0.12 * max(columns, rows))


def scanned(folder, protocol, simulator, **changes):
    request = small_scans.request(folder, protocol, simulator, **{"whole": False} | changes)
    return api.read_summary(scan(request))


def failed(summary):
    return [check["precondition"] for check in summary["details"]["checks"] if not check["passed"]]


@pytest.mark.parametrize(("protocol", "slide"), [("dna", "healthy"), ("blood", "diploid")])
def test_the_wrong_slide_stops_the_scan_within_twenty_fields(tmp_path, protocol, slide):
    found = scanned(tmp_path, protocol, {"Slide": slide}, region=WIDE)
    assert (found["result"], found["status"], failed(found)) == (*VOID, ["specimen"])
    assert found["fields"] <= 20 and found["details"]["reasons"][0] in found["end_reason"]


def test_with_whole_the_wrong_slide_is_scanned_to_the_end(tmp_path):
    options = small_scans.properties("dna", **CAMERA, Slide="healthy").items()
    code, _, error = run(
        *("scan", "--instrument", "demo", "--protocol", "dna", "--out", tmp_path, "--headless"),
        *("--region", WIDE, "--whole", "--fields", 22, "--no-refocus"),
        *(word for pair in options for word in ("--set", "=".join(pair))),
    )
    found = api.read_summary(tmp_path)
    assert (code, found["fields"], found["result"]) == (0, 22, "inadequate"), error


@pytest.mark.parametrize("protocol", ["dna", "blood"])
def test_a_blank_slide_is_probed_all_over_and_given_up(tmp_path, protocol):
    found = scanned(tmp_path, protocol, CAMERA | {"Slide": "blank"}, region=VAST)
    assert (found["result"], found["status"], failed(found)) == (*VOID, ["specimen"])
    assert "show no specimen" in found["end_reason"] and found["fields"] <= 20 + 64
    places = np.array([(each.x_um, each.y_um) for each in Case.open(tmp_path).fields().values()])
    assert (np.ptp(places, axis=0) > 2_000).all()


@pytest.mark.parametrize("protocol", ["dna", "blood"])
def test_once_its_time_is_up_a_blank_slide_costs_seven_images(tmp_path, monkeypatch, protocol):
    monkeypatch.setattr(specimen_search, "LONGEST_SEARCH_S", 0)
    found = scanned(tmp_path, protocol, CAMERA | {"Slide": "blank"}, region=VAST)
    assert (found["result"], found["status"], failed(found)) == (*VOID, ["specimen"])
    assert "as 7 images across the region" in found["end_reason"]


@pytest.mark.recomputed
def test_a_deposit_in_the_middle_of_the_region_is_found(tmp_path, monkeypatch):
    def deposit(slide, places_um):
        return 1.0 * (np.hypot(*(places_um - (20_000, 10_000)).T) < 2_000)

    monkeypatch.setattr(Feulgen, "_abundance", deposit)
    region = Region.between(14_000, 4_000, 26_000, 16_000)
    found = scanned(tmp_path, "dna", CAMERA | {"Slide": "diploid"}, region=region, fields=30)
    assert Case.open(tmp_path).objects()["field"].min() > 12
    assert "limit of 30" in found["end_reason"] and "specimen" not in failed(found)
