"""The parts of registration that touch no hardware, and the probe under a camera that lags."""

from collections import deque
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.mosaic.examination import Misplaced, examine_stage
from smearscan.drivers.mosaic.matching import match
from smearscan.drivers.mosaic.search import TiePoints, fit_seating
from smearscan.drivers.mosaic.seating import Seating
from smearscan.drivers.mosaic.stage_model import StageModel
from smearscan.drivers.mosaic.tiles import Background, Tile
from tests.drivers.rig import X, Y, small

SPAN_UM = np.diag([160.0, 120.0])


@given(st.integers(0, 1000), st.integers(-6, 6), st.integers(-6, 6))
def test_a_strip_gives_the_shift_between_two_fields(seed, right, down):
    grain = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(160, 330)), (0, 0), 2)
    slide = np.clip(60 + 200 * grain, 0, 255).astype(np.uint8)
    first = Tile(slide[20:140, :160], np.zeros(2), SPAN_UM)
    second = slide[20 + down : 140 + down, 140 + right : 300 + right]
    found = match(Tile(second, np.array([140.0, 0]), SPAN_UM), first, 9)
    assert found.distinct and found.score > 0.99
    assert found.shift_um == pytest.approx((right, down), abs=0.15)


def test_dust_and_vignetting_are_no_specimen():
    with small(Slide="blank", Dust=100, Vignetting=0.5, Noise=2) as microscope:
        background = Background(microscope.shape, microscope.pixel_um)
        for _ in range(3):
            background.add(background.light(microscope.snap().pixels))
        darkness = background.darkness(background.light(microscope.snap().pixels))
        assert not Tile(darkness, np.zeros(2), StageModel(microscope).span_um).shows_specimen


@given(st.floats(-1000, 1000), st.floats(-1000, 1000), st.floats(0.3, 2), st.booleans())
def test_a_seating_is_recovered(x_um, y_um, angle_deg, clockwise):
    true = Seating((x_um, y_um), -angle_deg if clockwise else angle_deg)
    frames = np.array([[(X, Y), (X + 90, Y)], [(X + 800, Y + 500), (X + 900, Y + 520)]])
    seen = [TiePoints(each, np.array([true.on_stage(at) for at in each])) for each in frames]
    found = fit_seating(seen, Seating())
    assert (*found.offset_um, found.angle_deg) == pytest.approx(
        (x_um, y_um, true.angle_deg), abs=1e-3
    )


@pytest.mark.parametrize("behind", [1, 2])
def test_late_frames_are_never_taken_for_a_turned_camera(behind):
    with small(Density=8) as microscope:
        centre, snap = FocusTracker(microscope).capture(X, Y), microscope.snap
        late = deque([centre.pixels] * behind)

        def lagging():
            late.append((frame := snap()).pixels)
            return replace(frame, pixels=late.popleft())

        microscope.snap = lagging
        with pytest.raises(Misplaced, match="the camera runs behind"):
            examine_stage(microscope, StageModel(microscope), centre, None)
