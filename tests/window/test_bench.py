"""A technician's day in the window: the daily check, barcodes, identity and housekeeping."""

from datetime import timedelta

from PyQt6.QtCore import QTimer
from PyQt6.QtGui import QColor
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QFileDialog, QProgressDialog

from benchmarks.small_scans import request, stopping_after
from benchmarks.window_user import SMALL_SCREEN, until
from smearscan.app.acquire.scan import scan
from smearscan.app.case.reader import Case
from smearscan.app.laboratory import housekeeping
from smearscan.app.laboratory.settings import change_settings
from smearscan.app.window import theme
from smearscan.app.window.scan.chart_dialog import ChartDialog
from smearscan.configs.settings import cases_folder
from tests.instruments.test_quality_gate import FAULT, record_check
from tests.store.cases import IDENTIFIERS, make_case, sign
from tests.window.inspection import assert_fits


def read_barcode(user, text):
    for character in text:
        QTest.keyClicks(user.focused(), character)
    user.press("Return")


def answering(*answers):
    """Each answer gets the next modal dialog. Gives the list of those that are still to come."""
    left = list(answers)

    def look(tries):
        dialog = QApplication.activeModalWidget()
        if dialog and not isinstance(dialog, QProgressDialog):  # That one ends by itself.
            left.pop(0)(dialog)
        if left and tries:
            QTimer.singleShot(20, lambda: look(tries - 1))

    QTimer.singleShot(0, lambda: look(1000))
    return left


def agree(box):
    next(each for each in box.buttons() if each is not box.defaultButton()).click()


def test_questions_stand_before_a_scan_and_no_barcode_is_lost(open_user, stand):
    make_case(cases_folder() / "earlier", fields=1)
    record_check(1, [FAULT], "stand")
    user = open_user()
    page = user.window.scan
    ids = page.form.ids
    user.click(page.form.protocol.buttons["dna"])
    until(lambda: "Not calibrated" in page.quality.strip.message.text())
    assert FAULT in page.quality.strip.message.text() and "FAILED" in page.quality.state.text()
    assert_fits(user.window, SMALL_SCREEN, page.controls.buttons["Start"], page.quality.strip)
    user.click(page.quality.chart)
    chart = user.dialog(ChartDialog)
    until(lambda: chart.picture.image)
    user.press("Esc")

    read_barcode(user, "SLIDE-71")
    read_barcode(user, "SLIDE-71")
    assert (ids["slide_id"].text(), ids["patient_id"].text()) == ("SLIDE-71", "")
    read_barcode(user, "SLIDE-8")
    assert (ids["slide_id"].text(), ids["patient_id"].text()) == ("SLIDE-8", "")
    assert "It replaces slide SLIDE-71" in page.form.used.text()
    user.click(ids["patient_id"])
    read_barcode(user, "SLIDE-9")
    assert (ids["slide_id"].text(), ids["patient_id"].text()) == ("SLIDE-8", "SLIDE-9")
    user.click(ids["slide_id"])
    read_barcode(user, "SLIDE-71")
    read_barcode(user, "P-9")
    assert (ids["slide_id"].text(), ids["patient_id"].text()) == ("SLIDE-71", "P-9")

    def give_reason(dialog):
        user.press("Return")
        read_barcode(user, "SLIDE-71")
        refused.append(not dialog.closed)
        user.answer("Urgent")

    refused = []
    for answers in ([lambda _: user.press("Return")], [agree, lambda _: user.press("Esc")]):
        left = answering(*answers)
        user.press("Ctrl+Return")
        assert not left and page.run.phase == "ready"
    answering(agree, give_reason)
    user.press("Ctrl+Return")
    until(lambda: page.monitor.reasons.text())
    assert_fits(user.window, SMALL_SCREEN, page.controls.buttons["Stop"], page.monitor.reasons)
    read_barcode(user, "SLIDE-72")
    assert "during a scan" in page.banner.sentence.text() and refused == [True]
    user.click(page.controls.buttons["Stop"])
    until(lambda: not page.run.active)
    info = Case.open(page.run.case).info
    assert info.shares_slide_id and info.quality[0].reason == "Urgent"
    read_barcode(user, "SLIDE-71")
    assert page.run.phase != "ready"
    read_barcode(user, "SLIDE-72")
    assert page.run.phase == "ready"
    assert (ids["slide_id"].text(), ids["patient_id"].text()) == ("SLIDE-72", "")


def test_a_resumed_scan_shows_its_earlier_fields(open_user, tmp_path):
    path = scan(request(tmp_path / "case", fields=9), *stopping_after(2))
    first = Case.open(path).field(1)
    page = open_user(resume=path).window.scan
    until(lambda: not page.run.active)
    mosaic = page.monitor.mosaic.mosaic

    def colour():
        span = mosaic.span_um
        zoom = mosaic.image.width() / span.width()
        x, y = zoom * (first.x_um - span.left()), zoom * (first.y_um - span.top())
        return mosaic.image.pixelColor(round(x), round(y))

    until(lambda: not mosaic.image.isNull() and colour() != QColor(theme.FAINT), 30)
    assert colour().alpha() == 255


def test_the_worklist_archives_restores_and_lists_a_patient(open_user, tmp_path, monkeypatch):
    old = sign(make_case(cases_folder() / "old", fields=1))
    make_case(cases_folder() / "new", fields=1)
    other = IDENTIFIERS.model_copy(update={"patient_id": "PATIENT-421"})
    make_case(cases_folder() / "other", fields=1, identifiers=other)
    change_settings(cases_folder(), retention_days=30)
    monkeypatch.setattr(housekeeping, "timedelta", lambda days: timedelta(days - 31))
    user = open_user(worklist=True)
    page = user.window.worklist
    until(lambda: len(page.cases.entries) == 3)
    assert page.table.columnWidth(2) > 1.5 * page.table.columnWidth(1)  # The patient, the slide.
    user.press("Ctrl+A")
    assert len(page.table.selectionModel().selectedRows()) == 3
    user.click(page.status.buttons["Due"])
    assert [each.path.name for each in page.cases.entries] == ["old"]
    user.click(page.status.buttons["All"])
    user.type("signed")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "archive"))
    answering(agree)
    user.click(page.archive)
    until(lambda: page.current.archive)
    user.press("Ctrl+T")
    assert {each.path.name for each in page.cases.entries} == {"old", "new"}
    assert_fits(user.window, SMALL_SCREEN, page.open, page.archive)
    user.press("Ctrl+T", "Return")
    until(lambda: not page.current.archive)
    assert Case.open(old).status == "signed"
