import numpy as np
import pytest

from tests.simulator.test_devices import bench  # noqa: F401


def shown_x_um(bench, snaps):  # noqa: F811
    for _ in range(snaps):
        bench.snap()
    return [round(frame.x_um, -2) for frame in list(bench.known.frames)[-snaps:]]


def test_a_queue_hands_over_old_exposures_however_long_one_waits(bench):  # noqa: F811
    bench.set(FramesBehind=2)
    bench.go(21_000, 10_000)
    bench.known.rig.clock.wait_until(60)
    assert shown_x_um(bench, 3) == [20_000, 20_000, 21_000]


def test_a_free_running_camera_repeats_its_last_frame_and_is_late_by_time(bench):  # noqa: F811
    bench.set(FreeRunning=1, LatencyMs=300)
    first, again, later = (bench.snap() for _ in range(3))
    assert (first == again).all() and (first != later).any()
    bench.go(21_000, 10_000)
    assert shown_x_um(bench, 1) == [20_000]
    bench.known.rig.clock.wait_until(60)
    assert shown_x_um(bench, 1) == [21_000]
    assert 0.3 + 1 / 15 <= 60 - bench.known.frames[-1].time_s <= 0.3 + 2 / 15


def test_an_echoing_stage_reports_its_target_on_the_way(bench):  # noqa: F811
    bench.set(StageEchoes=1)
    bench.go(39_000, 10_000)
    assert bench.core.getXYPosition() == (39_000, 10_000)
    assert shown_x_um(bench, 1)[0] < 39_000


def test_a_raw_frame_holds_each_colour_at_its_own_pixels(bench):  # noqa: F811
    bench.set(Slide="blank", LampRed=0.5, LampBlue=0.25, Bayer="GRBG", DarkOffset=0)
    raw = bench.snap()
    means = np.array([raw[row::2, column::2].mean() for row, column in np.ndindex(2, 2)])
    assert means / means[0] == pytest.approx([1, 0.5, 0.25, 1], abs=0.01)
