import shutil
import subprocess
import sys
from pathlib import Path

import mm_test_adapters
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.second_stand import START_UM, Stand
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.microscope import open_microscope
from smearscan.drivers.mosaic.examination import examine_stage
from smearscan.drivers.mosaic.stage_model import StageModel
from smearscan.drivers.paths import meander
from smearscan.simulators import truth
from tests.drivers.rig import X, Y, defocus_um, small

DEMO_CFG = Path(mm_test_adapters.device_adapter_path(), "MMConfig_demo.cfg")


def demo_camera(**properties):
    chosen = {f"Camera.{name}": value for name, value in properties.items()}
    return open_microscope(load_instrument(str(DEMO_CFG)), properties=chosen)


def test_a_frame_names_the_objective_that_the_turret_holds():
    with demo_camera() as microscope:
        for label in microscope.core.getStateLabels("Objective")[:2]:
            microscope.core.setStateLabel("Objective", label)
            assert microscope.snap(checked=False).objective == label


def test_micro_managers_colour_bars_arrive_as_red_green_blue():
    with demo_camera(PixelType="32bitRGB", Mode="Color Test Pattern") as microscope:
        pixels = microscope.snap(checked=False).pixels
        assert microscope.simulated
        assert pixels.shape == (512, 512, 3)
        assert pixels.flags.c_contiguous
        np.testing.assert_array_equal(pixels, microscope.core.getImage())
    # The adapter fills one byte of BGRA in each of its first stripes: blue, green, then red.
    lit = [tuple(row.max(axis=0) > 0) for row in pixels]
    pure = [colours.index(True) for colours in lit if sum(colours) == 1]
    assert list(dict.fromkeys(pure)) == [2, 1, 0]


@pytest.mark.parametrize(
    ("pixel_type", "depth", "shape", "dtype"),
    [
        ("8bit", "8", (512, 512), np.uint8),
        ("16bit", "12", (512, 512), np.uint16),
        ("32bitRGB", "8", (512, 512, 3), np.uint8),
        ("64bitRGB", "10", (512, 512, 3), np.uint16),
        ("64bitRGB", "16", (512, 512, 3), np.uint16),
    ],
)
def test_cameras_as_they_come(pixel_type, depth, shape, dtype):
    with demo_camera(PixelType=pixel_type, BitDepth=depth) as microscope:
        pixels = microscope.snap(checked=False).pixels
        assert (pixels.shape, pixels.dtype) == (shape, dtype)
        assert microscope.white_level == 2 ** int(depth) - 1 >= pixels.max() > 0
        np.testing.assert_array_equal(pixels, microscope.core.getImage())


def test_floating_point_pixels_are_refused_with_the_remedy():
    with demo_camera(PixelType="32bit") as microscope, pytest.raises(UserError, match="PixelType"):
        microscope.snap()


def test_micro_managers_demo_configuration_is_driven_field_by_field():
    with demo_camera(PixelType="32bitRGB") as microscope:
        tracker = FocusTracker(microscope)
        for x_um in (0, 300, 600, 900):
            frame = tracker.capture(x_um, 50)
            assert (frame.x_um, frame.y_um) == pytest.approx((x_um, 50), abs=0.1)
            assert abs(frame.z_um) <= 50


def test_python_and_cpp_devices_share_one_cfg(tmp_path):
    cfg = Stand(shape=(96, 128)).write_cfg(tmp_path)
    text = cfg.read_text().replace("#py pyDevice,Drive,benchmarks.second_stand,StandFocus", "")
    cfg.write_text("Device,Hub,DemoCamera,DHub\nDevice,Z,DemoCamera,DStage\nParent,Z,Hub\n" + text)
    with open_microscope(load_instrument(str(cfg))) as microscope:
        assert microscope.move_to(*START_UM[:2], 12)[2] == pytest.approx(12)
        assert microscope.snap().pixels.shape == (96, 128, 3)


@pytest.mark.parametrize(("depth", "colour"), [(10, 1), (12, 0), (14, 1), (16, 0)])
def test_a_deep_or_grey_python_camera_is_focused(depth, colour):
    with small(BitDepth=depth, Colour=colour) as microscope:
        frame = FocusTracker(microscope).capture(X, Y)
        assert (microscope.white_level, microscope.colour) == (2**depth - 1, bool(colour))
        assert frame.focus == "sharp"
        assert abs(defocus_um(microscope, frame)) < 0.65


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("#py pyDevice,Table,benchmarks.second_stand,StandStage", "", "has no XY stage"),
        ("benchmarks.second_stand,StandCamera", "no_such_module,Camera", "no_such_module"),
        ("PixelSize_um,40x,0.36", "", "pixel size is unknown"),
        ("Property,Core,Initialize,1", "Nonsense,1", "Cannot load"),
    ],
)
def test_a_bad_cfg_gets_one_message_that_names_the_cause(tmp_path, old, new, cause):
    cfg = Stand().write_cfg(tmp_path)
    cfg.write_text(cfg.read_text().replace(old, new))
    with pytest.raises(UserError, match=cause):
        open_microscope(load_instrument(str(cfg)))


def test_a_cfg_saved_on_windows_loads(tmp_path):
    cfg = Stand().write_cfg(tmp_path)
    cfg.write_bytes(b"\xef\xbb\xbf# 40\xd7 lens\r\n" + cfg.read_bytes().replace(b"\n", b"\r\n"))
    moved = shutil.move(cfg, tmp_path / "my stand.CFG")
    with open_microscope(load_instrument(str(moved))) as microscope:
        assert microscope.pixel_um == pytest.approx(0.36)


def test_the_focus_lands_alike_from_above_and_below():
    with small(DriftUmPerMin=0) as microscope:
        landed_um = []
        for start_um in (-5, 5, 0.2, -0.1):
            microscope.move_to(z_um=start_um)
            microscope.move_to(z_um=0)
            landed_um.append(truth.of(microscope.core).position_um()[2])
    assert np.ptp(landed_um) < 0.01


def test_a_drive_that_reports_its_backlash_is_sent_that_much_farther(tmp_path):
    with open_microscope(load_instrument(str(Stand().write_cfg(tmp_path)))) as microscope:
        misses_um = [microscope.move_to(z_um=z)[2] - z for z in (1240, 1230, 1235, 1232, 1237)]
    assert misses_um[0] == pytest.approx(-0.4)
    assert misses_um[-2:] == pytest.approx([0, 0])


@pytest.mark.parametrize("orientation", [0, 1, 6])
def test_the_cameras_orientation_is_measured(orientation):
    with small(Orientation=orientation) as microscope:
        model, frame = StageModel(microscope), FocusTracker(microscope).capture(X, Y)
        measured = examine_stage(microscope, model, frame, None).estimate.pixel_to_um
        np.testing.assert_allclose(measured, truth.of(microscope.core).pixel_to_um, atol=0.02)


@given(st.floats(0, 3000), st.floats(0, 3000), st.floats(0, 1), st.floats(0, 1))
def test_a_meander_covers_its_region_in_single_steps(width_um, height_um, across, down):
    region = Region.between(-100, 50, -100 + width_um, 50 + height_um)
    places = np.array(meander(region, (240, 180), (24, 18)))
    point = -100 + across * width_um, 50 + down * height_um
    assert (np.abs(places - point) <= (120.001, 90.001)).all(axis=1).any()
    assert all(region.contains(*place) for place in places)
    assert all(round(step) in (162, 216) for step in np.hypot(*np.diff(places, axis=0).T))


def test_the_process_ends_cleanly_while_a_snap_hangs():
    script = """if True:
        from smearscan.drivers.faults import HardwareFault
        from tests.drivers.rig import small
        with small(Faults="snap-hangs@1", instrument={"timeout_s": 0.05}) as microscope:
            try:
                microscope.snap()
            except HardwareFault as fault:
                print(fault)
    """
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=root)
    assert (done.returncode, done.stderr) == (0, "")
    assert "did not answer" in done.stdout
