"""No fault takes the focus past a limit, even on a drive that moves from a cached height."""

import threading
from contextlib import suppress

import numpy as np
import pytest

from benchmarks.rigs.stage import PRIOR
from smearscan.drivers.axis import MotorAxis
from smearscan.drivers.faults import Halted, HardwareFault
from smearscan.simulators import truth
from tests.drivers.rig import X, Y, change, small

pytestmark = pytest.mark.usefixtures("short_waits")

LIMITS = {"z_min_um": -500, "z_max_um": 100, "load_xy_um": (19_000, 9000), "timeout_s": 0.05}
FAULTS = [f"{axis}-{kind}" for axis in ("focus", "move") for kind in ("raises", "lost", "early")]
FAULTS += ["focus-short", "focus-hangs", "focus-late", "move-late", "height-raises", "height-stale"]


def heights_um(microscope):
    return [round(z_um, 6) for *_, z_um in truth.of(microscope.core).targets]


def halt_at_next_command(microscope):
    send = microscope.core.setPosition

    def halting(*command):
        del microscope.core.setPosition
        send(*command)
        microscope.halt()

    microscope.core.setPosition = halting


def test_the_simulated_adapter_moves_twice_if_a_command_is_simply_repeated():
    with small(instrument=LIMITS, **PRIOR) as microscope:
        microscope.lower()
        change(microscope, Faults="focus-lost@1")
        with pytest.raises(RuntimeError, match="reply"):
            microscope.core.setPosition("Z", -3)
        microscope.core.setPosition("Z", -3)
        assert heights_um(microscope) == [-500, -3, 494]


@pytest.mark.parametrize(
    "faults",
    [
        "focus-lost@1",
        "focus-lost@1 height-raises@3-5",
        "focus-early@1 height-stale@4",
        "focus-early@1 height-raises@4",
        "focus-late@1",
    ],
)
@pytest.mark.parametrize("reading_s", [0, 1])
def test_a_fault_while_the_slide_is_loaded_moves_the_focus_once(faults, reading_s):
    with small(instrument=LIMITS, FocusReadingS=reading_s, HangS=0.3, **PRIOR) as microscope:
        microscope.unload()
        change(microscope, Faults=faults)
        microscope.load()
        arrived = pytest.approx(0, abs=microscope.instrument.z_tolerance_um)
        assert max(heights_um(microscope)) == heights_um(microscope)[-1] == arrived


@pytest.mark.parametrize("between_um", [99.852, 99.858, 99.89, 99.94])
def test_an_old_reading_that_hides_one_step_does_not_carry_the_focus_past_a_limit(between_um):
    """The drive rounds up to 99.9, and for a while still reads 99.8, which is near enough."""
    with small(instrument=LIMITS, **PRIOR) as microscope:
        microscope.move_to(z_um=99.8)
        change(microscope, Faults="height-stale@1")
        microscope.move_to(z_um=between_um, take_up=False)
        microscope.move_to(z_um=100, take_up=False)
        assert heights_um(microscope)[-3:] == pytest.approx([99.8, 99.9, 100])


@pytest.mark.parametrize("seed", range(40))
def test_no_sequence_of_faults_takes_the_focus_past_a_limit(seed, monkeypatch):
    """A hand stays inside the limits, and lets go a second before the next command."""
    monkeypatch.setattr(
        MotorAxis, "journey_s", lambda *_: 0.0
    )  # Virtual journeys take no real time.
    rng = np.random.default_rng(seed)
    drive = PRIOR | {"FocusHalts": seed % 2, "FocusReadingS": int(seed % 3 == 0), "HangS": 0.25}
    with small(seed, LIMITS, **drive) as microscope:
        rig = truth.of(microscope.core).rig
        chances = {kind: 0.03 if "late" in kind else 0.15 for kind in rng.choice(FAULTS, 4)}
        change(microscope, Faults=" ".join(f"{kind}~{p}" for kind, p in chances.items()))
        for _ in range(12):
            if rng.random() < 0.15 and not rig.focus.moving(rig.clock.now_s()):
                rig.turn_focus_knob(round(rng.uniform(-500, 100), 1))
                rig.clock.wait_until(rig.clock.now_s() + 1)
            if rng.random() < 0.2:
                halt_at_next_command(microscope)
            with suppress(Halted, HardwareFault):
                command(microscope, rng)
            microscope.abort = threading.Event()
            vars(microscope.core).pop("setPosition", None)
        change(microscope, Faults="")
        microscope.move_to(z_um=100)
        reached_um = heights_um(microscope)
    assert -500.1 <= min(reached_um) <= max(reached_um) <= 100.1
    assert reached_um[-1] == pytest.approx(100, abs=0.11)


def command(microscope, rng):
    z_um = rng.choice([-500, 100, rng.uniform(-500, 100), rng.uniform(97, 100)])
    match rng.integers(5):
        case 0:
            microscope.unload()
        case 1:
            microscope.load()
        case 2:
            microscope.move_to(X + rng.uniform(-300, 300), Y, z_um)
        case 3:
            microscope.move_to(z_um=z_um, take_up=False)
        case 4:
            for creeping_um in np.linspace(100 - rng.uniform(0.2, 4), 100, 5):
                microscope.move_to(z_um=creeping_um, take_up=False)
