"""The laboratory system's dialog: results that wait, open orders, and the settings."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QFileDialog, QLineEdit, QStackedWidget, QWidget

from smearscan.app.laboratory.lis import management
from smearscan.app.laboratory.lis.exchange import Exchange, Status
from smearscan.app.laboratory.lis.order_store import OrderStore
from smearscan.app.laboratory.lis.orders import COLUMNS, Order
from smearscan.app.laboratory.lis.outbox import Outbox
from smearscan.app.window.background import BackgroundWorker
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.lis.settings_form import SettingsForm
from smearscan.app.window.lis.text_table import Rows, TextTable
from smearscan.app.window.message import Message
from smearscan.app.window.widgets import (
    Choice,
    button,
    column,
    message_row,
    not_none,
    panel,
    row,
    scrolling,
    set_message,
)
from smearscan.configs.lis import lis_folder

T = TypeVar("T")
PAGES = ("Results", "Orders", "Settings")
LISTS = "Orders (*.csv *.tsv *.txt *.xlsx *.xls *.ods *.hl7);;All files (*)"
LOOK_MS, RELIST_MS = 300, 3000


class LisDialog(Dialog):
    def __init__(self, exchange: Exchange, parent: QWidget) -> None:
        super().__init__("Laboratory system", parent)
        in_use = lis_folder(exchange.cases)
        self._exchange, self._cases = exchange, in_use.parent if in_use else exchange.cases
        self._work, self._status = BackgroundWorker("laboratory system"), Status()
        self._orders: list[Order] = []
        self.results, self.orders = TextTable(("Slide", "Patient", "Message")), TextTable(COLUMNS)
        self.state, self.refused, self.told = (Message(max_lines=4) for _ in range(3))
        self.reason, self.form = QLineEdit(), SettingsForm()
        self.again = button("Send again", self._retry)
        self.give_up = button("Give it up", self._dismiss)
        self.cancel = button("Cancel the order", self._cancel_order)
        self.clear = button("Clear", self._clear_refusals)
        self.save = button("Save", self._save, "primary")
        self._close = button("Close", self.reject)
        self.page = Choice({title: title for title in PAGES}, len(PAGES))
        self._arrange()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._look)
        self._timer.start(LOOK_MS)
        relisting = QTimer(self)
        relisting.start(RELIST_MS)
        for signal in (relisting.timeout, self.page.chosen):
            signal.connect(self._follow_orders)
        self._show_status(exchange.status)
        self._list_orders()
        self._run(lambda: OrderStore.of(self._cases).settings, self.form.fill)

    def done(self, result: int) -> None:
        if self._close.isEnabled():
            self._timer.stop()
            self._work.close()
            super().done(result)

    def load(self, file: str) -> None:
        """The dialog stays open meanwhile, so that what is said of the list is seen."""

        def loaded(told: list[str]) -> None:
            self._close.setEnabled(True)
            set_message(self.told, " ".join(told))
            self._list_orders()

        def refused(error: BaseException) -> None:
            self._close.setEnabled(True)
            self.told.hide()
            self.show_error(error)

        self._close.setEnabled(False)
        self.problem.hide()
        set_message(self.told, f"Loading {Path(file).name}…")
        self._work.run(partial(management.load_orders, Path(file), self._cases), loaded, refused)

    def _arrange(self) -> None:
        self.reason.setPlaceholderText("Why it is given up")
        pages = QStackedWidget()
        for layout in (
            column(self.state, (self.results, 1), row(self.again, (self.reason, 1), self.give_up)),
            column(
                message_row(self.refused, self.clear),
                (self.orders, 1),
                row(button("Load a list…", self._ask_for_list), None, self.cancel),
            ),
            column((scrolling(self.form), 1), row(None, self.save)),
        ):
            pages.addWidget(panel(layout))
        self.page.chosen.connect(lambda title: pages.setCurrentIndex(PAGES.index(title)))
        top = row(self.page, None, self._close)
        self.setLayout(column(top, (pages, 1), self.told, self.problem, margin=18))
        self.told.hide()
        self.page.chosen.connect(self.told.hide)
        for table in (self.results, self.orders):
            not_none(table.selectionModel()).currentChanged.connect(self._enable)
        self.fill_window()

    def _run(self, job: Callable[[], T], then: Callable[[T], object]) -> None:
        self.problem.hide()
        self._work.run(job, then, self.show_error)

    def _look(self) -> None:
        if self._exchange.status != self._status:
            self._show_status(self._exchange.status)

    def _show_status(self, status: Status) -> None:
        if status.waiting != self._status.waiting:
            rows = [(x.slide, x.identifiers.patient_id, x.text) for x in status.waiting]
            self.results.fill(rows)
            if len(rows) == 1:
                self.results.selectRow(0)
        self._status = status
        waiting = f"Messages waiting: {len(status.waiting):,}. {status.destination}"
        self.state.setText("\n".join([f"{waiting} {status.listening}", *status.faults]))
        refusals = reversed(status.refusals.values())
        set_message(self.refused, "\n".join(f"Refused. {x.what}: {x.why}" for x in refusals))
        self.clear.setVisible(bool(status.refusals))
        self._enable()

    def _enable(self) -> None:
        """Only a case's next message can be repeated or given up."""
        at, waiting = self.results.currentIndex().row(), self._status.waiting
        is_next = 0 <= at < len(waiting) and all(x.case != waiting[at].case for x in waiting[:at])
        self.again.setEnabled(is_next)
        self.give_up.setEnabled(is_next)
        self.cancel.setEnabled(self.orders.currentIndex().isValid())

    def _change_outbox(self, change: Callable[[Outbox, Path], None]) -> None:
        case = self._status.waiting[self.results.currentIndex().row()].case

        def job() -> Status:
            change(Outbox(OrderStore.of(self._cases)), case)
            self._exchange.hurry()
            return self._exchange.look()

        self._run(job, self._show_status)

    def _retry(self) -> None:
        self._change_outbox(Outbox.retry)

    def _dismiss(self) -> None:
        self._change_outbox(partial(Outbox.dismiss, reason=self.reason.text()))

    def _clear_refusals(self) -> None:
        self._run(partial(management.clear_refusals, self._cases), lambda _: None)

    def _list_orders(self) -> None:
        def read() -> tuple[list[Order], Rows]:
            orders = OrderStore.of(self._cases).all_open()
            return orders, [each.row for each in orders]

        def listed(found: tuple[list[Order], Rows]) -> None:
            if found[0] != self._orders:  # Else the chosen row stays.
                self._orders, rows = found
                self.orders.fill(rows)
            self._enable()

        self._work.run(read, listed, self.show_error)

    def _follow_orders(self) -> None:
        if self.orders.isVisible() and not self._work.pending:
            self._list_orders()

    def _ask_for_list(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "A list of orders", "", LISTS)[0]:
            self.load(file)

    def _cancel_order(self) -> None:
        order = self._orders[self.orders.currentIndex().row()]
        self._run(partial(management.cancel_one, order, self._cases), lambda _: self._list_orders())

    def _save(self) -> None:
        typed, tests = self.form.typed(), self.form.tests.toPlainText().splitlines()

        def job() -> None:
            management.set_up(self._cases, **typed, tests=management.read_pairs(tests))
            self._exchange.hurry()

        self.told.hide()
        if self.form.isEnabled():
            self._run(job, lambda _: set_message(self.told, "The settings are saved."))
