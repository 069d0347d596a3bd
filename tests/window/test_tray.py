"""A holder, a barcode that starts the scan, and the overview, in the window."""

from benchmarks.tray_bench import place_order, write_instrument
from benchmarks.window_user import SMALL_SCREEN, until
from smearscan.app.case.reader import Case
from smearscan.app.laboratory.settings import change_settings
from smearscan.app.window.scan.form import SlideForm
from smearscan.app.window.scan.tray_dialog import TrayDialog
from smearscan.app.window.screen import MIN_WINDOW
from smearscan.configs.geometry import Region
from smearscan.configs.settings import cases_folder
from smearscan.simulators import truth
from tests.window.inspection import assert_fits


def test_a_tray_and_then_single_slides_by_their_barcodes(open_user, short_search, monkeypatch):
    monkeypatch.setattr("smearscan.app.window.scan.hands_free.TICK_MS", 30)
    monkeypatch.setattr("smearscan.app.acquire.slide_search.OUTLINE_UM", 15_000)
    write_instrument(150, 100)
    place_order("A-1", "dna", profile="cervical")
    place_order("A-2", "dna", urgent=True)
    user = open_user()
    page, form = user.window.scan, user.window.scan.form
    user.click(form.protocol.buttons["dna"])
    user.click(form.profile.buttons["oral"])
    assert SlideForm().profile.value == "oral"
    user.click(page.tray.button)
    dialog = user.dialog(TrayDialog)
    slots = dialog.table.geometry()
    for barcode in ("A-1", "A-2"):
        user.type(barcode)
        user.press("Return")
    until(lambda: dialog.said.text() == "Put A-2 in slot 2.")
    assert_fits(dialog, SMALL_SCREEN, dialog.buttons["Start"])
    assert dialog.table.geometry() == slots
    left_over, offered, slots_named = [], [], []
    page.run.slide_begun.connect(lambda _: slots_named.append(page.tray.state.text()))
    page.run.slide_begun.connect(
        lambda _: offered.append([x.text() for x in form.profile.buttons.values() if x.isVisible()])
    )
    page.run.slide_begun.connect(lambda _: left_over.append(page.monitor.canvas.image))
    user.click(dialog.buttons["Start"])
    until(lambda: not page.run.active)
    dialog = user.dialog(TrayDialog)
    assert [dialog.table.item(line, 3).text() for line in (0, 1)] == ["done", "done, urgent"]
    known = truth.of(page.station.microscope.core)
    assert known.targets[-1] == (0, 0, -500) and page.station.unloaded
    assert left_over and not any(left_over) and form.requisition.isHidden()
    assert offered == [["Oral"], ["Cervical"]] and form.profile.value == "oral"
    assert slots_named == ["Tray: at slot 2", "Tray: "] and not page.monitor.place.text()
    user.click(dialog.buttons["Close"])
    user.resize(*(smallest := (MIN_WINDOW.width(), MIN_WINDOW.height())))
    assert_fits(user.window, smallest, page.controls.buttons["Start"])
    user.resize(*SMALL_SCREEN)

    def read(barcode):
        form.ids["slide_id"].setFocus()
        form.ids["slide_id"].clear()
        user.type(barcode)
        user.press("Return")

    change_settings(cases_folder(), barcode_starts_scan=True, unload_after_scan=True)
    read("A-3")
    assert "Hands off" in page.banner.sentence.text() and known.targets[-1] == (0, 0, -500)
    until(lambda: page.banner.shows_fault)
    assert "an earlier slide (A-1)" in page.banner.sentence.text()

    page.station.microscope.core.setProperty("Simulator", "Holder", "diploid:9")
    page.banner.hide()
    user.click(form.region.look)
    until(lambda: "The map shows" in page.banner.sentence.text())
    assert page.monitor.map.overview is not None and form.region.finds
    form.region.set_drawn(Region.between(21_000, 10_000, 21_100, 10_100))
    read("A-3")
    until(lambda: page.run.phase == "finished" and not page.station.commands)
    assert Case.open(page.run.case).info.identifiers.slide_id == "A-3" and page.station.unloaded
    user.click(page.controls.buttons["Next slide"])
    assert form.region.choice.currentText() == "Usual region" and not known.collisions
    assert page.monitor.map.overview is None and form.profile.value == "oral"
