import threading

import pytest

from smearscan.app.window.calibration import CalibrationDialog
from smearscan.configs.calibration import load_calibration
from tests.instruments.stand import stand


@pytest.fixture
def microscope():
    with stand() as opened:
        yield opened


@pytest.fixture
def dialog(qtbot, microscope):
    shown = CalibrationDialog(microscope, None)
    qtbot.addWidget(shown)
    shown.show()
    yield shown
    shown.reject()


def measure(qtbot, dialog, row):
    dialog.steps.setCurrentRow(row)
    dialog.measure_button.click()
    assert dialog.measuring and not dialog.measure_button.isEnabled()
    qtbot.waitUntil(lambda: not dialog.measuring, timeout=60_000)


def test_a_step_is_measured_off_the_windows_thread_and_the_next_is_offered(
    qtbot, dialog, microscope, monkeypatch
):
    threads, snap = set(), microscope.snap
    monkeypatch.setattr(
        microscope, "snap", lambda **how: threads.add(threading.current_thread()) or snap(**how)
    )
    qtbot.waitUntil(lambda: not dialog.live.pixmap().isNull(), timeout=60_000)
    measure(qtbot, dialog, 0)
    assert dialog.steps.item(0).text().startswith("✓") and dialog.steps.currentRow() == 1
    assert load_calibration(microscope.instrument).exposure_ms
    assert threads and threading.main_thread() not in threads


def test_a_failed_step_gives_its_remedy_and_stays_chosen(qtbot, dialog):
    measure(qtbot, dialog, 3)
    assert "Cover the lamp" in dialog.message.text() and dialog.steps.currentRow() == 3


def test_a_stopped_step_saves_nothing_and_another_can_follow(qtbot, dialog, microscope):
    dialog.steps.setCurrentRow(5)
    dialog.measure_button.click()
    dialog.stop_button.click()
    qtbot.waitUntil(lambda: not dialog.measuring, timeout=60_000)
    assert "Stopped" in dialog.message.text() and load_calibration(microscope.instrument) is None
    measure(qtbot, dialog, 1)
    assert load_calibration(microscope.instrument).nonlinearity is not None


def test_closing_in_mid_step_hands_back_a_working_microscope(dialog, microscope):
    dialog.steps.setCurrentRow(5)
    dialog.measure_button.click()
    dialog.close()
    assert microscope.snap().pixels.shape == (256, 340, 3)
    assert load_calibration(microscope.instrument) is None
