"""What `doctor` and `calibrate` make of a stage whose pictures do not lie where it says."""

import numpy as np
import pytest

from smearscan.configs.calibration import Calibration, load_calibration
from smearscan.drivers.calibrate import geometry
from smearscan.drivers.calibrate.steps import STEPS, perform
from smearscan.drivers.doctor.geometry import check_geometry
from smearscan.drivers.mosaic.stage_model import as_matrix
from smearscan.simulators import truth
from tests.instruments.stand import change, stand

NEAR_FOCUS = {"Density": 3, "FocusOffsetUm": 0}
(GEOMETRY,) = (step for step in STEPS if step.name == "geometry")


@pytest.mark.parametrize(
    ("rig", "status", "words"),
    [
        ({}, "ok", "follows the stage"),
        ({"Slide": "blank", "Dust": 60}, "failed", "only bare glass is in view"),
        ({"StageTravelY": 0}, "failed", "moves along y, but"),
        ({"StageTravelX": 0.5, "StageTravelY": 0.5}, "failed", "or the stage travels"),
        ({"Orientation": 4}, "failed", "turned or mirrored since the calibration"),
        ({"PixelUm": 0.76}, "warning", "a pixel measures"),
        ({"AngleDeg": 4.5}, "warning", "turned by 4°"),
        ({"StageBacklashUm": 5}, "warning", "of backlash"),
    ],
)
def test_the_doctor_names_the_fault_and_ends_where_it_began(rig, status, words):
    with stand(**NEAR_FOCUS) as microscope:
        microscope.apply(Calibration(pixel_to_um=as_matrix(truth.of(microscope.core).pixel_to_um)))
        change(microscope, **rig)
        before = microscope.position()
        found = check_geometry(microscope, "")
        assert microscope.position() == pytest.approx(before, abs=0.5)
    assert found.status == status
    assert words in found.detail


def test_calibrate_stores_backlash_and_does_not_take_it_for_a_turn(monkeypatch):
    monkeypatch.setattr(geometry, "STEPS_A_SIDE", 4)
    with stand(**NEAR_FOCUS, StageBacklashUm=5, RepeatabilityUm=0) as microscope:
        perform(GEOMETRY, microscope)
        stored, known = load_calibration(microscope.instrument), truth.of(microscope.core)
    assert stored.stage_backlash_um == pytest.approx((5, 5), abs=0.3)
    np.testing.assert_allclose(stored.pixel_to_um, known.pixel_to_um, atol=0.001)


def test_half_travel_is_not_stored_as_a_doubled_pixel_size_in_silence(monkeypatch):
    monkeypatch.setattr(geometry, "STEPS_A_SIDE", 5)
    half = {"StageTravelX": 0.5, "StageTravelY": 0.5, "RepeatabilityUm": 0}
    with stand(**NEAR_FOCUS, **half) as microscope:
        assert "does not travel what it reports" in perform(GEOMETRY, microscope)
        assert check_geometry(microscope, "").status == "warning"
