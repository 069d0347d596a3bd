from datetime import UTC, datetime, timedelta

import pytest

from smearscan.app.laboratory.doctor import summary
from smearscan.configs.calibration import Calibration, calibration_path, save_calibration
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.doctor import software
from smearscan.drivers.doctor.examination import examine
from tests.cli import run
from tests.instruments.stand import FINE, properties, set_options

TWIN = "motic-ba400-sim"
IN_FOCUS = FINE | {"FocusOffsetUm": 0}


def findings(name=TWIN, **changes):
    return {d.title: d for d in examine(load_instrument(name), properties(**IN_FOCUS | changes))}


def test_a_sound_instrument_passes_with_a_warning_for_its_calibration():
    code, out, ending = run("doctor", "--instrument", TWIN, *set_options(**IN_FOCUS))
    assert code == 0 and "device interface" in out and "Not checked: Colour order" in ending
    unusual = [line for line in out.splitlines() if not line.startswith(("ok", " "))]
    assert unusual[:2] == [
        "skipped Colour order: needs the red cells of a blood smear in view.",
        "warning Calibration: is missing.",
    ]
    assert not any(line.startswith(("warning", "failed")) for line in unusual[2:])


def test_bare_glass_does_not_pass_a_stuck_stage():
    found = findings(Density=0, Debris=0, StageTravelX=0)
    assert summary(list(found.values()), True).startswith("FAILED: Picture and stage.")


@pytest.mark.parametrize(
    ("name", "adapters"),
    [
        ("motic-ba400", ["MoticMicroscope", "MoticCamera"]),
        ("olympus-cx43", ["SerialManager", "Prior", "AmScope"]),
    ],
)
def test_every_missing_adapter_is_named_with_a_remedy(name, adapters):
    code, out, error = run("doctor", "--instrument", name)
    assert code == 1 and "mmcore install" in out and "Calibration" in out
    assert all(f"failed  Adapter {each}: is missing" in out and each in error for each in adapters)


def test_a_missing_port_is_named_beside_those_that_exist(monkeypatch):
    class WithPorts(software.Core):
        def getAvailableDevices(self, _):
            return "COM1", "COM7"

    monkeypatch.setattr(software, "Core", WithPorts)
    found = {d.title: d for d in software.check_software(load_instrument("olympus-cx43"))}
    assert found["Port COM3"].status == "failed" and "COM1, COM7" in found["Port COM3"].detail


@pytest.mark.parametrize(
    ("changes", "title", "status"),
    [
        ({"SwapRedBlue": 1}, "Colour order", "skipped"),
        ({"SwapRedBlue": 1, "Slide": "healthy"}, "Colour order", "warning"),
        ({"Slide": "healthy"}, "Colour order", "ok"),
        ({"Slide": "blank"}, "Colour order", "skipped"),
        ({"Lamp": 0.02}, "Exposure", "failed"),
        ({"Lamp": 1.35}, "Exposure", "failed"),
        ({"Faults": "snap-unplugged@1"}, "Frame", "failed"),
        ({"Faults": "move-raises@1+"}, "Stage", "failed"),
        ({"PixelUm": 0.27}, "Stage", "warning"),
    ],
)
def test_a_fault_is_found_and_the_later_checks_still_run(changes, title, status, monkeypatch):
    monkeypatch.setattr("smearscan.drivers.faults.FIRST_PAUSE_S", 0)
    monkeypatch.setattr("smearscan.drivers.stillness.REST_S", 0.02)
    found = findings(**changes)
    assert found[title].status == status
    assert found["Focus drive"].status == "ok"


@pytest.mark.parametrize(
    ("calibration", "words"),
    [
        (Calibration(created=datetime.now(UTC) - timedelta(days=45)), "45 days old"),
        (Calibration(shape=(100, 100)), "another frame size"),
    ],
)
def test_a_stale_calibration_is_a_warning(calibration, words):
    save_calibration(load_instrument(TWIN), calibration)
    found = findings()["Calibration"]
    assert found.status == "warning" and words in found.detail


@pytest.mark.parametrize(
    ("changes", "title", "status", "words"),
    [
        ({"FramesBehind": 2}, "Lag", "warning", "the camera is 2 frames behind"),
        ({"StageEchoes": 1, "FrameRate": 200}, "Lag", "warning", "stage or focus drive is late"),
        ({"Bayer": "GBRG"}, "Raw frames", "failed", '"GBRG"'),
        ({"Colour": 0}, "Raw frames", "ok", "none"),
    ],
)
def test_late_and_raw_frames_are_found(changes, title, status, words):
    found = findings(**changes)[title]
    assert found.status == status and words in found.detail


def test_a_damaged_calibration_is_named():
    path = calibration_path(load_instrument(TWIN))
    path.parent.mkdir()
    path.write_bytes(b"PK")
    assert str(path) in findings()["Calibration"].detail
