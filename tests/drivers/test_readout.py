import threading
import time
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import readout
from benchmarks.watching import place_of, watch_frames
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.ladder import STILL_UM, Ladder, is_still
from smearscan.drivers.readout import DOUBTS, MARGIN_S, REST_FIELDS, ROUND, Readout, Timing, Wait
from smearscan.drivers.smear import BANDS, SIDES, Edges, motion_um
from smearscan.simulators import truth
from tests.drivers.rig import X, Y, change, defocus_um, small

PIXEL_UM, MOVE_S = 0.36, 0.08
ALONG = np.array([1.0, 0.0])
SLOW_CAMERA = {"Clock": "real", "FrameRate": 10, "Density": 20, "Surface": "flat", "OffSurface": 0}


@pytest.fixture(scope="module")
def fields():
    """Two frames of one place, one of another, and two of bare glass with dust on the sensor."""
    with small(Density=30, Dust=60, OffSurface=0) as microscope:
        known, frames = truth.of(microscope.core), []
        for x_um, count in ((X, 2), (X + 300, 1)):
            microscope.move_to(x_um, Y, known.focus_um(x_um, Y))
            frames += [microscope.snap().pixels for _ in range(count)]
        change(microscope, Slide="blank")
        return frames + [microscope.snap().pixels for _ in range(2)]


def edges(pixels):
    return Edges.of(pixels, PIXEL_UM)


def smear(pixels, length_um, rows=np.s_[:]):
    smeared = pixels.copy()
    smeared[rows] = cv2.blur(pixels, (round(length_um / PIXEL_UM) | 1, 1))[rows]
    return smeared


@pytest.mark.parametrize("rows", [np.s_[:], np.s_[120:]])
@pytest.mark.parametrize("length_um", [3, 15, 50])
def test_a_smear_shows_in_a_frames_own_edges(fields, length_um, rows):
    assert edges(fields[0]).roundness(ALONG) > ROUND
    assert edges(smear(fields[0], length_um, rows)).roundness(ALONG) < ROUND
    assert edges(smear(fields[0], length_um, rows)).is_smeared(edges(fields[1]), ALONG)
    assert not edges(np.roll(fields[0], 3, axis=1)).is_smeared(edges(fields[1]), ALONG)


def test_a_trial_shows_the_last_rows_moving_and_dust_proves_nothing(fields):
    first, second, elsewhere, bare, bare_again = map(edges, fields)
    moved_um = motion_um(first, second, elsewhere)
    assert is_still(moved_um) and moved_um.keys() >= set(SIDES)
    moved_um = motion_um(first, edges(smear(fields[1], 2, np.s_[-30:])), elsewhere)
    assert moved_um[BANDS[0]] < STILL_UM < moved_um[BANDS[-1]]
    assert motion_um(bare, bare_again, bare_again) == {}


def test_a_scratch_along_the_move_is_no_smear_and_hides_none(fields):
    scratched = cv2.line(fields[0].copy(), (0, 60), (319, 63), (0, 0, 0), 2)
    assert edges(scratched).roundness(ALONG) > ROUND
    assert edges(smear(scratched, 6)).roundness(ALONG) < ROUND


def learnt(ends_s, seen=(*BANDS, *SIDES), snap_s=0.067, rolling_s=0.0, fields=60):
    """`ends_s()` is when the first row's exposure ends, after the snap's call."""
    learner = Readout(allowed=True)
    for _ in range(fields):
        learner.note(Timing(0, snap_s, 0.067))
        learner.note_field()
        if trial := learner.trial(0.005):
            spare_s = trial.seconds + snap_s * trial.after_snap - ends_s()
            rows = {part: (BANDS.index(part) + 1) / 8 if part in BANDS else 1 for part in seen}
            learner.learn(
                trial.seconds, {at: 1.0 * (spare_s < rolling_s * rows[at]) for at in seen}
            )
    return learner


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.floats(0.005, 0.067), st.floats(0, 0.004), st.integers(0, 999))
def test_the_stage_never_leaves_before_an_exposure_ends(soonest_s, jitter_s, seed):
    rng = np.random.default_rng(seed)
    wait = learnt(lambda: soonest_s + jitter_s * rng.random()).wait
    assert wait is None or wait.seconds > soonest_s + jitter_s
    assert wait is not None or soonest_s > 0.015 or jitter_s > 0.002


@pytest.mark.parametrize("mean_s", [0.001, 0.002, 0.004, 0.008])
def test_a_jitter_with_a_long_tail_lengthens_the_wait(mean_s):
    rng = np.random.default_rng(1)
    waits = [learnt(lambda: 0.015 + rng.exponential(mean_s), fields=50).wait for _ in range(100)]
    too_soon = [np.exp((0.015 - wait.seconds) / mean_s) if wait else 0 for wait in waits]
    assert np.mean(too_soon) < 0.002


def test_a_band_that_seems_still_in_a_frame_that_moved_is_no_sign_of_jitter():
    ladder = Ladder(0.01)
    ladder.learn(0.01, {BANDS[0]: 0.05, BANDS[1]: 0.5})
    ladder.learn(0.012, {BANDS[0]: 0.5, BANDS[1]: 0.5})
    assert ladder.jitter_s == 0


@pytest.mark.parametrize(
    ("most_um", "last_um", "jitters"),
    [(0.09, 0.38, False), (0.35, 0.38, True), (0.09, 0.7, True), (0.01, 0.38, True)],
)
def test_a_straight_edge_that_overstates_its_bands_motion_is_no_jitter(most_um, last_um, jitters):
    ladder = Ladder(0.01)
    ladder.learn(0.01, dict.fromkeys(BANDS, most_um) | {BANDS[-1]: last_um})
    ladder.learn(0.012, dict.fromkeys(BANDS, 0.02))
    ladder.learn(0.01, dict.fromkeys(BANDS, 0.1))
    assert (ladder.jitter_s > 0) == jitters


def test_a_rolling_shutter_is_waited_out_and_not_taken_for_jitter():
    assert 0.025 < learnt(lambda: 0.015, rolling_s=0.01).wait.seconds < 0.037


def test_a_trial_that_the_computer_held_up_undoes_no_proof():
    for late_s, stands in ((0.01, True), (0, False)):
        learner = learnt(lambda: 0.015)
        learner.note(Timing(0, 0.067 + late_s, 0.067 + late_s))
        learner.learn(0.016, {BANDS[0]: 1.0})
        assert (learner.wait is not None) == stands


def test_nothing_is_proven_while_one_side_has_shown_no_cell():
    assert learnt(lambda: 0.015, seen=(*BANDS[:-1], "left", "right")).wait is None


def test_an_adapter_that_splits_the_snap_is_left_as_soon_as_that_returns():
    wait = learnt(lambda: 0.015, snap_s=0.015).wait
    assert wait.after_snap and wait.seconds == pytest.approx(MARGIN_S)


def test_a_late_frame_is_doubted_if_bare_and_a_later_one_may_be_of_the_next_field():
    for late_s, *expected in ((0, False, False), (0.025, True, False), (0.065, True, True)):
        learner = learnt(lambda: 0.015)
        learner.note(Timing(0, 0.067 + late_s, 0.067 + late_s))
        assert [learner.doubts(None, MOVE_S), learner.may_show_onward(MOVE_S)] == expected


def test_a_proven_smear_ends_the_early_leaving_and_one_streaky_field_does_not():
    learner = learnt(lambda: 0.015)
    assert learner.doubts(0.4, MOVE_S) and learner.wait is not None
    learner.note_smear(learner.wait)
    assert learner.wait is None


def test_on_a_streaky_specimen_the_stage_waits_for_a_while():
    learner = learnt(lambda: 0.015)
    assert all(learner.doubts(0.4, MOVE_S) for _ in range(DOUBTS)) and learner.wait is None
    for _ in range(REST_FIELDS):
        learner.note_field()
    assert learner.wait is not None


@pytest.mark.parametrize("change_of", ["nothing", "place", "light", "time"])
def test_a_frame_that_was_begun_on_arrival_is_used_only_while_it_holds(change_of, monkeypatch):
    with small(Surface="flat") as microscope:
        known, (_, _, z_um) = truth.of(microscope.core), microscope.position()
        for x_um in (X, X + 90, X + 180):
            microscope.move_to(x_um, Y, known.focus_um(x_um, Y))
            microscope.snap()
        microscope.depart((X + 270, Y, z_um), microscope._camera.expose_ahead)
        microscope.arrive()
        microscope._camera._latest.call.result(10)
        begun = known.frames[-1]
        if change_of == "place":
            microscope.move_to(X + 360, Y)
        elif change_of == "light":
            microscope.note_change()
        monkeypatch.setattr(
            "smearscan.drivers.camera.UNWATCHED_S", 0 if change_of == "time" else 99
        )
        monkeypatch.setattr(microscope.lag, "confirming", False)
        frame = microscope.snap()
    assert (known.frames[-1] is begun) == (change_of == "nothing")
    assert abs(known.frames[-1].x_um - frame.x_um) < 2


def test_a_field_that_proves_blurred_on_the_way_is_returned_to():
    with small(Surface="flat", Density=10, OffSurface=0) as microscope:
        tracker, known = FocusTracker(microscope), truth.of(microscope.core)
        places, left = [(X + 90.0 * step, Y) for step in range(18)], 0
        for place, onward in pairwise(places[:-1]):
            frames = microscope.frames
            tracker.capture(*place, onward)
            left += microscope.frames == frames + 1
        assert left >= 4
        microscope.arrive()
        change(microscope, DriftUmPerMin=0.2 + 3 * 60 / known.time_s)
        frame = tracker.capture(*places[-2], places[-1])
        assert tracker.detour == places[-1] and (frame.x_um, frame.y_um) == places[-2]
        assert frame.focus == "sharp" and abs(defocus_um(microscope, frame)) < 0.65


def test_a_stage_that_is_moved_by_hand_in_a_pause_returns_to_the_next_field(monkeypatch):
    monkeypatch.setattr("smearscan.drivers.stand.UNWATCHED_S", 0)
    with small(Surface="flat") as microscope:
        microscope.depart(target := (X + 90, Y, microscope.position()[2]))
        microscope.await_departure()
        microscope.core.setXYPosition(X + 500, Y)
        microscope.core.waitForSystem()
        microscope.move_to(*target)
        assert microscope.position()[0] == pytest.approx(X + 90, abs=1)


def test_a_late_frame_of_nothing_but_dust_is_taken_again():
    with small(Surface="flat", Density=10, OffSurface=0, Dust=10) as microscope:
        tracker = FocusTracker(microscope)
        for step in range(8):
            tracker.capture(X + 90.0 * step, Y)
        change(microscope, Slide="blank")
        bare, expected = microscope.snap(), tracker._surface.predict(X, Y, microscope.frames)
        assert edges(bare.pixels).roundness(ALONG) > ROUND
        for late_s in (0, 0.025):
            learner = microscope._camera.readout = learnt(lambda: 0.015)
            learner.note(Timing(0, 0.067 + late_s, 0.067 + late_s))
            assert not learner.doubts(1.0, MOVE_S)
            assert (tracker._judge_in_passing(bare, expected) is None) == bool(late_s)


def test_trials_go_on_through_another_objective(monkeypatch):
    monkeypatch.setattr(Readout, "trial", lambda *_: Wait(0.0, after_snap=False))
    monkeypatch.setattr(Readout, "learn", lambda *_: None)
    with small(Surface="flat") as microscope:
        z_um = microscope.position()[2]
        for step, pixel_um in enumerate([PIXEL_UM] * 4 + [PIXEL_UM / 2] * 2):
            microscope.move_to(X + 90.0 * step, Y, z_um)
            microscope.snap()
            microscope._passing.leave((X + 90.0 * (step + 1), Y, z_um), pixel_um)
    assert microscope._passing._elsewhere.light.shape == (120, 160)


def test_no_frame_of_a_late_exposure_is_stored_smeared_or_under_the_wrong_place():
    with small(**SLOW_CAMERA, ExposureDelayMs=20) as microscope:
        found = readout.scan(microscope, 5)
    assert found.run.fields >= 25 and not found.misplaced and found.worst_smear_um < 2
    assert found.wait_s is None or found.wait_s > 0.03


def test_a_snap_that_is_held_up_until_the_stage_has_arrived_is_not_stored(monkeypatch):
    monkeypatch.setattr(Readout, "wait", Wait(0.03, after_snap=False))
    monkeypatch.setattr(Readout, "learning", False)
    with small(**SLOW_CAMERA | {"FrameRate": 20}) as microscope:
        core, tracker, known = microscope.core, FocusTracker(microscope), truth.of(microscope.core)
        snap, truths = core.snapImage, watch_frames(microscope)
        for step in range(30):
            if step == 12:
                core.snapImage = lambda: time.sleep(0.4) or snap()
            frame = tracker.capture(X + 90.0 * step, Y, (X + 90.0 * (step + 1), Y))
            assert abs(truths[place_of(frame)].x_um - frame.x_um) < 2
            if step >= 12 and tracker.detour:
                break
    assert tracker.detour and max(true.x_um for true in known.frames) > frame.x_um + 80


def test_the_stage_leaves_between_snap_and_fetch():
    with small(**SLOW_CAMERA) as microscope:
        core, known, reading = microscope.core, truth.of(microscope.core), []
        snap, fetch, move, early = core.snapImage, core.getImage, core.setXYPosition, []

        def snap_until_exposed():
            exposed = len(known.frames)
            reading[:] = [threading.Thread(target=snap)]
            reading[0].start()
            while len(known.frames) == exposed and reading[0].is_alive():
                time.sleep(0.001)

        core.snapImage = snap_until_exposed
        core.getImage = lambda **how: reading[0].join() or fetch(**how)
        core.setXYPosition = lambda *to: (
            early.append(reading and reading[0].is_alive()) or move(*to)
        )
        tracker, truths = FocusTracker(microscope), watch_frames(microscope)
        for step in range(16):
            tracker.capture(X + 90.0 * step, Y, (X + 90.0 * (step + 1), Y))
    assert any(early) and not any(true.moving for true in truths.values())
