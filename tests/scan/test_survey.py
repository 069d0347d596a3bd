"""A protocol says where to scan and in which order, and the shared code knows no specimen."""

import numpy as np
import pytest

from benchmarks.small_scans import REGION, properties, request, stopping_after
from smearscan.app import api
from smearscan.app.acquire.request import MoreRequest
from smearscan.app.acquire.resume import resume
from smearscan.app.acquire.scan import scan
from smearscan.app.acquire.scan_more import scan_more
from smearscan.app.case.reader import Case
from smearscan.app.engine.events import Notice, Progress
from smearscan.configs.geometry import Region
from smearscan.pipelines.survey import ScanArea

LARGE = Region.between(19_000, 9000, 22_000, 12_000)


class Plain(api.Protocol):
    def analyse(self, field):
        return api.FieldAnalysis([])

    def assess(self, objects):
        ids = objects.index.to_numpy()
        return api.Assessment(api.Result(verdict=None), objects[[]], (), ids)


class Backwards(Plain):
    def survey(self, region, probe, notify):
        notify(f"A probe of {probe(*REGION.centre_um).pixels.shape}.")
        return ScanArea(region=REGION, hints={"left_out": 2})

    def route(self, area, grid, stored):
        return reversed(grid[int(area.hints["left_out"]) :])


class Counting(Plain):
    """Three spots in each field."""

    def analyse(self, field):
        square = np.float32([(-5, -5), (5, -5), (5, 5), (-5, 5)])
        places = (150, 190), (240, 190), (330, 190)
        return api.FieldAnalysis([api.Finding(*at, square + at, "spot", 1.0) for at in places])

    def counted(self, objects):
        return len(objects)

    def wanted(self):
        return 20

    def enough(self, objects):
        return len(objects) >= 20


class CountingAThird(Counting):
    def counted(self, objects):
        return len(objects) // 3

    def enough(self, objects):
        return self.counted(objects) >= self.wanted()


class Skipping(Counting):
    def enough(self, objects):
        return False

    def route(self, area, grid, stored):
        return (stop for stop in grid if stop.key not in ("field-00002", "field-00005"))


@pytest.fixture
def asking(tmp_path, monkeypatch):
    monkeypatch.setenv("SMEARSCAN_HOME", str(tmp_path))
    (tmp_path / "protocols").mkdir()

    def ask(kind, survey="true", **changes):
        (tmp_path / "protocols" / "own.toml").write_text(
            f'implementation = "{__name__}:{kind.__name__}"\ntitle = "Own"\nsurvey = {survey}\n'
            'labels = [{ name = "spot", title = "Spot", key = "s" }]\n'
        )
        asked = request(tmp_path / "case", **{"region": LARGE, "whole": False} | changes)
        return asked.model_copy(update={"protocol": "own", "properties": properties(Density=12)})

    return ask


def numbers(case):
    return [int(record.key[-5:]) for record in Case.open(case).fields().values()]


def test_a_protocol_without_a_survey_of_its_own_gets_a_meander(asking):
    assert numbers(scan(asking(Plain, fields=3))) == [1, 2, 3]


def test_a_count_takes_no_field_beyond_its_number(asking):
    assert numbers(scan(asking(Counting))) == list(range(1, 8))


def test_the_time_left_rests_on_the_objects_that_count(asking):
    events = []
    assert len(numbers(scan(asking(CountingAThird), events.append))) == 20
    late = [each for each in events if isinstance(each, Progress) and 15 <= each.fields < 20]
    assert late and all(each.fields_planned == 20 and each.seconds_left for each in late)


def test_fields_that_were_left_out_are_stated_until_they_are_scanned(asking):
    def coverage():
        checks = Case.open(case).assess().result.checks
        return [check.detail for check in checks if check.key == "coverage"]

    case = scan(asking(Skipping, survey="false", region=REGION))
    assert "only probed" in Case.open(case).end_reason
    assert coverage()[0].startswith("2 of the region's 9 fields")
    scan_more(MoreRequest(case=case, region=REGION, whole=True))
    assert len(numbers(case)) == 9
    assert coverage() == ["No field of the region was left out."]


def test_whole_leaves_no_field_out(asking):
    case = scan(asking(Skipping, survey="false", region=REGION, whole=True))
    assert sorted(numbers(case)) == list(range(1, 10))
    assert Case.open(case).end_reason == "The region was scanned."


def test_a_protocols_survey_is_made_once_and_its_route_is_followed_through_a_resume(asking):
    (stop, control), notices = stopping_after(1), []

    def listen(event):
        stop(event)
        if isinstance(event, Notice) and "probe" in event.text:
            notices.append(event.text)

    case = scan(asking(Backwards), listen, control)
    assert not Case.open(case).finished
    assert numbers(resume(case, listen)) == list(range(9, 2, -1))
    assert notices == ["A probe of (384, 480, 3)."]
