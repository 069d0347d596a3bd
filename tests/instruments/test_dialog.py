import threading

import pytest
from PyQt6.QtWidgets import QWidget

from smearscan.app.window.scan.calibration import CalibrationDialog
from smearscan.app.window.scan.station import Setup, Station
from smearscan.configs.calibration import load_calibration
from smearscan.configs.instrument import load_instrument
from tests.instruments.stand import COARSE, properties

PATIENCE_MS = 60_000


@pytest.fixture
def station(qtbot):
    instrument = load_instrument("motic-ba400-sim")
    opened = Station()
    opened.use(
        Setup(instrument.model_copy(update={"pixel_um": COARSE["PixelUm"]}), 1, properties())
    )
    opened.live = True
    qtbot.waitUntil(lambda: not opened.commands, timeout=PATIENCE_MS)
    yield opened
    opened.close()


@pytest.fixture
def dialog(qtbot, station):
    qtbot.addWidget(window := QWidget())
    shown = CalibrationDialog(station, window)
    shown.show()
    yield shown
    if not shown.closed:
        shown.reject()


def measure(qtbot, dialog, row):
    dialog.steps.setCurrentRow(row)
    dialog.measure.click()
    assert (
        dialog.measuring
        and not dialog.measure.isEnabled()
        and not dialog.stage_controls.isEnabled()
    )
    qtbot.waitUntil(lambda: not dialog.measuring, timeout=PATIENCE_MS)


def test_a_step_is_measured_off_the_windows_thread_and_the_next_is_offered(
    qtbot, dialog, station, monkeypatch
):
    microscope = station.microscope
    threads, snap = set(), microscope.snap
    monkeypatch.setattr(
        microscope, "snap", lambda **how: threads.add(threading.current_thread()) or snap(**how)
    )
    qtbot.waitUntil(lambda: dialog.live.image is not None, timeout=PATIENCE_MS)
    measure(qtbot, dialog, 0)
    assert dialog.steps.item(0).text().startswith("✓") and dialog.steps.currentRow() == 1
    assert load_calibration(microscope.instrument).exposure_ms
    assert threads and threading.main_thread() not in threads


def test_a_failed_step_gives_its_remedy_and_stays_chosen(qtbot, dialog):
    measure(qtbot, dialog, 4)
    assert "needs the flat" in dialog.banner.sentence.text() and dialog.steps.currentRow() == 4


def test_a_dialog_opened_later_shows_what_is_stored_and_when(qtbot, dialog, station):
    measure(qtbot, dialog, 3)
    later = CalibrationDialog(station, dialog)
    date = station.microscope.calibration.measured["dark"].astimezone()
    assert later.steps.item(3).text() == f"✓ Dark field\n4.1 counts\n{date:%Y-%m-%d %H:%M}"
    assert later.steps.item(0).text().endswith("Not measured")
    assert "340×256" in later.light_path.text()


def test_a_stopped_step_saves_nothing_and_another_can_follow(qtbot, dialog, station):
    instrument = station.microscope.instrument
    dialog.steps.setCurrentRow(5)
    dialog.measure.click()
    dialog.stop.click()
    qtbot.waitUntil(lambda: not dialog.measuring, timeout=PATIENCE_MS)
    assert "Stopped" in dialog.banner.sentence.text() and load_calibration(instrument) is None
    measure(qtbot, dialog, 1)
    assert load_calibration(instrument).nonlinearity is not None


def test_closing_in_mid_step_hands_back_a_working_microscope(qtbot, dialog, station):
    dialog.steps.setCurrentRow(5)
    dialog.measure.click()
    dialog.close()
    frames = []
    station.do(lambda microscope: microscope.snap(), frames.append)
    qtbot.waitUntil(lambda: bool(frames), timeout=PATIENCE_MS)
    assert frames[0].pixels.shape == (256, 340, 3)
    assert load_calibration(station.microscope.instrument) is None
