"""Which adapters are found, what counts as simulated, and how the library is used."""

import ast
import shutil
from pathlib import Path

import mm_test_adapters
import pytest
from pymmcore_plus.experimental.unicore import GenericDevice

from benchmarks.second_stand import START_UM, Stand, StandFocus
from smearscan.configs.errors import UserError
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.doctor.software import check_software
from smearscan.drivers.micromanager import core, installations
from smearscan.drivers.microscope import open_microscope
from smearscan.simulators import devices

DEMO = Path(mm_test_adapters.device_adapter_path()).resolve()
NOSEPIECE = "Device,Hub,DemoCamera,DHub\nDevice,Lens,DemoCamera,DObjective\nParent,Lens,Hub\n"


@pytest.fixture
def stand(tmp_path):
    def with_lines(before="", after=""):
        cfg = Stand(shape=(96, 128)).write_cfg(tmp_path)
        cfg.write_text(before + cfg.read_text() + after)
        return load_instrument(str(cfg))

    return with_lines


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A Micro-Manager with the adapters `Vendor` and `DemoCamera`, found after the demo's."""
    folder = tmp_path / "Micro-Manager-2.0"
    folder.mkdir()
    demo = next(DEMO.glob("*DemoCamera*"))
    for name in ("Vendor", "DemoCamera"):
        shutil.copy(demo, folder / demo.name.replace("DemoCamera", name))
    monkeypatch.setattr(core, "find_micromanager", lambda return_first: [str(DEMO), str(folder)])
    return folder


def test_the_demo_adapters_hide_no_micro_manager(installed, stand):
    with open_microscope(stand("Device,Wheel,Vendor,DWheel\n")) as microscope:
        assert microscope.core.getDeviceLibrary("Wheel") == "Vendor"
        assert microscope.core.getDeviceAdapterSearchPaths() == (str(installed), str(DEMO))


def test_an_incompatible_micro_manager_is_named_with_both_versions(installed, stand, monkeypatch):
    needed = core.Core().interface
    monkeypatch.setattr(
        installations, "_interface", lambda paths: 71 if paths[0].parent == installed else needed
    )
    instrument = stand("Device,Wheel,Vendor,DWheel\n")
    words = (
        f"{installed}, but that Micro-Manager has device interface 71, and smearscan needs {needed}"
    )
    with pytest.raises(UserError) as refusal:
        open_microscope(instrument)
    found = {each.title: each for each in check_software(instrument)}
    assert words in str(refusal.value) and words in found["Adapter Vendor"].detail
    assert found["Adapter Vendor"].status == "failed"
    assert found[f"Micro-Manager in {installed}"].status == "warning"


def test_a_dummy_nosepiece_leaves_a_real_camera_real(stand):
    with open_microscope(stand(NOSEPIECE)) as microscope:
        assert not microscope.simulated
    with open_microscope(load_instrument("demo")) as microscope:
        assert microscope.simulated


def test_a_python_stage_may_have_a_delay(stand):
    with open_microscope(stand(after="\nDelay,Table,20\n")) as microscope:
        assert microscope.stage.settling_s == 0.02
        assert microscope.move_to(z_um=START_UM[2] - 5)[2] == pytest.approx(START_UM[2] - 5, abs=1)


def test_a_python_device_that_does_not_start_says_why(stand, monkeypatch):
    def unpowered(_):
        raise OSError("no power")

    monkeypatch.setattr(StandFocus, "initialize", unpowered)
    with pytest.raises(UserError, match="Drive did not start: no power"):
        open_microscope(stand())


def test_no_private_name_of_pymmcore_plus_is_used():
    """Only `core.py` and the simulated devices derive from the library, and so could reach one."""
    theirs = {*dir(core.UniMMCore()), *dir(GenericDevice())}
    for path in (*Path(core.__file__).parent.glob("*.py"), Path(devices.__file__)):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        imported = [
            f"{getattr(node, 'module', '')}.{alias.name}"
            for node in nodes
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
        ]
        assert not [name for name in imported if "pymmcore" in name and "._" in name], path
        used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        assert not {name for name in used & theirs if name[0] == "_" and name[:2] != "__"}, path
