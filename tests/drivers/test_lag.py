import pytest

from benchmarks.lag import audit
from benchmarks.rigs.camera import RIGS
from benchmarks.small_scans import request
from smearscan.app.acquire.resume import resume
from smearscan.app.acquire.scan import scan
from smearscan.app.case.reader import Case
from smearscan.app.engine.runner import Interrupted
from smearscan.drivers.faults import HardwareFault
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.lag import AUDIT_MOVES
from smearscan.simulators import truth
from tests.drivers.rig import X, Y, change, defocus_um, small

LATE = [name for name in RIGS if "Bayer" not in name]
TINY = {"Width": 192, "Height": 144, "Density": 10}


def walk(microscope, steps, first=1):
    for step in range(first, first + steps):
        microscope.move_to(X + 70 * step, Y)
        microscope.snap()


@pytest.mark.parametrize("name", LATE)
def test_a_late_rig_is_focused_from_afar_on_frames_of_the_right_place_and_height(name):
    with small(**TINY, **RIGS[name]) as microscope:
        wrong, tracker = audit(microscope), FocusTracker(microscope)
        frames = [tracker.capture(X + 70 * step, Y) for step in range(1, 4)]
        assert not wrong
        assert all(abs(defocus_um(microscope, frame)) < 0.65 for frame in frames)


@pytest.mark.parametrize("name", ["two frames behind", "free-running, 0.3 s late"])
def test_a_cameras_lag_is_learnt_on_bare_glass(name):
    with small(**TINY, **RIGS[name], Slide="blank") as microscope:
        wrong = audit(microscope)
        walk(microscope, 3)
        assert not wrong and microscope.core.getExposure() == 10


@pytest.mark.parametrize("latency_ms", [0, 20, 150, 300, 330])
def test_a_fine_step_of_the_focus_is_waited_for_wherever_it_falls_between_frames(latency_ms):
    with small(**TINY, Slide="blank", FreeRunning=1, LatencyMs=latency_ms) as microscope:
        known = truth.of(microscope.core)
        for step in range(1, 5):
            known.rig.clock.wait_until(known.time_s + step / 4 / 15)
            microscope.move_to(z_um=step)
            arrived_s = known.time_s
            microscope.snap()
            assert known.frames[-1].time_s >= arrived_s


def test_a_camera_whose_exposure_cannot_be_set_is_timed_by_moves(monkeypatch):
    with small(**TINY, FramesBehind=5, FocusOffsetUm=0) as microscope:
        monkeypatch.setattr(microscope.core, "setExposure", lambda *_: None)
        wrong = audit(microscope)
        walk(microscope, 5)
        assert not wrong and (microscope.lag.camera_frames, microscope.lag.frames) == (None, 5)


def test_an_echoing_stage_is_waited_for_on_a_long_move():
    with small(**TINY, StageEchoes=1, FocusOffsetUm=0, Surface="flat") as microscope:
        wrong = audit(microscope)
        walk(microscope, 3)
        walk(microscope, 1, first=150)
        assert not wrong


def test_a_prompt_rig_gives_one_frame_a_move_once_it_has_proved_so():
    with small(**TINY, FocusOffsetUm=0) as microscope:
        walk(microscope, 4)
        assert microscope.frames <= 10
        before = microscope.frames
        walk(microscope, 20, first=5)
        assert microscope.frames - before == 20


def test_a_camera_that_falls_behind_later_stops_the_work():
    with small(**TINY, FocusOffsetUm=0) as microscope:
        walk(microscope, 5)
        change(microscope, FramesBehind=1)
        with pytest.raises(HardwareFault, match="camera has fallen behind"):
            walk(microscope, AUDIT_MOVES + 2, first=6)


def test_a_case_with_doubtful_frames_keeps_a_failed_check_when_it_is_resumed(tmp_path):
    asked = request(tmp_path / "case", fields=1, refocus=False)
    with small(FocusOffsetUm=0) as microscope:
        walk(microscope, 5)
        change(microscope, FramesBehind=1)
        with pytest.raises(Interrupted, match="camera has fallen behind"):
            scan(asked, microscope=microscope)
        change(microscope, FramesBehind=0)
        checks = Case.open(resume(asked.out, microscope=microscope)).precondition_checks()
    assert [check.passed for check in checks if check.key == "late_frames"] == [False]


def test_a_picture_that_never_rests_is_refused():
    with small(**TINY, FocusOffsetUm=0, Surface="flat") as microscope:
        stage = truth.of(microscope.core).rig.stage
        stage.true_um = lambda time_s: stage.reported_um(time_s) + 100 * time_s
        with pytest.raises(HardwareFault, match="stage holds its position"):
            walk(microscope, 1)
