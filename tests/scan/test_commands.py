import csv
import json
import subprocess
import sys

import pytest
from PIL import Image

from benchmarks.small_scans import REGION, properties
from smearscan.app import api
from smearscan.app.case.records import Identifiers
from smearscan.configs.instrument import load_instrument
from smearscan.configs.settings import SHIPPED
from tests.cli import run
from tests.store.cases import make_case

BARE = SHIPPED / "instruments" / "demo-dna.cfg"
SMALL = [word for pair in properties().items() for word in ("--set", "=".join(pair))]
HEAVY = {"numpy", "pandas", "cv2", "pydantic", "pymmcore_plus", "napari", "PyQt6", "scipy"}


def scan(out, *more, instrument="demo"):
    words = "--instrument", instrument, "--protocol", "dna", "--out", out, "--headless"
    return run("scan", *words, *more)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "smearscan.app", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "analyze" in done.stdout
    assert not HEAVY & {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_the_demo_runs_without_a_display_and_says_where_the_case_is(tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("only Linux can lack a display")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    code, out, err = run("demo", "dna", "--fields", 1, "--out", tmp_path / "case")
    assert code == 0
    assert "no display" in err
    assert str(tmp_path / "case") in out


def test_a_bare_cfg_is_scanned_summed_up_and_exported(tmp_path):
    case, table = tmp_path / "case", tmp_path / "objects.csv"
    assert scan(case, "--region", REGION, "--fields", 4, *SMALL, instrument=BARE)[0] == 0
    summary = json.loads(run("summary", case, "--json")[1])
    assert summary["frames"] >= summary["fields"] == 4
    assert (summary["simulated"], summary["result"]) == (True, None)
    assert run("export", case, "--format", "csv", "--out", table)[0] == 0
    with table.open(encoding="utf-8-sig") as file:
        accepted = [row["accepted"] for row in csv.DictReader(file)]
    assert accepted.count("true") == summary["accepted"] > 0
    assert accepted.count("false") == summary["rejected"]
    assert run("scan", "--resume", case, "--headless")[0] == 0
    assert json.loads(run("summary", case, "--json")[1]) == summary


@pytest.mark.parametrize(
    ("instrument", "more", "cause"),
    [
        ("nowhere.cfg", [], "does not exist"),
        ("zeiss", [], "Unknown instrument"),
        (BARE, [], "--region"),
        ("demo", ["--region", "0,0,90000,100"], "travel"),
        ("demo", ["--region", "1,2,3"], "four numbers"),
        ("demo", ["--profile", "liver"], "no dna profile"),
        ("demo", ["--model", "nowhere.model"], "nowhere.model"),
        ("demo", ["--set", "Simulator.Colour"], "no value"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(tmp_path, instrument, more, cause):
    code, out, err = scan(tmp_path / "case", *more, instrument=instrument)
    assert (code, out) == (1, "")
    assert cause in err
    assert "Traceback" not in err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: "Device,Camera\n", "broken.cfg"),
        (lambda text: text.split("ConfigPixel")[0], "pixel size"),
    ],
)
def test_a_cfg_that_is_invalid_or_has_no_pixel_size_is_refused(tmp_path, edit, cause):
    cfg = tmp_path / "broken.cfg"
    cfg.write_text(edit(BARE.read_text(encoding="utf-8")), encoding="utf-8")
    code, _, err = scan(tmp_path / "case", "--region", REGION, instrument=cfg)
    assert code == 1
    assert cause in err
    assert not (tmp_path / "case").exists()


def test_a_case_is_never_overwritten(tmp_path):
    case = tmp_path / "case"
    assert scan(case, "--fields", 1, *SMALL)[0] == 0
    before = {path: path.read_bytes() for path in case.rglob("*") if path.is_file()}
    code, _, err = scan(case, "--fields", 1, *SMALL)
    assert code == 1
    assert "already holds a case" in err
    assert {path: path.read_bytes() for path in case.rglob("*") if path.is_file()} == before


def test_a_resume_takes_no_new_settings(tmp_path):
    code, _, err = run("scan", "--resume", tmp_path, "--fields", 3)
    assert code == 1
    assert "--fields" in err


def test_the_log_holds_no_identifier(tmp_path, home):
    faults = "--set", "Simulator.Faults=move-short@3"
    names = "--slide-id", "SLIDE-77", "--patient-id", "PATIENT-5"
    assert scan(tmp_path / "PATIENT-5", "--fields", 2, *SMALL, *faults, *names)[0] == 0
    log = (home / "smearscan.log").read_text(encoding="utf-8")
    assert log
    assert "SLIDE-77" not in log
    assert "PATIENT-5" not in log


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"cfg = '{BARE}'\n[protocols.dan]\nz_max_um = 3", "[protocols.dan] names no protocol"),
        (f"cfg = '{BARE}'\n[protocols.blood]\nz_max = 3", "z_max: unknown setting"),
        (f"cfg = '{BARE}'\nz_towards_slide = '1'", "should be 1 or -1, not '1'"),
        (r'cfg = "C:\Users\lab\scope.cfg"', "single quotes"),
        (r'cfg = "C:\temp\new.cfg"', "single quotes"),
    ],
)
def test_a_faulty_instrument_file_is_named_with_its_fault(tmp_path, text, cause):
    (tmp_path / "bench.toml").write_text(text, encoding="utf-8")
    code, _, err = scan(tmp_path / "case", "--fields", 1, instrument=tmp_path / "bench.toml")
    assert code == 1
    assert "bench.toml" in err
    assert cause in err


def test_a_device_property_may_be_a_bare_number(tmp_path):
    path = tmp_path / "bench.toml"
    path.write_text(f"cfg = '{BARE}'\n[properties]\n'Camera.Gain' = 2", encoding="utf-8")
    assert load_instrument(str(path)).properties == {"Camera.Gain": "2"}


def test_any_name_survives_a_pipe_in_a_windows_code_page(tmp_path, monkeypatch):
    case = make_case(tmp_path / "case", fields=1, identifiers=Identifiers(patient_id="Łucja 王"))
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = [sys.executable, "-m", "smearscan.app", "summary", case]
    assert "Łucja 王" in subprocess.run(command, capture_output=True, check=True).stdout.decode()


def test_choosing_the_shipped_models_again_is_no_failure():
    assert run("models", "use", "shipped")[:2] == (0, "New cases use the shipped models.\n")


def test_python_takes_a_profile_as_a_path(tmp_path):
    profile = SHIPPED / "profiles" / "dna" / "cervical.toml"
    case = api.scan("demo", "dna", tmp_path, fields=1, profile=profile, properties=properties())
    assert api.read_summary(case)["profile"] == "cervical"


def test_the_demo_refuses_the_other_protocols_slide():
    code, _, err = run("demo", "dna", "--slide", "leukaemic")
    assert (code, "aneuploid" in err) == (1, True)


def test_grey_saved_as_colour_is_refused_for_blood_and_leaves_no_case(tmp_path):
    Image.effect_noise((64, 64), 30).convert("RGB").save(grey := tmp_path / "grey.png")
    options = "--protocol", "blood", "--pixel-size", 0.1, "--out", tmp_path / "case"
    code, _, err = run("analyze", grey, *options)
    assert (code, "is grey" in err) == (1, True)
    assert not (tmp_path / "case").exists()
