"""The simulated devices, driven through the real core with nothing of ours in between."""

import numpy as np
import pytest

from smearscan.configs.errors import UserError
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.micromanager.configuration import close_core, load_core
from smearscan.drivers.sharpness import sharpness
from smearscan.simulators import truth
from smearscan.simulators.faults import Faults
from smearscan.simulators.hand import Hand
from smearscan.simulators.slides import make_slide


class Bench:
    def __init__(self, protocol):
        self.core = load_core(load_instrument("demo", protocol).cfg)
        self.known = truth.of(self.core)
        self.set(Clock="virtual")

    def set(self, **settings):
        for name, value in settings.items():
            self.core.setProperty("Simulator", name, value)

    def wait(self):
        begun_s = self.known.time_s
        busy = (self.core.deviceBusy("XY") or self.core.deviceBusy("Z") for _ in range(100_000))
        assert not all(busy), "The axes never came to rest."
        return self.known.time_s - begun_s

    def go(self, *xy_um, z_um=None):
        if xy_um:
            self.core.setXYPosition(*xy_um)
        if z_um is not None:
            self.core.setPosition(z_um)
        return self.wait()

    def snap(self):
        self.core.snapImage()
        return self.core.getImage().copy()


@pytest.fixture
def bench():
    made = Bench("dna")
    made.set(Width=320, Height=240, Density=15, Surface="flat", FocusOffsetUm=0)
    yield made
    close_core(made.core)


@pytest.mark.parametrize(
    ("protocol", "shape", "optics", "frame_s"),
    [
        ("dna", (1024, 1360, 3), (0.18, 0.65, False), 1 / 15),
        ("blood", (3072, 4080, 3), (0.075, 0.9, True), 1 / 10),
    ],
)
def test_the_demo_cameras(protocol, shape, optics, frame_s):
    bench = Bench(protocol)
    assert bench.snap().shape == shape and bench.known.time_s == pytest.approx(frame_s)
    found = bench.known.rig.optics
    assert (found.pixel_um, found.aperture, found.oil) == optics
    close_core(bench.core)


def test_moves_take_their_time_and_the_axes_move_together(bench):
    assert bench.go(23_000, 14_000) == pytest.approx(0.06 + 0.5)
    assert bench.go(z_um=-100) == pytest.approx(0.02 + 0.1)
    assert bench.go(22_000, 14_000, z_um=0) == pytest.approx(0.06 + 0.1)


def test_the_stage_lands_within_a_micrometre_and_does_not_say_so(bench):
    errors_um = []
    for step in range(1, 200):
        bench.go(20_000 + step, 10_000)
        assert bench.core.getXYPosition() == (20_000 + step, 10_000)
        errors_um.append(np.subtract(bench.known.position_um()[:2], bench.core.getXYPosition()))
    assert 0.95 < np.abs(errors_um).max() <= 1.001 and np.std(errors_um, axis=0).min() > 0.4


def test_the_stage_refuses_to_leave_the_slide(bench):
    with pytest.raises(RuntimeError, match="beyond the stage's travel"):
        bench.go(40_001, 0)


def test_the_focus_has_backlash_and_drifts(bench):
    heights_um = []
    for from_um in (-5, 5):
        bench.go(z_um=from_um)
        bench.go(z_um=0)
        heights_um.append(bench.known.position_um()[2])
    assert heights_um[1] - heights_um[0] == pytest.approx(0.4, abs=0.001)
    bench.known.rig.clock.wait_until(bench.known.time_s + 300)
    assert heights_um[1] - bench.known.position_um()[2] == pytest.approx(1.0)


def test_driving_the_objective_into_the_slide_is_recorded(bench):
    bench.go(z_um=400)
    assert not bench.known.collisions
    bench.go(z_um=600)
    assert bench.known.collisions


def test_a_frame_taken_on_the_move_is_smeared(bench):
    bench.set(Slide="healthy")
    bench.core.setXYPosition(20_200, 10_200)
    bench.known.rig.clock.wait_until(0.04)
    moving = bench.snap()
    bench.wait()
    assert sharpness(moving, 0.18) < 0.5 * sharpness(bench.snap(), 0.18)
    assert [frame.moving for frame in bench.known.frames] == [True, False]


def test_a_seed_gives_the_same_frames_and_no_two_are_alike(bench):
    def frames(seed):
        bench.set(Seed=seed, DriftUmPerMin=0)
        return np.array([bench.snap(), bench.snap()])

    first = frames(4)
    assert (first == frames(4)).all() and (first[0] != first[1]).mean() > 0.5
    assert np.abs(first.astype(int) - frames(5)).max() > 50


def test_scripted_faults_strike_when_they_are_due(bench):
    bench.set(Faults="snap-black@2 snap-saturated@3 snap-stale@4 snap-fails@5 move-short@1")
    first, black, white, stale = (bench.snap() for _ in range(4))
    assert black.max() == 0 and white.min() == 255 and (stale == first).all()
    with pytest.raises(RuntimeError):
        bench.snap()
    bench.go(21_000, 10_000)
    assert bench.core.getXYPosition() == (20_600, 10_000) and len(bench.known.faults) == 5


def test_a_stage_can_report_idle_while_it_still_moves(bench):
    bench.set(Faults="move-early@1")
    assert bench.go(30_000, 10_000) == pytest.approx(0.53)


@pytest.mark.parametrize("script", ["move-explodes@1", "snap-black", "snap-black@x"])
def test_a_misspelt_fault_is_refused(script):
    with pytest.raises(UserError, match="Cannot read the fault"):
        Faults(script, 0)


def test_the_hand_doubles_back_and_jerks():
    hand = Hand(make_slide("blank").surface, field_um=200, seed=1)
    path_um = np.array([hand.place_um(step / 10)[:2] for step in range(3000)])
    steps_um = np.diff(path_um, axis=0)
    rightwards = steps_um[np.abs(steps_um[:, 0]) > 5, 0] > 0
    assert np.count_nonzero(np.diff(rightwards)) > 30
    assert (np.linalg.norm(steps_um, axis=1) > 150).sum() >= 5
