"""The laboratory system, voiding, exports and validation in the window."""

import pytest
from PyQt6.QtWidgets import QFileDialog

from benchmarks.window_user import until
from smearscan.app import api
from smearscan.app.exports import FORMATS
from smearscan.app.laboratory.lis import exchange
from smearscan.app.laboratory.lis.management import set_up
from smearscan.app.window.lis.dialog import LisDialog
from smearscan.app.window.review.export_dialog import ExportDialog
from smearscan.app.window.review.void_dialog import VoidDialog
from smearscan.app.window.scan.form import SlideForm
from smearscan.app.window.scan.order_note import OrderNote
from smearscan.app.window.validation_dialog import ValidationDialog
from smearscan.configs.settings import cases_folder
from tests.lis.conftest import system  # noqa: F401
from tests.lis.mock import ack
from tests.store.cases import make_case, sign

ORDERS = """slide,patient id,name,wbc,test,priority
S1,P1,"<b>Ng</b>, Ann",,oral,urgent
S12,P2,,7.2,blood,
SLIDE-71,PATIENT-42,,3.5,blood,
"""


@pytest.fixture
def orders(tmp_path):
    set_up(cases_folder(), tests={"ORAL": "dna/oral"})
    (tmp_path / "orders.csv").write_text(ORDERS)
    return tmp_path / "orders.csv"


def test_a_barcode_fills_in_the_form_and_leaves_nothing_for_the_next(qtbot, orders):
    api.load_orders(orders)
    qtbot.addWidget(form := SlideForm())
    note, slide = OrderNote(form), form.ids["slide_id"]
    settled = []
    note.settled.connect(lambda: settled.append(slide.text()))

    def read(barcode):
        slide.selectAll()
        qtbot.keyClicks(slide, barcode + "\r")
        name, wbc = map(form.requisition.texts().get, ("patient_name", "wbc"))
        return form.ids["patient_id"].text(), name, wbc, form.protocol.value

    assert read("S1") == ("P1", "<b>Ng</b>, Ann", "", "dna")
    assert form.profile.value == "oral" and "URGENT" in note.text()
    qtbot.keyClicks(form.ids["patient_id"], "S1")
    assert form.ids["patient_id"].text() == "P1"
    assert read("s12") == ("P2", "", "7.2", "blood")
    assert read("S3") == ("", "", "", "blood") and "no open order" in note.text()
    form.ids["patient_id"].setText("P3")
    assert read("S1") == ("P3", "", "", "blood") and "another patient, P1" in note.text()
    assert settled == ["S1", "s12", "S3"]


def test_a_result_is_rejected_repeated_and_withdrawn(open_user, orders, system, monkeypatch):  # noqa: F811
    monkeypatch.setattr(exchange, "POLL_S", 0.1)
    case = make_case(cases_folder() / "case", fields=1, simulated=False)
    user = open_user(review=cases_folder())
    link = user.window.lis
    user.window.account.lis_wanted.emit()
    dialog = user.dialog(LisDialog)
    until(dialog.form.isEnabled)
    dialog.form.lines["send_to"].setText("nowhere")
    dialog.save.click()
    until(lambda: "HOST:PORT" in dialog.problem.text())
    dialog.form.lines["send_to"].setText(system.address)
    dialog.save.click()
    dialog.load(str(orders))
    dialog.reject()
    assert not dialog.closed  # Else a refusal of the list would go unseen.
    until(lambda: len(dialog.orders.rows) == 3)
    dialog.orders.selectRow(0)
    dialog.cancel.click()
    until(lambda: len(dialog.orders.rows) == 2)
    assert api.open_order("S1") is None and link.isHidden()
    api.load_orders(orders)  # As if they had come over the link meanwhile.
    user.click(dialog.page.buttons["Orders"])
    until(lambda: len(dialog.orders.rows) == 3)

    system.replies.append(lambda each: [ack(each, "AE", "Unknown patient")])
    sign(case)
    until(link.isVisible)
    until(lambda: dialog.results.rows and "rejected" in dialog.results.rows[0][2])
    assert "SLIDE-71" in link.message.text() and "Unknown patient" in link.message.text()
    assert f"Results go to {system.address}" in dialog.state.text()
    dialog.again.click()
    until(lambda: link.isHidden() and len(system.messages) == 2)
    dialog.reject()

    user.window.open_case(case)
    page = user.review()
    until(lambda: "WBC 3.5" in page.banner.sentence.text())
    page.signing.void.trigger()
    voiding = user.dialog(VoidDialog)
    voiding.reason.setText("Wrong slide")
    voiding.confirm.click()
    until(lambda: user.window.review is None and len(system.messages) == 3)
    assert [status for _, status in system.told()] == ["F", "F", "X"]
    user.window.open_case(case)
    until(lambda: "Wrong slide" in user.window.worklist.banner.sentence.text())


def test_every_export_and_validation_are_offered(open_user, tmp_path):
    with api.open_review(case := make_case(cases_folder() / "case", fields=1), "A") as review:
        review.mark_shown(review.objects.index)
    user = open_user(review=sign(case))
    page = user.review()
    page.signing.export.trigger()
    dialog = user.dialog(ExportDialog)
    offered = [dialog.format.itemData(n) for n in range(dialog.format.count())]
    assert offered[: len(FORMATS)] == [(name, None) for name in FORMATS]
    dialog.format.setCurrentIndex(offered.index(("hl7", None)))
    dialog.anonymize.setChecked(True)
    dialog.confirm.click()
    saving = user.dialog(QFileDialog)
    assert "SLIDE" not in saving.selectedFiles()[0]
    saving.fileSelected.emit(str(out := tmp_path / "x.hl7"))
    saving.reject()
    until(lambda: "is saved" in page.banner.sentence.text())
    assert out.read_text().startswith("MSH") and "PATIENT-42" not in out.read_text()

    user.window.tabs["Training"].click()
    user.window.learning.validate.click()
    validation = user.dialog(ValidationDialog)
    assert validation.cases.text() == str(case.parent)
    validation.validate(str(tmp_path / "report.json"))
    until(validation.start.isEnabled)
    assert (tmp_path / "report.json").exists(), validation.problem.text()
