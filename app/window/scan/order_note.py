"""Filling in the scan form from the order for its slide id."""

from PyQt6.QtCore import QTimer, pyqtSignal
from PyQt6.QtWidgets import QBoxLayout

from smearscan.app.case.records import Identifiers
from smearscan.app.case.requisition import Requisition, read_requisition
from smearscan.app.io.logs import sentence_for
from smearscan.app.laboratory.lis.order_store import open_order
from smearscan.app.laboratory.lis.orders import Order, stated
from smearscan.app.window.message import Message
from smearscan.app.window.scan.form import SlideForm
from smearscan.app.window.widgets import Choice, set_message, set_role
from smearscan.configs.errors import UserError
from smearscan.configs.lis import lis_folder
from smearscan.configs.settings import cases_folder, validate

PAUSE_MS = 200
"""Longer than a reader takes between two keys, so that no beginning of a barcode is looked up."""
OTHER_IDS = ("patient_id", "accession")


class OrderNote(Message):
    """It stands below the form's identifiers, and says what the order was."""

    settled = pyqtSignal()
    """A barcode was read, and its order, if it has one, leaves nothing for a person to decide."""

    def __init__(self, form: SlideForm) -> None:
        super().__init__(max_lines=5)
        self._form, self._slide = form, form.ids["slide_id"]
        self._filled = self._in_doubt = False
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(self.look_up)
        self._slide.textChanged.connect(self._forget)
        self._slide.textEdited.connect(lambda: self._pause.start(PAUSE_MS))
        self._slide.returnPressed.connect(self._barcode_read)
        form.ids["patient_id"].is_known = _has_order
        layout = form.layout()
        assert isinstance(layout, QBoxLayout)
        layout.insertWidget(1, self)
        self.hide()

    def look_up(self) -> None:
        self._pause.stop()
        barcode = self._slide.text().strip()
        if self._filled or not (barcode and self._form.isEnabled() and lis_folder(cases_folder())):
            return
        try:
            if order := open_order(barcode):
                self._fill(order)
            self._in_doubt = order is not None and not order.protocol
            self._say(*_described(order))
        except (UserError, OSError) as error:
            self._in_doubt = True
            self._say(sentence_for(error), "warning")

    def _barcode_read(self) -> None:
        self.look_up()
        if not self._in_doubt:
            self.settled.emit()

    def _fill(self, order: Order) -> None:
        form = self._form
        ids = validate(Identifiers, {name: form.ids[name].text() for name in OTHER_IDS}, "An id")
        typed = Order(identifiers=ids, requisition=read_requisition(form.requisition.texts()))
        if order.is_for_another_than(typed):
            patient = order.identifiers.patient_id or order.requisition.patient_name
            raise UserError(f"The order for this slide is for another patient, {patient}.")
        for name in OTHER_IDS:
            if ordered := getattr(order.identifiers, name):
                form.ids[name].setText(ordered)
                form.ids[name].setReadOnly(True)  # A second barcode would be typed into it.
        form.requisition.fill(Requisition(**stated([typed.requisition, order.requisition])))
        if any(form.requisition.texts().values()):  # Nothing goes into a case unseen.
            form.more.setChecked(True)
            form.requisition.show()
        self._filled = True
        _require(order.protocol, form.protocol)
        if order.protocol and order.protocol != form.protocol.value:
            form.protocol.buttons[order.protocol].click()
        _require(order.profile, form.profile)
        form.offer_profiles(order.profile)

    def _forget(self) -> None:
        """One slide's patient or tissue must never stay under another's id."""
        self.hide()
        self._in_doubt = False
        if self._filled:
            self._filled = False
            for name in OTHER_IDS:
                self._form.ids[name].clear()
                self._form.ids[name].setReadOnly(False)
            self._form.requisition.fill(Requisition())
            self._form.offer_profiles()

    def _say(self, words: str, role: str) -> None:
        set_role(self, role)
        set_message(self, words)


def _require(ordered: str | None, choice: Choice) -> None:
    if ordered and ordered not in choice.buttons:
        raise UserError(f"The order asks for {ordered}, which this computer lacks.")


def _has_order(barcode: str) -> bool:
    try:
        return bool(lis_folder(cases_folder()) and open_order(barcode))
    except (UserError, OSError):
        return False


def _described(order: Order | None) -> tuple[str, str]:
    if order is None:
        return "There is no open order for this id.", "warning"
    heeded = [
        "URGENT." * order.urgent,
        "" if order.protocol else f"Choose the protocol for {order.test or 'it'}.",
        *(f"Left out: {note}" for note in order.notes),
    ]
    choice = ", ".join(filter(None, (order.protocol, order.profile)))
    words = " ".join(filter(None, [f"From its order{choice and f': {choice}'}.", *heeded]))
    return words, "warning" if any(heeded) else "quiet"
