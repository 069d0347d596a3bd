"""The dialog in which a holder is loaded: a barcode for each slot, then Start."""

from collections.abc import Callable

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from smearscan.app.laboratory.tray.queue import TraySlide
from smearscan.app.laboratory.tray.tray import Tray
from smearscan.app.window.background import BackgroundWorker
from smearscan.app.window.barcode import TAKES_BARCODES
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.message import Message
from smearscan.app.window.widgets import button, column, not_none, row, set_message, text
from smearscan.configs.errors import UserError

COLUMNS = "Slide id", "Patient", "Protocol", "State", "Note"
HINT = (
    "Read each slide's barcode, and put it in the slot that is named. To choose the slot, click it."
)


class TrayDialog(Dialog):
    starting = pyqtSignal()
    unloading = pyqtSignal()
    visiting = pyqtSignal(int)

    def __init__(self, tray: Tray, protocol: str, profile: str | None, parent: QWidget) -> None:
        """`protocol` and `profile` are for a barcode that has no order."""
        super().__init__("Tray", parent)
        self._tray, self._protocol, self._profile = tray, protocol, profile
        self._slides: dict[int, TraySlide] = {}
        self._work = BackgroundWorker("tray")
        self.finished.connect(self._work.close)
        self.barcode, self.said = QLineEdit(), Message(role="heading")
        self.barcode.setProperty(TAKES_BARCODES, True)
        self.barcode.setPlaceholderText("type or scan")
        self.barcode.returnPressed.connect(self._add)
        self.table = _slot_table(tray.slots)
        self.table.itemSelectionChanged.connect(self._show_choices)
        self.buttons = {
            "Urgent": button("Urgent", self._toggle_urgent, tip="It is scanned first."),
            "Take out": button("Take out", lambda: self._change(lambda: tray.remove(self._slot))),
            "Go to": button("Go to", lambda: self._leave(lambda: self.visiting.emit(self._slot))),
            "Clear": button("Clear", lambda: self._change(tray.clear), tip="The holder is empty."),
            "Unload": button("Unload", self.unloading.emit, tip="The stage is lowered first."),
            "Close": button("Close", self.reject),
            "Start": button("Start", lambda: self._leave(self.starting.emit), "primary"),
        }
        buttons = list(self.buttons.values())
        entry = row(text("Barcode", "heading"), (self.barcode, 1))
        parts = text(HINT, "quiet", wrap=True), entry, self.said, (self.table, 1), self.problem
        self.setLayout(column(*parts, row(*buttons[:4], None, *buttons[4:], gap=4), margin=12))
        self.resize(1000, 460)
        self._change(lambda: None)

    @property
    def _slot(self) -> int:
        """The chosen one, or 0."""
        return next((item.row() + 1 for item in self.table.selectedItems()), 0)

    def _add(self) -> None:
        code, slot = self.barcode.text(), self._slot or None
        self.barcode.clear()

        def add() -> str:
            slide = self._tray.add(code, self._protocol, slot=slot, profile=self._profile)
            oil = ", with a drop of oil" if self._tray.needs_oil(slide) else ""
            return f"Put {slide.slide_id} in slot {slide.slot}{oil}."

        self._change(lambda: None)
        # The id is looked for among the stored cases, which may be many.
        self._work.run(add, lambda said: self._change(lambda: said), self._refused)
        self._show_choices()

    def _refused(self, error: BaseException) -> None:
        self._change(lambda: None)
        self.show_error(error)

    def _toggle_urgent(self) -> None:
        self._change(lambda: self._tray.set_urgent(self._slot, not self._slides[self._slot].urgent))

    def _leave(self, then: Callable[[], None]) -> None:
        self.accept()
        then()

    def _change(self, change: Callable[[], str | None]) -> None:
        set_message(self.problem, "")
        self.said.clear()  # It keeps its line, so that the slots never move under the mouse.
        try:
            self.said.setText(change() or "")
            self._slides = {each.slot: each for each in self._tray.slides()}
        except UserError as error:
            self.show_error(error)
        for line in range(self.table.rowCount()):
            for place, words in enumerate(_cells(self._slides.get(line + 1))):
                self.table.setItem(line, place, QTableWidgetItem(words))
        self.table.clearSelection()
        self._show_choices()
        self.barcode.setFocus()

    def _show_choices(self) -> None:
        slides = {} if self._work.pending else self._slides
        slide = slides.get(self._slot)
        self.buttons["Urgent"].setEnabled(slide is not None and slide.state == "waiting")
        self.buttons["Take out"].setEnabled(slide is not None)
        self.buttons["Go to"].setEnabled(self._slot > 0 and not self._work.pending)
        self.buttons["Clear"].setEnabled(not self._work.pending)
        self.buttons["Start"].setEnabled(any(s.state == "waiting" for s in slides.values()))


def _slot_table(slots: int) -> QTableWidget:
    table = QTableWidget(slots, len(COLUMNS))
    table.setHorizontalHeaderLabels(COLUMNS)
    table.setVerticalHeaderLabels([f"Slot {number + 1}" for number in range(slots)])
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    # The reader types into the barcode's box, also after a click on a slot.
    table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    for header in (not_none(table.horizontalHeader()), not_none(table.verticalHeader())):
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    table.setStyleSheet("QTableView::item { padding: 2px 6px; }")
    not_none(table.horizontalHeader()).setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    not_none(table.horizontalHeader()).sectionResized.connect(table.resizeRowsToContents)
    last, stretch = len(COLUMNS) - 1, QHeaderView.ResizeMode.Stretch
    not_none(table.horizontalHeader()).setSectionResizeMode(last, stretch)
    return table


def _cells(slide: TraySlide | None) -> list[str]:
    if slide is None:
        return [""] * len(COLUMNS)
    request = slide.request
    patient = request.identifiers.patient_id, request.requisition.patient_name
    protocol = ", ".join(filter(None, (request.protocol, request.profile)))
    state = slide.state + ", urgent" * slide.urgent
    return [slide.slide_id, "\n".join(filter(None, patient)), protocol, state, slide.note]
