import json
import re
from pathlib import Path

import pytest

from smearscan.configs.calibration import calibration_path
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.micromanager.configuration import close_core, load_core
from smearscan.drivers.microscope import open_microscope
from tests.cli import run

REAL = {
    "motic-ba400": ((1024, 1360), 0.18),
    "olympus-cx43": ((3072, 4080), 0.075),
    "olympus-cx43-manual": ((3072, 4080), 0.075),
}
# What each adapter's source in micro-manager/mmCoreAndDevices registers, and the properties used.
SOURCE = {
    ("MoticCamera", "MoticCam"): {"Binning", "PixelType", "Gain"},
    ("MoticMicroscope", "MoticMicroscopeHub"): set(),
    ("MoticMicroscope", "MoticStage"): set(),
    ("MoticMicroscope", "MoticZAxis"): set(),
    ("Prior", "XYStage"): {"Port"},
    ("Prior", "ZStage"): {"Port"},
    ("SerialManager", "COM3"): {"BaudRate", "StopBits", "Handshaking", "AnswerTimeout"},
    ("AmScope", "AmScope"): {
        *("ExposureAuto", "ExposureGain", "LevelRangeAFull", "PixelType", "Binning"),
        *(f"LevelRange{colour}{end}" for colour in "RGB" for end in ("Min", "Max")),
    },
}
STAND_INS = {"Hub": "DHub", "XY": "DXYStage", "Z": "DStage", "Camera": "DCam", "COM3": "DShutter"}


def lines(name):
    text = load_instrument(name).cfg.read_text()
    return [line.split(",") for line in text.splitlines() if line and not line.startswith("#")]


@pytest.mark.parametrize("name", REAL)
def test_a_real_configuration_uses_only_names_from_the_adapters(name):
    devices = {line[1]: (line[2], line[3]) for line in lines(name) if line[0] == "Device"}
    assert set(devices.values()) <= SOURCE.keys()
    for command, label, *rest in lines(name):
        if command == "Property" and label != "Core":
            assert rest[0] in SOURCE[devices[label]]


@pytest.mark.parametrize("name", REAL)
def test_the_core_loads_a_real_configuration_with_demo_devices_standing_in(name, tmp_path):
    kept = [
        f"Device,{line[1]},DemoCamera,{STAND_INS[line[1]]}"
        if line[0] == "Device"
        else ",".join(line).replace("1x1", "1")
        for line in lines(name)
        if line[0] != "Property" or line[1] == "Core"
    ]
    (cfg := tmp_path / "stand-in.cfg").write_text("\n".join(kept))
    core = load_core(cfg)
    assert (core.getCameraDevice(), core.getPixelSizeUm()) == ("Camera", REAL[name][1])
    close_core(core)


@pytest.mark.parametrize("name", REAL)
def test_a_twin_has_the_geometry_of_its_instrument(name):
    real, twin = load_instrument(name), load_instrument(f"{name}-sim")
    with open_microscope(twin) as microscope:
        assert microscope.simulated
        assert (microscope.shape, microscope.configured_pixel_um) == REAL[name]
    assert (twin.oil, twin.manual) == (real.oil, real.manual)
    assert calibration_path(real) != calibration_path(twin)


@pytest.mark.parametrize(
    ("name", "protocol"),
    [("motic-ba400", "dna"), ("olympus-cx43", "blood"), ("olympus-cx43-manual", "blood")],
)
def test_a_twin_scans(name, protocol, tmp_path):
    code, _, error = run(
        *("scan", "--instrument", f"{name}-sim", "--protocol", protocol, "--headless"),
        *("--out", tmp_path / "case", "--fields", 1, "--region", "20000,10000,20100,10100"),
        *("--no-refocus", "--set", "Simulator.Clock=virtual", "--set", "Simulator.FocusOffsetUm=1"),
    )
    assert code == 0, error
    summary = json.loads(run("summary", tmp_path / "case", "--json")[1])
    assert summary["simulated"] and summary["fields"] == 1 and summary["frames"] > 1


@pytest.mark.parametrize("name", REAL)
def test_a_real_instrument_never_falls_back_to_the_simulator(name, tmp_path):
    code, _, error = run(
        *("scan", "--instrument", name, "--protocol", "dna", "--headless"),
        *("--region", "0,0,100,100", "--out", tmp_path / "case"),
    )
    assert code == 1 and re.search("MoticMicroscope|SerialManager|AmScope", error)
    assert not (tmp_path / "case").exists()


def test_a_copy_is_found_by_its_name_and_never_overwritten(home):
    code, out, _ = run("instruments", "copy", "olympus-cx43", "bench-2")
    copy = load_instrument("bench-2")
    assert code == 0 and set(map(Path, out.splitlines())) == {copy.file, copy.cfg}
    assert copy.cfg == home / "instruments" / "bench-2.cfg" and copy.oil
    assert "bench-2" in run("instruments")[1]
    copy.cfg.write_text("edited")
    assert "exists" in run("instruments", "copy", "motic-ba400", "bench-2")[2]
    assert copy.cfg.read_text() == "edited"


def test_a_copy_brings_the_configuration_of_each_protocol(tmp_path):
    assert run("instruments", "copy", "demo", "mine", "--to", tmp_path)[0] == 0
    for protocol in ("dna", "blood"):
        cfg = load_instrument(str(tmp_path / "mine.toml"), protocol).cfg
        assert cfg == tmp_path / f"mine-{protocol}.cfg"


def test_a_bare_configuration_is_copied_into_an_instrument():
    cfg = load_instrument("demo").cfg
    assert run("instruments", "copy", cfg, "mine")[0] == 0
    assert load_instrument("mine").cfg.read_bytes() == cfg.read_bytes()


def test_a_name_that_leaves_the_folder_is_refused():
    assert "cannot name a file" in run("instruments", "copy", "demo", "../mine")[2]


def test_instruments_of_one_name_in_two_folders_share_no_calibration(tmp_path):
    for room in "ab":
        run("instruments", "copy", "motic-ba400", "--to", tmp_path / room)
    names = ["motic-ba400", *(str(tmp_path / room / "motic-ba400.toml") for room in "ab")]
    assert len({calibration_path(load_instrument(name)) for name in names}) == 3
