"""A new stand is set up from the scan page: its file, the doctor and its limits."""

import pytest
from PyQt6.QtCore import QTimer
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QFileDialog, QMessageBox

from benchmarks.window_user import LEFT, until
from smearscan.app.case.reader import Case
from smearscan.app.window.scan.set_up.doctor import DoctorDialog
from smearscan.app.window.scan.set_up.limits import LimitsDialog
from smearscan.app.window.scan.set_up.new_stand import NewStandDialog
from smearscan.configs.errors import UserError
from smearscan.configs.instrument import load_instrument
from smearscan.configs.settings import SHIPPED
from smearscan.drivers.doctor.diagnosis import Diagnosis
from smearscan.drivers.microscope import open_microscope
from tests.window.inspection import assert_fits, scale_fonts
from tests.window.test_fitting import LONG, SCREENS
from tests.window.test_scanning import idle

QUICK = {"Clock": "virtual", "Width": 640, "Height": 480, "Density": 4, "BarePatches": 0}
KEYS = {NewStandDialog: "a", DoctorDialog: "d", LimitsDialog: "l"}


def set_up(user, kind):
    bar = user.window.scan.instruments
    idle(user.window.scan)
    user.click(bar.set_up)
    QTest.keyClicks(bar.menu, KEYS[kind])
    return user.dialog(kind)


def examine(user):
    dialog = set_up(user, DoctorDialog)
    assert "will move" in dialog.state.message.text() and not dialog.running
    user.click(dialog.start)
    return dialog


def enter(user, dialog, name, *values):
    for box, value in zip(dialog.form.boxes[name], values, strict=True):
        box.setFocus()
        user.press("Ctrl+A")
        user.type(str(value))


def answering(user, button, answer="Go back"):
    """Press the button, give `answer` if there is a question, and return the question."""
    asked, timer = [], QTimer()

    def reply():
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            asked.append(box.text())
            chosen = next(b for b in box.buttons() if b.text() == answer)
            QTest.mouseClick(chosen, LEFT)

    timer.timeout.connect(reply)
    timer.start(20)
    idle(user.window.scan)
    user.click(button)
    idle(user.window.scan)
    timer.stop()
    return "".join(asked)


def test_from_a_bare_cfg_to_a_first_scan(open_user, stand, tmp_path, monkeypatch):
    cfg = tmp_path / "MMConfig.cfg"
    quick = "".join(f"#py Property,Simulator,{key},{value}\n" for key, value in QUICK.items())
    twin = (SHIPPED / "instruments" / "motic-ba400-sim.cfg").read_text(encoding="utf-8")
    cfg.write_text(twin + quick, encoding="utf-8")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(cfg), ""))
    user = open_user()
    page = user.window.scan
    user.click(page.form.protocol.buttons["dna"])
    user.click(set_up(user, NewStandDialog).browse)
    user.type("Bench 2")
    user.press("Return")
    assert idle(page).instrument.name == page.instruments.choice.currentText() == "Bench 2"

    doctor = examine(user)
    until(lambda: not doctor.running)
    assert doctor.state.message.text().startswith("Nothing failed"), doctor.report.toPlainText()
    user.click(doctor.copy)
    assert "warning Limits:" in QApplication.clipboard().text()
    user.press("Esc")

    dialog, microscope = set_up(user, LimitsDialog), idle(page)
    x_um, y_um, _ = microscope.position()
    user.click(dialog.form.here["default_region_0"])
    user.click(dialog.live)
    for key in ("Right", "Down") * 4:
        user.press(key)
        idle(page)
    user.click(dialog.form.here["default_region_1"])
    enter(user, dialog, "travel_0", 0, 0)
    enter(user, dialog, "travel_1", 40000, 20000)
    enter(user, dialog, "z_min_um", 300)
    enter(user, dialog, "z_max_um", 100)
    dialog.form.direction.setFocus()
    user.press("Down")
    assert not answering(user, dialog.save) and "must be below" in dialog.banner.sentence.text()
    enter(user, dialog, "z_min_um", -300)
    position = microscope.position()
    assert "to -300 µm" in answering(user, dialog.save, "Go back")
    assert load_instrument("bench 2").z_min_um is None and microscope.limits.z_min_um > -300
    answering(user, dialog.save, "Save these limits")
    assert idle(page) is microscope and microscope.position() == position
    assert (microscope.limits.z_min_um, microscope.limits.z_max_um) == (-300, 100)
    region = load_instrument("bench 2").default_region
    corners = region.x0_um, region.y0_um, region.x1_um, region.y1_um
    assert corners == pytest.approx((x_um, y_um, *position[:2]), abs=0.1)
    user.click(dialog.leave)

    page.form.ids["slide_id"].setFocus()
    user.type("first")
    user.click(page.controls.buttons["Start"])
    until(lambda: not page.run.active)
    case = Case.open(page.run.case)
    assert case.finished and case.info.instrument == "Bench 2" and case.fields()


def test_a_stand_that_does_not_open_is_examined_and_put_right(open_user, stand):
    stand.write_text(stand.read_text().replace("z_max_um = 150", "z_max_um = -400"))
    user = open_user()
    page = user.window.scan
    until(lambda: page.banner.shows_fault)
    doctor = examine(user)
    until(lambda: not doctor.running)
    assert doctor.state.property("role") == "fault"
    assert doctor.state.message.text().startswith("FAILED: Devices")
    user.press("Esc")
    dialog = set_up(user, LimitsDialog)
    enter(user, dialog, "z_max_um", 150)
    assert "from -400 µm to 150 µm" in answering(user, dialog.save, "Save these limits")
    assert idle(page).limits.z_max_um == 150 and not page.banner.shows_fault


@pytest.mark.parametrize("closing", [False, True])
def test_a_stopped_doctor_gives_the_microscope_back(open_user, stand, closing):
    user = open_user()
    page = user.window.scan
    doctor = examine(user)
    found = doctor.found
    until(lambda: any(each.title == "Devices" for each in found), every_ms=1)
    user.press("Esc") if closing else user.click(doctor.stop)
    z_um = idle(page).position()[2]
    assert "Calibration" not in [each.title for each in found]
    assert closing or "Not every check" in doctor.state.message.text()
    assert page.station.microscope.move_to(z_um=z_um - 5)[2] == pytest.approx(z_um - 5, abs=1)


def test_the_copy_of_a_shipped_instrument_is_locked_at_once(open_user, home):
    user = open_user()
    dialog = set_up(user, LimitsDialog)
    enter(user, dialog, "z_max_um", 120)
    assert not answering(user, dialog.save)
    copy = load_instrument("demo", user.window.scan.form.protocol.value)
    assert copy.file.parent == home / "instruments" and idle(user.window.scan).instrument == copy
    with pytest.raises(UserError, match="in use"):
        open_microscope(copy)


def test_closing_asks_before_it_drops_what_was_typed(open_user, stand):
    user, before = open_user(), stand.read_bytes()
    dialog = set_up(user, LimitsDialog)
    enter(user, dialog, "z_max_um", 120)
    assert "not saved" in answering(user, dialog.leave, "Go back") and not dialog.closed
    answering(user, dialog.leave, "Discard")
    assert not QApplication.activeModalWidget() and stand.read_bytes() == before


@SCREENS
def test_the_dialogs_fit(open_user, stand, size, fonts):
    user = open_user(size=size)
    scale_fonts(user.window, fonts)
    assert_fits(user.window, size, user.window.scan.instruments.set_up)
    dialog = set_up(user, NewStandDialog)
    dialog.show_error(UserError(LONG))
    assert_fits(dialog, size, dialog.browse, dialog.confirm)
    user.press("Esc")
    dialog = set_up(user, DoctorDialog)
    dialog._arrived(Diagnosis("failed", "<b>Frame", LONG, LONG))
    dialog._arrived(Diagnosis("warning", "Light", "dim.", "Run `smearscan calibrate`."))
    assert "<b>Frame" in dialog.report.toPlainText()
    assert dialog.report.toPlainText().count("Calibrate… on the scan page") == 1
    assert_fits(dialog, size, dialog.start, dialog.stop, dialog.copy)
    user.press("Esc")
    dialog = set_up(user, LimitsDialog)
    dialog.banner.fault(LONG)
    assert_fits(dialog, size, dialog.save, dialog.form.here["travel_0"])
