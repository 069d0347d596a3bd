"""Scanning in the window, and the whole way from Start to a signed report."""

import numpy as np
import pypdfium2
import pytest
from PyQt6.QtCore import QEvent, QObject, QPointF, QTimer
from PyQt6.QtGui import QColor, QExposeEvent, QRegion
from PyQt6.QtWidgets import QApplication, QFileDialog, QMessageBox

from benchmarks.small_scans import properties, request, stopping_after
from benchmarks.window_user import SMALL_SCREEN, until, wait
from smearscan.app.acquire.scan import scan
from smearscan.app.case.reader import Case
from smearscan.app.case.worklist import list_cases
from smearscan.app.window import theme
from smearscan.app.window.graphics import to_array
from smearscan.app.window.scan.calibration import CalibrationDialog
from smearscan.configs.calibration import Calibration, save_calibration
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import load_instrument
from smearscan.configs.settings import SHIPPED, cases_folder
from smearscan.drivers.microscope import open_microscope
from smearscan.simulators import truth
from tests.store.cases import IDENTIFIERS, make_case
from tests.window.inspection import assert_fits


def idle(page):
    until(lambda: not page.station.commands)
    return page.station.microscope


def assert_the_canvas_leaves_no_remnants(user):
    """Beside it, Qt itself draws nothing where a dialog uncovers the window."""
    window, painted = user.window, []

    class Watch(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                painted.append(watched)
            return False

    wait(50)
    window.brand.installEventFilter(Watch(window.brand))
    QApplication.sendEvent(window.windowHandle(), QExposeEvent(QRegion(window.rect())))
    until(lambda: painted)


def holds_colour(rgb, colour):
    return bool((np.abs(rgb.astype(int) - QColor(colour).getRgb()[:3]).max(axis=2) < 8).any())


@pytest.mark.parametrize(("protocol", "profile"), [("blood", "200-cells"), ("dna", "oral")])
def test_from_start_to_a_signed_report(open_user, stand, tmp_path, protocol, profile):
    user = open_user()
    page = user.window.scan
    for words in ("S-17", "P <b>1", "A-9"):
        user.type(words)
        user.press("Return")
    user.click(page.form.protocol.buttons[protocol])
    user.click(page.form.profile.buttons[profile])
    assert page.controls.oil.isVisible() == (protocol == "blood")
    user.click(page.controls.buttons["Start"])
    assert user.clicks == 3
    until(lambda: not page.run.active)
    assert page.run.phase == "finished", page.banner.sentence.text()
    counts, monitor = Case.open(page.run.case).summary(), page.monitor
    assert counts["accepted"] >= 200 and not page.alert.isVisible()
    assert (monitor.accepted.total, monitor.rejected.total) == (
        counts["accepted"],
        counts["rejected"],
    )
    assert monitor.accepted.items and not monitor.mosaic.mosaic.filled_um.isEmpty()
    until(lambda: monitor.canvas.shown)
    assert holds_colour(monitor.canvas.shown.layer.data, theme.ACCEPTED_INK)
    assert_the_canvas_leaves_no_remnants(user)
    assert [plot.isVisible() for plot in monitor.charts.plots.values()] == [True]
    assert_fits(user.window, SMALL_SCREEN, page.controls.buttons["Next slide"])

    user.click(page.controls.buttons["Review"])
    user.keystrokes = 0
    user.view_all_unseen()
    assert_fits(user.window, SMALL_SCREEN, user.window.review.buttons["Return"])
    user.sign("Reviewer A", "Abnormal cells")
    user.press("Ctrl+P")
    user.dialog(QFileDialog).selectFile("")
    user.press("Ctrl+A")
    user.type(str(report := tmp_path / "report.pdf"))
    user.press("Return")
    until(lambda: "is saved" in user.window.review.banner.sentence.text())
    assert user.keystrokes <= 30
    printed = " ".join(
        each.get_textpage().get_text_range() for each in pypdfium2.PdfDocument(report)
    )
    assert all(words in printed for words in ("S-17", "P <b>1", "Reviewer A", "Abnormal cells"))
    assert "SIMULATED" in printed and "PRELIMINARY" not in printed


def test_setting_up_a_slide(open_user, stand):
    make_case(cases_folder() / "earlier")
    user = open_user()
    page = user.window.scan
    monitor, form, start = page.monitor, page.form, page.controls.buttons["Start"]
    user.click(start)
    assert "slide id" in page.banner.sentence.text() and page.run.phase == "ready"
    user.type(" slide-71")
    until(form.used.isVisible)
    assert "PATIENT-42" in form.used.text()

    until(lambda: monitor.meter.value)
    blurred = monitor.meter.value
    user.click(page.stage_controls.keys["Home"])
    until(lambda: monitor.meter.value > blurred + 0.1)
    x_um, y_um, z_um = idle(page).position()
    user.click(monitor)
    user.press("Right", "PgDown")
    assert idle(page).position() == pytest.approx((x_um + 122.4, y_um, z_um - 2), abs=1.5)
    user.click(monitor.map, monitor.map.to_screen().map(QPointF(10_000, 5_000)))
    assert idle(page).position()[:2] == pytest.approx((10_000, 5_000), abs=150)
    corners = QPointF(4_000, 4_000), QPointF(12_000, 8_000)
    user.drag(monitor.map, *map(monitor.map.to_screen().map, corners))
    assert form.request("stand").region.centre_um == pytest.approx((8_000, 6_000), abs=150)

    page.station.do(lambda microscope: microscope.set_exposure(40))
    until(lambda: "saturated" in monitor.warning.text())
    before = idle(page).position()
    user.click(page.instruments.load)
    assert idle(page).position() == pytest.approx((0, 0, -500), abs=3)
    assert "oil" in page.banner.sentence.text() and not page.stage_controls.isEnabled()
    user.click(page.banner.remedy)
    assert idle(page).position() == pytest.approx(before, abs=3)

    user.click(page.instruments.calibrate)
    dialog = user.dialog(CalibrationDialog)
    user.click(dialog.stage_controls.keys["Left"])
    assert idle(page).position()[0] == pytest.approx(before[0] - 122.4, abs=3)
    dialog.reject()


def test_closing_with_the_stage_lowered_offers_to_raise_it(open_user, stand):
    user = open_user()
    page = user.window.scan
    microscope = idle(page)
    before, known = microscope.position(), truth.of(microscope.core)
    user.click(page.instruments.load)
    idle(page)
    answer(user, "Load and close")
    assert not user.window.close()
    until(lambda: not user.window.isVisible())
    assert known.position_um() == pytest.approx(before, abs=3)


def test_the_slide_after_a_resumed_one_gets_the_present_calibration(open_user, tmp_path):
    asked = request(tmp_path / "case")
    instrument = load_instrument("demo", "dna")
    old = Calibration(shape=(384, 480), configured_pixel_um=0.18, glare=0.01)
    save_calibration(instrument, old)
    listen, control = stopping_after(1)
    assert not Case.open(scan(asked, listen, control)).finished
    save_calibration(instrument, old.model_copy(update={"glare": 0.02}))
    user = open_user(resume=asked.out)
    page = user.window.scan
    until(lambda: not page.run.active)
    assert page.run.phase == "finished", page.banner.sentence.text()
    microscope = page.station.microscope
    user.click(page.controls.buttons["Next slide"])
    page.station.do(lambda microscope: None)
    assert idle(page) is microscope and microscope.calibration.glare == 0.02


def answer(user, title):
    """Press a button of the question that is about to be asked."""

    def press():
        box = user.dialog(QMessageBox)
        user.click(next(each for each in box.buttons() if each.text() == title))

    QTimer.singleShot(0, press)


def paused_at_once(open_user, asked):
    """A scan that began with the window could end while that still opens."""
    user = open_user()
    (page := user.window.scan).start(asked)
    user.click(page.controls.buttons["Pause"])
    return user, page


def test_pausing_stopping_and_closing_lose_nothing(open_user, short_search):
    real, ids = {"Clock": "real"}, IDENTIFIERS
    asked = request(cases_folder() / "case", simulator=real, fields=9, identifiers=ids)
    user, page = paused_at_once(open_user, asked)
    buttons = page.controls.buttons
    wait(300)
    assert page.run.phase == "paused" and not page.monitor.accepted.total
    answer(user, "Keep scanning")
    assert not user.window.close()
    user.click(buttons["Resume"])
    until(lambda: page.station.microscope and page.station.microscope.frames > 3)
    user.click(buttons["Stop"])
    until(lambda: page.run.phase == "stopped")
    user.click(buttons["Resume"])
    user.click(buttons["Pause"])
    answer(user, "Stop and close")
    assert user.window.close()
    assert [entry.status for entry in list_cases(cases_folder())] == ["interrupted"]

    user = open_user(worklist=True)
    until(user.window.worklist.resume.isVisible)
    user.click(user.window.worklist.resume)
    page = user.window.scan
    until(lambda: page.run.phase == "finished")
    assert Case.open(asked.out).summary()["fields"] == 9

    user.click(page.controls.buttons["Review"])
    review = user.review()
    cell = review.session.state.table.loc[review.detail.object_id]
    user.press("Ctrl+G")
    assert idle(page).position()[:2] == pytest.approx((cell["x_um"], cell["y_um"]), abs=4)
    assert not any(box.text() for box in page.form.ids.values())
    until(lambda: page.monitor.meter.value)
    assert holds_colour(to_array(page.monitor.canvas.image), theme.ACCEPTED_INK)
    user.click(page.banner.remedy)
    page.station.do(lambda microscope: microscope.core.setProperty("Simulator", "Seed", "99"))
    user.press("Ctrl+G")
    idle(page)
    assert "not this case's" in page.banner.sentence.text()


def test_a_fault_is_a_sentence_and_the_scan_goes_on(open_user, tmp_path):
    user, page = paused_at_once(open_user, request(tmp_path / "case", fields=4))
    until(lambda: (tmp_path / "case").exists())
    page.station.microscope.core.setProperty("Simulator", "Faults", "snap-unplugged@1")
    user.click(page.controls.buttons["Resume"])
    until(lambda: page.run.phase == "stopped")
    assert "cable" in page.banner.sentence.text()
    user.click(page.banner.remedy)
    until(lambda: not page.run.active)
    assert page.run.phase == "finished" and not page.banner.isVisible()


def test_a_microscope_in_use_is_said_and_can_be_tried_again(open_user, stand):
    with open_microscope(load_instrument("stand", "blood")):
        user = open_user()
        page = user.window.scan
        until(page.banner.isVisible)
        assert "in use" in page.banner.sentence.text()
    user.click(page.banner.remedy)
    assert idle(page).instrument.name == "stand"


def test_a_slide_moved_by_hand(open_user, tmp_path):
    asked = request(tmp_path / "case", "blood", instrument="olympus-cx43-manual-sim", region=None)
    user = open_user(request=asked.model_copy(update={"fields": 2}))
    page = user.window.scan
    monitor = page.monitor
    until(monitor.advice.text)
    assert monitor.meter.isVisible() and not monitor.map.isVisible()
    until(lambda: not page.run.active)
    assert page.run.phase == "finished", page.banner.sentence.text()
    assert monitor.captured.image is not None and monitor.meter.value > 0.5


def test_the_daily_check(open_user, stand, monkeypatch):
    monkeypatch.setattr("smearscan.app.laboratory.daily.check.FIELDS_A_SIDE", 3)
    small = "".join(
        f'"{key}" = "{value}"\n' for key, value in properties(Width=240, Height=192).items()
    )
    stand.write_text(f"cfg = '{SHIPPED / 'instruments/demo-dna.cfg'}'\n[properties]\n{small}")
    user = open_user()
    page = user.window.scan
    user.click(page.form.protocol.buttons["dna"])
    idle(page)
    user.click(page.instruments.check)
    user.click(page.banner.remedy)
    until(lambda: not page.run.active)
    assert page.banner.sentence.text().startswith("The daily check ")
    assert page.run.phase == "ready" and not list_cases(cases_folder())
    assert_fits(user.window, SMALL_SCREEN, page.controls.buttons["Start"])


@pytest.mark.parametrize(("protocol", "slide"), [("blood", "aneuploid"), ("dna", "blank")])
def test_the_wrong_slide_is_said_before_it_is_unloaded(open_user, tmp_path, protocol, slide):
    small = {"Slide": slide, "Width": 320, "Height": 256}
    if protocol == "blood":  # The same field, in the pixels that its configuration states.
        small |= {"Width": 768, "Height": 614}
    region = Region.between(20_000, 10_000, 20_280, 10_220)
    user = open_user(
        request=request(tmp_path / "case", protocol, small, region=region, whole=False)
    )
    page = user.window.scan
    until(lambda: not page.run.active)
    assert "The scan was stopped" in page.run.ending
    assert page.run.phase == "finished", page.banner.sentence.text()
    (failed,) = (each for each in Case.open(page.run.case).precondition_checks() if each.fails)
    assert page.monitor.verdict.text() == "Result: inadequate" and not page.monitor.charts.plots
    assert failed.precondition == "specimen" and failed.detail in page.alert.message.text()
    assert_fits(user.window, SMALL_SCREEN, page.alert, page.controls.buttons["Next slide"])
    user.click(page.instruments.load)
    idle(page)
    assert page.alert.isVisible()
    user.click(page.controls.buttons["Next slide"])
    assert not page.alert.isVisible()


def test_a_count_that_ends_too_short_says_why(open_user, tmp_path):
    user = open_user(request=request(tmp_path / "case", fields=1, profile="cervical"))
    page = user.window.scan
    until(lambda: page.run.phase == "finished")
    result = Case.open(page.run.case).assess().result
    assert result.verdict == "inadequate" and not result.void
    assert page.alert.isVisible() and result.reasons[0] in page.alert.message.text()


def test_a_slide_id_typed_after_choosing_a_microscope_chooses_no_other(open_user, stand):
    user = open_user()
    page, choice = user.window.scan, user.window.scan.instruments.choice
    choice.setFocus()
    choice.activated.emit(chosen := choice.currentIndex())
    user.type("S-1")
    assert (choice.currentIndex(), page.form.ids["slide_id"].text()) == (chosen, "S-1")
