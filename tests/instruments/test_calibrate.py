import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from benchmarks.calibration import backlash_error_um, geometry_error
from benchmarks.lag import audit
from smearscan.configs.calibration import calibration_path, load_calibration
from smearscan.configs.errors import UserError
from smearscan.configs.instrument import load_instrument
from smearscan.drivers import stage
from smearscan.drivers.calibrate import geometry
from smearscan.drivers.calibrate.steps import STEPS, perform, steps_for
from smearscan.simulators import devices
from smearscan.simulators.sensor import flat_field
from tests.cli import run
from tests.instruments.stand import FINE, change, set_options, stand


def do(microscope, *names):
    summaries = [perform(step, microscope) for step in STEPS if step.name in names]
    return load_calibration(microscope.instrument), " ".join(summaries)


@pytest.mark.parametrize("old_s", [0, 0.04])
def test_a_settling_time_of_format_1_adds_to_the_delay_until_it_is_measured_again(
    old_s, monkeypatch
):
    monkeypatch.setattr(stage, "time", SimpleNamespace(sleep=float, perf_counter=float))
    name = "olympus-cx43-sim"
    old = {"version": 1, "created": "2027-01-02T10:00:00Z", "settling_s": old_s}
    (path := calibration_path(load_instrument(name))).parent.mkdir(parents=True)
    np.savez(path, settings=json.dumps(old))
    for step in ("exposure", "settling"):
        with stand(name, FreeRunning=0, LatencyMs=0, Slide="diploid", **FINE) as microscope:
            assert microscope.stage.settling_s == pytest.approx(0.3 + old_s)
            calibration, _ = do(microscope, step)
    with stand(name, **FINE) as microscope:
        assert microscope.stage.settling_s == calibration.settling_s < 0.3


def test_scale_and_angle_meet_their_tolerances():
    true = {"Orientation": 6, "AngleDeg": -1.3, "StageBacklashUm": 2, "Density": 3}
    with stand(configured_um=0.75, **true) as microscope:
        error = geometry_error(microscope)
    assert error.scale_percent < 0.5 and error.angle_deg < 0.05


@pytest.mark.parametrize("orientation", [0, 1, 2, 3, 4, 5, 7])
def test_the_other_orientations_are_told_apart_on_a_short_path(orientation, monkeypatch):
    monkeypatch.setattr(geometry, "STEPS_A_SIDE", 4)
    with stand(Orientation=orientation, RepeatabilityUm=0, Density=3) as microscope:
        error = geometry_error(microscope)
    assert error.scale_percent < 0.5 and error.angle_deg < 0.1


@pytest.mark.parametrize("backlash_um", [0.4, 2.5])
def test_backlash_is_measured_within_a_tenth_of_a_micrometre(backlash_um):
    with stand(**FINE, FocusBacklashUm=backlash_um) as microscope:
        assert abs(backlash_error_um(microscope)) < 0.1


def test_a_ringing_stage_gets_a_pause():
    with stand(**FINE, SettleMs=150, Slide="healthy") as microscope:
        calibration, _ = do(microscope, "settling")
        assert microscope.stage.settling_s == calibration.settling_s > 0


@pytest.mark.parametrize(
    ("rig", "pauses"), [({"FreeRunning": 1, "LatencyMs": 300}, False), ({"StageEchoes": 1}, True)]
)
def test_after_the_settling_step_a_late_rig_gives_frames_of_the_right_height(rig, pauses):
    with stand(**FINE, **rig) as microscope:
        calibration, summary = do(microscope, "settling")
        assert calibration.late_stage == pauses != ("frames behind" in summary)
    with stand(**FINE, **rig) as reopened:
        wrong = audit(reopened)
        for step in range(4):
            reopened.move_to(20_000 + step // 2 * 100, 10_000, 3 * step)
            reopened.snap()
    assert not wrong


def test_a_twin_covers_its_lamp_and_lays_its_specks_by_itself(tmp_path):
    cfg, file = load_instrument("olympus-cx43-manual-sim").cfg, tmp_path / "twin.toml"
    file.write_text(f"cfg = '{cfg}'\nmanual = true\npixel_um = 0.36")
    steps = [word for name in ("flat", "dark", "glare") for word in ("--step", name)]
    code, _, error = run("calibrate", "--instrument", str(file), *steps, *set_options(PixelUm=0.36))
    calibration = load_calibration(load_instrument(str(file)))
    assert code == 0, error
    assert list(calibration.measured) == ["flat", "dark", "glare"]
    assert calibration.glare == pytest.approx(0.02, abs=0.005)


@pytest.mark.parametrize(("lamp", "bits"), [(0.2, 8), (3, 12)])
def test_exposure_and_gains_make_glass_bright_and_grey(lamp, bits):
    light = {"Lamp": lamp, "LampBlue": 0.7, "LampRed": 1.2, "BitDepth": bits, "Slide": "blank"}
    with stand(**light) as microscope:
        do(microscope, "exposure")
    with stand(**light) as reopened:
        glass = reopened.snap().pixels[100:150, 150:200].mean(axis=(0, 1)) / reopened.white_level
    assert glass == pytest.approx([0.82] * 3, abs=0.04) and np.ptp(glass) < 0.02


def test_a_camera_without_colour_gains_is_calibrated_and_told_to_balance_itself(monkeypatch):
    offer = devices._offer

    def without_gains(device, rig, names):
        offer(device, rig, [name for name in names if not name.startswith("gain_")])

    monkeypatch.setattr(devices, "_offer", without_gains)
    light = {"LampBlue": 0.7, "LampRed": 1.2, "Slide": "blank"}
    with stand(**light) as microscope:
        assert not microscope.core.hasProperty("Camera", "GainBlue")
        calibration, summary = do(microscope, "exposure", "linearity", "flat")
    assert calibration.properties == {} and "camera's own controls" in summary
    with stand(**light) as reopened:
        glass = reopened.snap().pixels[100:150, 150:200].mean(axis=(0, 1)) / reopened.white_level
    assert glass * calibration.white_balance == pytest.approx([glass[1]] * 3, abs=0.02)
    assert glass.max() == pytest.approx(0.82, abs=0.04)


@pytest.mark.parametrize("colour", [1, 0])
def test_flat_dark_and_glare_agree_with_the_truth(colour):
    with stand(Colour=colour, Glare=0.04, PixelUm=0.36) as microscope:
        do(microscope, "flat")
        change(microscope, Lamp=0)
        do(microscope, "dark")
        change(microscope, Lamp=1, Slide="target", Density=3)
        calibration, _ = do(microscope, "glare")
    assert calibration.dark.mean() == pytest.approx(0.016 * 255, abs=0.2)
    assert calibration.glare == pytest.approx(0.04, abs=0.003)
    blank = calibration.blank[..., 1] if colour else calibration.blank
    ratio = (blank - calibration.dark.mean()) / flat_field(340, 256, 0.15, 6, 1)[..., 1]
    assert cv2.blur(ratio, (3, 3)).std() / ratio.mean() < 0.003


@pytest.mark.parametrize(("gamma", "warned"), [(1, False), (2.2, True)])
def test_a_gamma_curve_is_noticed(gamma, warned):
    with stand(Gamma=gamma) as microscope:
        assert ("set the camera's gamma" in do(microscope, "linearity")[1]) == warned


@pytest.mark.parametrize(
    ("step", "changes", "words"),
    [
        ("exposure", {"Lamp": 0}, "Turn the lamp up"),
        ("dark", {}, "Cover the lamp"),
        ("glare", {}, "needs the flat field"),
        ("geometry", {"Slide": "blank"}, "Nothing comes into focus"),
    ],
)
def test_a_step_that_cannot_measure_says_why_and_saves_nothing(step, changes, words):
    with stand(**changes) as microscope:
        with pytest.raises(UserError, match=words):
            do(microscope, step)
        assert load_calibration(microscope.instrument) is None
        assert microscope.core.getExposure() == 10


def test_a_manual_stand_has_no_motor_steps_and_refuses_cells_as_its_flat_field():
    with stand("olympus-cx43-manual-sim", Hand=0, FocusOffsetUm=0) as microscope:
        assert not any(step.needs_motors for step in steps_for(microscope))
        with pytest.raises(UserError, match="bare glass"):
            do(microscope, "flat")


def test_the_command_goes_on_after_a_failure_and_saves_in_the_users_folder(home):
    steps = "--step", "exposure", "--step", "glare", "--step", "linearity"
    code, out, error = run("calibrate", "--instrument", "motic-ba400-sim", *steps, *set_options())
    assert code == 1 and "--step glare" in error and str(home / "calibrations") in out
    assert load_calibration(load_instrument("motic-ba400-sim")).nonlinearity < 0.01
