import math
from types import SimpleNamespace

import pytest

from benchmarks.faults import faulty_scan
from smearscan.drivers import move_timer
from smearscan.drivers.faults import HardwareFault
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.simulators import truth
from smearscan.simulators.faults import PASSING
from tests.drivers.rig import X, Y, change, defocus_um, small

pytestmark = pytest.mark.usefixtures("short_waits")


def ready(fault, **settings):
    """A microscope that has taken one good frame, and whose next operation goes wrong."""
    patience = {"timeout_s": 0.5} if "hangs" in fault or "late" in fault else {}
    microscope = small(1, patience, FocusOffsetUm=0, **settings)
    microscope.move_to(X, Y, 0)
    microscope.snap()
    change(microscope, Faults=fault)
    return microscope


@pytest.mark.parametrize("kind", [*PASSING, "snap-hangs"])
def test_a_passing_fault_is_retried_and_the_frame_is_where_it_says(kind):
    with ready(f"{kind}@1", HangS=0.7) as microscope:
        microscope.move_to(X + 80, Y - 40, 4)
        frame, known = microscope.snap(), truth.of(microscope.core)
        true = known.frames[-1]
    assert [struck for _, struck in known.faults] == [kind]
    assert (frame.x_um, frame.y_um, frame.z_um) == pytest.approx((X + 80, Y - 40, 4))
    assert math.dist((true.x_um, true.y_um), (X + 80, Y - 40)) < 1.5
    assert true.z_um == pytest.approx(3.8, abs=0.05)
    assert not true.fault
    assert not any(taken.moving for taken in known.frames)


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("move-raises", "The stage XY reported an error"),
        ("move-hangs", "The stage XY was still busy"),
        ("focus-late", "The focus drive Z did not answer within"),
        ("move-short", "The stage XY stopped at x = .* from its target"),
        ("move-unplugged", "Check its power and its cable"),
        ("focus-unplugged", "The focus drive Z .* Check its power and its cable"),
        ("snap-fails", "camera Camera reported an error"),
        ("snap-hangs", "did not answer within"),
        ("snap-stale", "repeats an old frame"),
        ("snap-black", "black frames. Check the lamp"),
        ("snap-saturated", "saturated frames. Dim the lamp"),
        ("snap-unplugged", "Check its power and its cable"),
    ],
)
def test_a_lasting_fault_names_the_device_and_the_remedy(kind, message):
    far_um = 8000 if kind == "move-short" else 80
    with ready(f"{kind}@1+", HangS=3) as microscope, pytest.raises(HardwareFault, match=message):
        microscope.move_to(X + far_um, Y, 2)
        microscope.snap()


def test_a_stale_frame_never_takes_a_new_height():
    with ready("snap-stale@1-3") as microscope:
        microscope.move_to(z_um=1)
        microscope.snap()
        assert not truth.of(microscope.core).frames[-1].fault


def test_a_saturated_frame_does_not_change_the_depth_of_a_camera():
    with ready("", BitDepth=12) as microscope:
        good = microscope.core.getImage
        spoilt = [good() * 0 + 65_535]
        microscope.core.getImage = lambda fix: spoilt.pop() if spoilt else good()
        assert microscope.snap().pixels.max() < microscope.white_level == 4095


def test_a_move_that_ends_too_soon_is_given_its_usual_time(monkeypatch):
    clock = SimpleNamespace(now_s=0.0)
    monkeypatch.setattr(move_timer, "time", SimpleNamespace(perf_counter=lambda: clock.now_s))
    moves = move_timer.MoveTimer()

    def remaining_s(length_um, taken_s):
        moves.begin(length_um)
        clock.now_s += taken_s
        return moves.remaining_s()

    assert [remaining_s(220, taken_s) for taken_s in (0.082, 0.083, 0.3, 0.082, 0.081)] == [0] * 5
    assert 0.082 <= 0.03 + remaining_s(220, 0.03) < 0.1
    assert remaining_s(2000, 0.03) > 0.05
    assert remaining_s(10, 0.06) == 0


def test_a_stage_that_rings_is_found_out_and_waited_for():
    with small(SettleMs=40) as microscope:
        tracker = FocusTracker(microscope)
        for step in range(10):
            tracker.capture(X + 100 * step, Y)
        assert microscope.stage.settling_s > 0
    with small() as microscope:
        tracker = FocusTracker(microscope)
        for step in range(4):
            tracker.capture(X + 100 * step, Y)
        assert microscope.stage.settling_s == 0


@pytest.mark.parametrize("drift", [-4, 1.5])
def test_a_drifting_lamp_costs_no_focus(drift):
    with small(LampDriftPerMin=drift) as microscope:
        tracker = FocusTracker(microscope)
        frames = [tracker.capture(X + 100 * step, Y) for step in range(24)]
        assert abs(frames[-1].pixels.mean() / frames[0].pixels.mean() - 1) > 0.08
        assert all(abs(defocus_um(microscope, frame)) < 0.65 for frame in frames)


@pytest.mark.parametrize(("factor", "message"), [(1.05, "saturated"), (0.8, "black")])
def test_a_lamp_that_drifts_out_of_range_stops_the_scan(factor, message):
    with ready("") as microscope, pytest.raises(HardwareFault, match=message):
        for step in range(30):
            change(microscope, Lamp=factor**step)
            microscope.snap()


@pytest.mark.parametrize("seed", [1, 4, 8])
def test_a_scan_with_random_faults_stores_every_field_at_its_true_place(seed, tmp_path):
    tally = faulty_scan(seed, tmp_path / "case")
    assert tally["faults struck"] > 0
    assert tally["fields stored"] == 12
    assert tally["pauses for a lasting fault"] == (seed % 4 == 0)
    assert not [name for name in +tally if name.startswith("fields") and name != "fields stored"]
    assert not tally["scans unfinished"]
