"""Orders, barcodes and a tray after a failed daily check, as a technician meets them."""

import pypdfium2
from PyQt6.QtWidgets import QFileDialog

from benchmarks.tray_bench import NAME, place_order, write_instrument
from benchmarks.window_user import SMALL_SCREEN, until
from smearscan.app import api
from smearscan.app.case.reader import Case
from smearscan.app.laboratory.tray.tray import Tray
from smearscan.app.window.scan.chart_dialog import ChartDialog
from smearscan.app.window.scan.tray_dialog import TrayDialog
from smearscan.app.window.screen import MIN_WINDOW
from smearscan.configs.geometry import Region
from tests.instruments.test_quality_gate import FAULT, record_check
from tests.window.inspection import assert_fits
from tests.window.test_bench import answering, read_barcode

ORDERS = "slide,patient id,name,test\nA-101,P-101,Ann,dna\nA-102,P-102,Bo,dna\nA-103,P-103,,dna\n"


def test_an_orders_tissue_holds_for_its_slide_alone(open_user):
    write_instrument(150, 100)
    place_order("A-1", "dna", profile="cervical")
    user = open_user()
    form = user.window.scan.form
    user.click(form.protocol.buttons["dna"])
    for own in ("", "oral"):
        user.click(form.profile.buttons[own])
        for barcode, tissue in (("A-1", "cervical"), ("X-9", own)):
            user.click(form.ids["slide_id"])
            read_barcode(user, barcode)
            assert (form.ids["slide_id"].text(), form.profile.value) == (barcode, tissue)


def test_no_slide_gets_another_patient_and_a_tray_asks_for_a_reason(
    open_user, short_search, tmp_path
):
    write_instrument(150, 100)
    (orders := tmp_path / "orders.csv").write_text(ORDERS)
    api.load_orders(orders)
    user = open_user()
    page, form = user.window.scan, user.window.scan.form

    def read(barcode):
        read_barcode(user, barcode)
        ids = (form.ids[name].text() for name in ("slide_id", "patient_id"))
        return *ids, form.requisition.texts()["patient_name"]

    assert read("A-101") == read("P-101") == ("A-101", "P-101", "Ann")
    user.click(form.profile.buttons["oral"])
    form.region.set_drawn(Region.between(19_800, 9_850, 19_900, 9_930))
    user.press("Ctrl+Return")
    until(lambda: not page.run.active)
    assert Case.open(page.run.case).info.identifiers.patient_id == "P-101"
    user.resize(*(least := (MIN_WINDOW.width(), MIN_WINDOW.height())))
    page.banner.fault("A fault")
    assert page.quality.strip.isVisible() and page.alert.isVisible()
    assert_fits(user.window, least, page.controls.buttons["Next slide"])
    user.resize(*SMALL_SCREEN)
    assert read("A-102") == ("A-102", "P-102", "Bo")
    assert read("X-900") == ("X-900", "", "")
    assert read("P-900") == ("X-900", "P-900", "")
    user.click(form.ids["slide_id"])
    assert read("X-901") == ("X-901", "", "")

    record_check(1, [FAULT], NAME)

    def give_reason(dialog):
        user.answer("Urgent")

    user.click(page.tray.button)
    tray = user.dialog(TrayDialog)
    user.click(tray.table.viewport(), tray.table.visualItemRect(tray.table.item(1, 0)).center())
    read_barcode(user, "A-103")
    until(tray.said.text)
    answering(lambda _: user.press("Esc"))
    user.click(tray.buttons["Start"])
    assert not page.run.active and page.tray.state.text() == "Tray: 1 waiting"
    user.click(page.tray.button)
    start = user.dialog(TrayDialog).buttons["Start"]
    answering(give_reason)
    user.click(start)
    until(lambda: not page.run.active)
    tray = user.dialog(TrayDialog)
    (slide,) = Tray(NAME).slides()
    info = Case.open(slide.request.out).info
    assert (info.identifiers.patient_id, info.quality[0].reason) == ("P-103", "Urgent")
    user.click(tray.buttons["Close"])

    user.click(page.quality.chart)
    chart = user.dialog(ChartDialog)
    user.press("Ctrl+P")
    user.dialog(QFileDialog)
    user.press("Ctrl+A")
    user.answer(str(tmp_path / "chart"))
    until(lambda: "is saved" in chart.note.text(), 40)
    assert len(pypdfium2.PdfDocument(tmp_path / "chart.pdf")) == 1
