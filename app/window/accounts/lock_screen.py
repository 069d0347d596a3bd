"""What a locked window shows: the log-in, and a Stop that needs none."""

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from smearscan.app.accounts.store import Accounts
from smearscan.app.window.accounts.credentials import Credentials
from smearscan.app.window.message import Message
from smearscan.app.window.widgets import button, column, panel, row, set_message, shortcut, text
from smearscan.configs.errors import UserError


class LockScreen(QWidget):
    identified = pyqtSignal(object)
    stopping = pyqtSignal()

    def __init__(self, accounts: Accounts, name: str) -> None:
        super().__init__()
        self.credentials, self.problem = Credentials(accounts, name, False), Message(role="warning")
        self.problem.hide()
        self.scan_state = text(role="heading")
        self.stop = button("Stop the microscope (Esc)", self.stopping.emit)
        self.stop.setMinimumHeight(40)
        title = text("Locked" if name else "Log in", "title")
        ending = row(None, button("Log in", self._submit, "primary"))
        form = panel(column(title, self.credentials, self.problem, ending, margin=18), "card")
        middle = panel(column(form, self.scan_state, self.stop))
        middle.setMaximumWidth(460)
        self.setLayout(column(None, row(None, (middle, 10), None), None, margin=8))
        self.setFocusProxy(self.credentials)
        self.credentials.password.returnPressed.connect(self._submit)
        shortcut(self, "Esc", self.stopping.emit)

    def show_scan(self, phase: str | None) -> None:
        """None where this window has opened no microscope."""
        self.stop.setVisible(phase is not None)
        set_message(self.scan_state, "" if phase in (None, "ready") else f"Scan: {phase}")

    def refuse(self, why: str) -> None:
        set_message(self.problem, why)
        self.credentials.password.setFocus()

    def _submit(self) -> None:
        try:
            self.identified.emit(self.credentials.check()())
        except UserError as error:
            self.refuse(str(error))
