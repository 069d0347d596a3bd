import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from benchmarks.manual import count_by_hand
from smearscan.app.acquire.request import MoreRequest, ScanRequest
from smearscan.app.acquire.scan import scan
from smearscan.app.acquire.scan_more import scan_more
from smearscan.app.case.reader import Case
from smearscan.app.engine.events import LiveView, Notice
from smearscan.drivers.manual import ManualTracker, tracker
from smearscan.simulators import truth
from tests.instruments.stand import change, stand

MANUAL = "olympus-cx43-manual-sim"
HELD = {"Hand": 0, "Surface": "flat", "FocusOffsetUm": 0, "PixelUm": 0.36, "Slide": "healthy"}


class Person:
    """Puts the slide at chosen places, a frame at a time, so its camera must not run free."""

    def __init__(self, microscope):
        self.microscope, self.tracker = microscope, ManualTracker(microscope)

    def at(self, x_um, y_um=0):
        change(self.microscope, SlideShiftXUm=-x_um, SlideShiftYUm=-y_um)
        return self.tracker.step()

    def pause(self, x_um, y_um=0):
        views = [self.at(x_um, y_um) for _ in range(3)]
        assert sum(view.capture for view in views) <= 1
        return next((view for view in views if view.capture), views[-1])


@pytest.fixture
def person():
    with stand(MANUAL, **HELD, AngleDeg=0, FreeRunning=0) as microscope:
        yield Person(microscope)


def test_a_moving_slide_is_followed_and_captured_once_it_rests(person):
    first = person.pause(0)
    assert not any(person.at(x_um, x_um / 4).capture for x_um in range(20, 200, 20))
    second = person.pause(200, 50)
    assert first.capture and second.capture and first.sheet == second.sheet
    assert math.dist((second.frame.x_um, second.frame.y_um), (200, 50)) < 2


def test_a_counted_field_is_recognised_after_the_track_was_lost(person):
    first, far = person.pause(0), person.pause(900, 400)
    assert far.capture and far.sheet != first.sheet
    assert person.pause(2, 1).advice == tracker.COUNTED
    person.pause(-900)
    beside = person.pause(70, 30)
    assert beside.capture and beside.sheet == first.sheet
    assert math.dist((beside.frame.x_um, beside.frame.y_um), (70, 30)) < 1


def test_a_count_goes_on_only_once_its_own_slide_is_seen_again():
    with stand(MANUAL, **HELD, AngleDeg=0, FreeRunning=0) as microscope:
        frame = Person(microscope).pause(0).frame
    unknown, captured = tracker.UNKNOWN, tracker.CAPTURED
    for seed, advice in ((2, [unknown] * 3), (1, [unknown, captured, captured])):
        with stand(MANUAL, seed, **HELD, AngleDeg=0, FreeRunning=0) as microscope:
            person = Person(microscope)
            person.tracker.remember(frame.pixels, frame.x_um, frame.y_um, "1")
            assert [person.pause(x_um).advice for x_um in (900, 70, 900)] == advice


def test_a_field_between_two_sheets_is_not_captured(person):
    left, _, right = person.pause(0), person.pause(900), person.pause(160)
    assert left.sheet != right.sheet
    assert not person.pause(80).capture


def test_the_meter_falls_with_defocus_and_a_blurred_field_waits(person):
    readings = []
    for defocus_um in (6, 3, 1.5, 0):
        truth.of(person.microscope.core).slide.surface._start_um = defocus_um
        view = person.pause(0)
        readings.append(view.sharpness)
        assert (view.advice == tracker.BLURRED) == (not view.capture) == (defocus_um > 0)
    assert readings == sorted(readings) and readings[0] < 0.5 and readings[-1] > 0.95


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"Lamp": 0}, tracker.DARK),
        ({"Lamp": 1.4}, tracker.SATURATED),
        ({"Slide": "blank"}, tracker.EMPTY),
    ],
)
def test_a_picture_that_cannot_be_counted_gets_advice(person, changes, advice):
    change(person.microscope, **changes)
    view = person.pause(0)
    assert (view.advice, view.capture) == (advice, False)


def test_a_frame_handed_out_again_does_not_pass_for_stillness(person):
    person.at(0)
    change(person.microscope, Faults="snap-stale@1-2")
    assert person.at(20).advice == tracker.MOVING


def test_at_most_one_cell_in_a_hundred_is_counted_twice():
    camera = {"Slide": "aneuploid", "Width": 340, "Height": 256, "PixelUm": 0.36, "Density": 8}
    count = count_by_hand(camera | {"FrameRate": 4}, seed=7, seconds=80)
    assert count.observations - len(count.captured) > 50
    assert count.twice <= 0.01 * len(count.counted) and len(count.counted) > 100


def test_a_scan_by_hand_stores_each_nucleus_once_and_says_when_to_stop(tmp_path):
    camera = {"Slide": "diploid", "Width": 480, "Height": 384, "PixelUm": 0.18, "Density": 10}
    request = ScanRequest(protocol="dna", instrument=MANUAL, out=tmp_path / "case", fields=10)
    events = []
    with stand(MANUAL, **camera, FrameRate=4, Aperture=0.65, Oil=0) as microscope:
        known = truth.of(microscope.core)
        case = Case.open(scan(request, events.append, microscope=microscope))
    fields, objects = case.fields(), case.objects().query("accepted")
    taken = dict(zip(fields, np.cumsum([field.frames for field in fields.values()]), strict=True))
    frames = [known.frames[taken[field] - 1] for field in objects["field"]]
    from_centre_um = (objects[["x_px", "y_px"]].to_numpy() - (240, 192)) @ known.pixel_to_um.T
    places_um = from_centre_um + np.array([(frame.x_um, frame.y_um) for frame in frames])
    assert case.finished and len(places_um) > 30 and pdist(places_um).min() > 2
    assert any(isinstance(event, LiveView) for event in events)
    assert any(isinstance(event, Notice) and "stop moving" in event.text for event in events)


def test_a_count_that_is_taken_up_again_knows_the_ground_that_it_has_covered(tmp_path):
    """The simulated hand takes the same way twice."""
    camera = {"Slide": "diploid", "Width": 480, "Height": 384, "PixelUm": 0.18, "Density": 10}
    camera |= {"FrameRate": 4, "Aperture": 0.65, "Oil": 0}
    request = ScanRequest(protocol="dna", instrument=MANUAL, out=tmp_path / "case", fields=4)
    with stand(MANUAL, **camera) as microscope:
        case = Case.open(scan(request, microscope=microscope))
        known = truth.of(microscope.core)
    frames = [known.frames[n - 1] for n in np.cumsum([x.frames for x in case.fields().values()])]
    with stand(MANUAL, **camera) as microscope:
        scan_more(MoreRequest(case=case.path, fields=3), microscope=microscope)
        known = truth.of(microscope.core)
    later = list(case.fields().values())[4:]
    frames += [known.frames[n - 1] for n in np.cumsum([field.frames for field in later])]
    objects = case.objects().query("accepted")
    centres_um = np.array([(frames[n - 1].x_um, frames[n - 1].y_um) for n in objects["field"]])
    places_um = (objects[["x_px", "y_px"]].to_numpy() - (240, 192)) @ known.pixel_to_um.T
    assert case.finished and len(later) == 3 and (objects["field"] > 4).any()
    assert pdist(places_um + centres_um).min() > 2


def test_ground_that_is_seen_again_at_another_angle_counts_once(tmp_path):
    camera = HELD | {"Slide": "diploid", "Width": 640, "Height": 480, "PixelUm": 0.18}
    request = ScanRequest(protocol="dna", instrument=MANUAL, out=tmp_path / "case", fields=2)
    with stand(MANUAL, **camera, Density=10, Aperture=0.65, Oil=0, FreeRunning=0) as microscope:

        def turn(event):
            if isinstance(event, LiveView) and event.advice == tracker.CAPTURED:
                change(microscope, AngleDeg=70)

        case = Case.open(scan(request, turn, microscope=microscope))
    objects = case.objects().query("accepted")
    turns = np.exp(1j * np.radians(70 * (objects["field"] - 1)))
    places_um = ((objects["x_px"] - 319.5 + 1j * (objects["y_px"] - 239.5)) * turns * 0.18).values
    assert len(case.fields()) == 2 and len(places_um) >= 10
    assert pdist(np.column_stack([places_um.real, places_um.imag])).min() > 2
