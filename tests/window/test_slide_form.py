"""Where a second barcode goes, once Enter has led on to the patient's id."""

import pytest

from smearscan.app import api
from smearscan.app.window.scan.form import SlideForm
from smearscan.app.window.scan.order_note import OrderNote


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("s27-9", "S27-10", ("S27-10", "")),
        ("270001", "270002", ("270002", "")),
        ("270001", "88001234", ("270001", "88001234")),
        ("S27-9", "P-10", ("S27-9", "P-10")),
        ("S27-9", "ORDERED", ("ORDERED", "P-1")),
    ],
)
def test_another_slides_barcode_is_never_the_patients_id(qtbot, tmp_path, first, second, expected):
    (tmp_path / "orders.csv").write_text("slide,patient id,test\nORDERED,P-1,blood\n")
    api.load_orders(tmp_path / "orders.csv")
    qtbot.addWidget(form := SlideForm())
    OrderNote(form)
    slide, patient = form.ids["slide_id"], form.ids["patient_id"]
    qtbot.keyClicks(slide, first + "\r")
    qtbot.keyClicks(patient, second + "\r")
    assert (slide.text(), patient.text()) == expected
