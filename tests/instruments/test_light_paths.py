"""Objectives, binning, presets and cameras, each with its own pixel size and calibration."""

import shutil
from pathlib import Path

import pytest

from benchmarks.small_scans import request
from smearscan.app.acquire.resume import resume
from smearscan.app.acquire.scan import scan
from smearscan.app.case.reader import Case
from smearscan.app.engine.events import Notice
from smearscan.app.engine.runner import Interrupted
from smearscan.app.window.scan.live import capture_preview
from smearscan.configs.calibration import stored_calibrations
from smearscan.configs.errors import UserError
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.calibrate.steps import STEPS, perform, stored
from smearscan.drivers.microscope import open_microscope
from smearscan.simulators import truth
from tests.drivers.test_microscope import DEMO_CFG
from tests.instruments.stand import FINE, properties

TURRET = """\
ConfigPixelSize,high,Objective,Label,40x
PixelSize_um,high,0.18
ConfigPixelSize,low,Objective,Label,20x
PixelSize_um,low,0.36
"""
SMALL = properties(**FINE, FocusOffsetUm=0)


def described(folder, toml="", cfg=None, protocol=None):
    if cfg is None:
        cfg = load_instrument("demo").cfg.read_text().partition("ConfigPixelSize")[0] + TURRET
        turret = "#py pyDevice,Objective,smearscan.simulators.devices,Turret\n"
        cfg = cfg.replace("Property,Core,Initialize,1", turret + "Property,Core,Initialize,1")
    (folder / "stand.cfg").write_text(cfg)
    (folder / "stand.toml").write_text(f'cfg = "stand.cfg"\n{toml}')
    return load_instrument(str(folder / "stand.toml"), protocol)


def turn(microscope, label):
    microscope.core.setStateLabel("Objective", label)


def test_each_objective_keeps_its_own_calibration(tmp_path):
    instrument, exposures_ms = described(tmp_path), {}
    with open_microscope(instrument, 1, SMALL) as microscope:
        for label, lamp in (("40x", 1), ("20x", 2), ("40x", 0.5)):
            turn(microscope, label)
            microscope.core.setProperty("Simulator", "Lamp", lamp)
            perform(STEPS[0], microscope)
            exposures_ms[label] = microscope.calibration.exposure_ms
        turn(microscope, "20x")
        microscope.follow_turret()
        assert microscope.core.getExposure() == exposures_ms["20x"] < exposures_ms["40x"] / 3
    assert [each.objective for each in stored_calibrations(instrument).values()] == ["40x", "20x"]


def test_the_live_view_follows_the_turret_and_says_what_does_not_fit(tmp_path, qapp):
    with open_microscope(described(tmp_path), 1, SMALL) as microscope:
        perform(STEPS[0], microscope)
        assert not capture_preview(microscope, 0).warning
        turn(microscope, "20x")
        preview = capture_preview(microscope, 0)
        assert preview.width_um == pytest.approx(320 * 0.36) and microscope.calibration is None
        assert "none is for Camera, 20x" in preview.warning
        turn(microscope, "60x")
        assert "pixel size is unknown" in capture_preview(microscope, 0).warning


def test_a_scan_takes_the_objective_in_use_and_stops_when_it_is_turned(tmp_path):
    asked, events = request(tmp_path / "case", refocus=False, fields=4), []
    with open_microscope(described(tmp_path), 1, SMALL) as microscope:
        perform(STEPS[0], microscope)
        turn(microscope, "20x")
        snap, frames = microscope.core.snapImage, microscope.frames

        def turning():
            if microscope.frames == frames + 8:
                turn(microscope, "40x")
            snap()

        microscope.core.snapImage = turning
        with pytest.raises(Interrupted, match="changed from 20x to 40x"):
            scan(asked, events.append, microscope=microscope)
        assert any("No calibration is used" in str(e) for e in events if isinstance(e, Notice))
        with pytest.raises(UserError, match="another camera or objective"):
            resume(asked.out, microscope=microscope)
        turn(microscope, "20x")
        fields = Case.open(resume(asked.out, microscope=microscope)).fields().values()
    assert {field.objective for field in fields} == {"20x"}


def test_one_stated_pixel_size_is_not_used_for_another_objective(tmp_path):
    with open_microscope(described(tmp_path, "pixel_um = 0.18"), 1, SMALL) as microscope:
        turn(microscope, "20x")
        with pytest.raises(UserError, match="holds for one only"):
            microscope.follow_turret()


def test_the_released_calibration_is_used_and_shows_its_dates(home):
    shutil.copytree(Path(__file__).parents[1] / "cases/format-1-home", home, dirs_exist_ok=True)
    (old,) = stored_calibrations(instrument := load_instrument("demo", "dna")).values()
    size = {"Simulator.Height": str(old.shape[0]), "Simulator.Width": str(old.shape[1])}
    instrument = instrument.model_copy(update={"pixel_um": old.configured_pixel_um})
    with open_microscope(instrument, 1, size) as microscope:
        assert f"{old.created.astimezone():%Y-%m-%d}" in stored(STEPS[2], microscope.calibration)


@pytest.mark.parametrize("binning", ["1x1", "2x2", "4x4"])
@pytest.mark.parametrize("named", [False, True])
def test_binning_that_the_core_is_not_told_gives_the_true_pixel_size(tmp_path, binning, named):
    cfg = load_instrument("olympus-cx43-sim").cfg.read_text()
    if named:
        real = load_instrument("olympus-cx43").cfg.read_text()
        cfg = cfg.partition("ConfigPixelSize")[0] + real[real.index("ConfigPixelSize") :]
    with open_microscope(described(tmp_path, cfg=cfg), 1, {"Camera.Binning": binning}) as binned:
        assert binned.pixel_um == pytest.approx(truth.of(binned.core).rig.optics.pixel_um)
        assert binned.shape[1] * int(binning[0]) == 4080


def test_binning_that_the_core_is_told_is_counted_once():
    with open_microscope(load_instrument(str(DEMO_CFG)), None, {"Camera.Binning": "2"}) as binned:
        assert binned.pixel_um == pytest.approx(2.0)


def two_cameras():
    second = "Device,Second,DemoCamera,DCam\nParent,Second,DHub\nProperty,Core,Initialize,1"
    return DEMO_CFG.read_text().replace("Property,Core,Initialize,1", second)


def test_a_protocol_chooses_its_presets_and_its_camera(tmp_path):
    toml = """presets = { Objective = "20X" }
    [protocols.dna]
    [protocols.blood]
    camera = "Second"
    presets = { Objective = "40X" }"""
    for protocol, expected in (("dna", ("Camera", 0.5)), ("blood", ("Second", 0.25))):
        with open_microscope(described(tmp_path, toml, two_cameras(), protocol)) as microscope:
            assert (microscope.core.getCameraDevice(), microscope.pixel_um) == expected


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ('presets = { Lens = "20X" }', "'Lens', which is no configuration group.*Objective"),
        ('presets = { Objective = "63X" }', "no preset of Objective.*10X, 20X, 40X"),
        ('camera = "Z"', "no camera.*Camera, Second"),
    ],
)
def test_a_name_that_the_cfg_lacks_is_refused_with_those_that_it_has(tmp_path, toml, words):
    with pytest.raises(UserError, match=words):
        open_microscope(described(tmp_path, toml, two_cameras()))
