import math
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.drivers.faults import Halted
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.limits import BeyondLimits, Limits
from smearscan.simulators import truth
from tests.drivers.rig import X, Y, small

TRAVEL = Region.between(19_000, 9000, 21_000, 11_000)


def commanded_heights(microscope):
    heights_um, send = [], microscope.core.setPosition
    microscope.core.setPosition = lambda label, z_um: (heights_um.append(z_um), send(label, z_um))
    return heights_um


@given(st.floats(), st.floats(), st.floats())
def test_only_places_inside_the_limits_pass(x_um, y_um, z_um):
    limits = Limits(TRAVEL, -10, 10)
    if TRAVEL.contains(x_um, y_um) and abs(z_um) <= 10:
        limits.check((x_um, y_um), z_um)
    else:
        with pytest.raises(BeyondLimits):
            limits.check((x_um, y_um), z_um)


def test_a_move_beyond_a_limit_is_refused_before_any_axis_moves():
    with small(instrument={"travel": TRAVEL}) as microscope:
        for target in ((21_001, Y, 5), (X + 5, 8999, 5), (X + 5, Y, 50.1), (X + 5, Y, math.nan)):
            with pytest.raises(BeyondLimits):
                microscope.move_to(*target)
        with pytest.raises(BeyondLimits, match="beyond the stage's travel"):
            microscope.check_region(Region.between(X, Y, 22_000, Y))
        assert microscope.position() == (X, Y, 0)


def test_a_focus_that_starts_outside_its_limits_is_refused():
    with pytest.raises(BeyondLimits, match="Focus by hand"):
        small(instrument={"z_min_um": 100, "z_max_um": 200})


@pytest.mark.parametrize("limits", [{}, {"z_min_um": -8, "z_max_um": 3}])
@pytest.mark.parametrize("slide", [{"Slide": "blank"}, {"FocusOffsetUm": 120}, {}])
def test_autofocus_never_leaves_the_limits(limits, slide):
    with small(2, limits, **slide) as microscope:
        heights_um, tracker = commanded_heights(microscope), FocusTracker(microscope)
        for step in range(3):
            tracker.capture(X + 100 * step, Y)
        tracker.refocus(X, Y, 5, defocus_um=400)
        assert not truth.of(microscope.core).collisions
    assert limits.get("z_min_um", -50) <= min(heights_um)
    assert max(heights_um) <= limits.get("z_max_um", 50)


def test_stop_halts_the_move_under_way_and_all_that_follow():
    with small(Clock="real") as microscope:
        send = microscope.core.setXYPosition
        microscope.core.setXYPosition = lambda *to: (send(*to), microscope.halt())
        with pytest.raises(Halted):
            microscope.move_to(39_900, 19_900)
        stopped_um = microscope.stage.read()
        time.sleep(0.05)
        assert microscope.stage.read() == stopped_um
        assert stopped_um[0] < 39_900
        for call in (microscope.snap, lambda: microscope.move_to(z_um=5)):
            with pytest.raises(Halted):
                call()
        microscope.abort = threading.Event()
        assert microscope.move_to(z_um=5)[2] == 5


def test_two_processes_cannot_drive_one_instrument():
    script = "from tests.drivers.rig import small; small()"
    with small():
        other = subprocess.run(
            [sys.executable, "-c", script],
            capture_output=True,
            text=True,
            cwd=Path(__file__).parents[2],
        )
        with pytest.raises(UserError, match="in use by another smearscan"):
            small()
    assert "in use by another smearscan" in other.stderr
    small().close()
