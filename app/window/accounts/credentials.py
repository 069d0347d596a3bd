"""The fields that ask who someone is. Where there is no account yet, they offer the first."""

from collections.abc import Callable
from itertools import pairwise

from PyQt6.QtCore import QEvent, QObject, Qt
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QFormLayout, QLineEdit, QWidget

from smearscan.app.accounts import login
from smearscan.app.accounts.roles import Permission, User
from smearscan.app.accounts.store import Accounts
from smearscan.app.window.widgets import text
from smearscan.configs.errors import UserError

OFFER = (
    "This laboratory has no accounts yet. Choose a password to create the first, as pathologist "
    "and administrator. From then on everyone logs in."
)
OPTIONAL = " Leave it empty to go on without accounts."
DIFFERENT = "The two passwords differ. Type both again."


def password_box() -> QLineEdit:
    box = QLineEdit()
    box.setEchoMode(QLineEdit.EchoMode.Password)
    return box


class Credentials(QWidget):
    """Enter leads on to the next field, and from the last one reaches the dialog's button.

    With `optional`, someone may decline to create the first account and go by their name alone.
    """

    def __init__(self, accounts: Accounts, name: str = "", optional: bool = True) -> None:
        super().__init__()
        self.accounts, self._optional = accounts, optional
        self.first = not (login.logged_in(accounts) or accounts.exist)
        self.name, self.password, self.again = QLineEdit(name), password_box(), password_box()
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(text("Your name"), self.name)
        if self.first:
            form.addRow(text(OFFER + OPTIONAL * optional, "quiet", wrap=True))
        form.addRow(text("New password" if self.first else "Password"), self.password)
        if self.first:
            form.addRow(text("Password again"), self.again)
        self._next = dict(pairwise([self.name, self.password, *[self.again] * self.first]))
        for box in self._next:
            box.installEventFilter(self)
        self.setProperty("role", "clear")
        self.setFocusProxy(self.password if name else self.name)

    def check(self, permission: Permission | None = None) -> Callable[[], User]:
        """Take what was typed, and give the job that checks it. The job may run on any thread.

        The job raises `UserError`, or gives the user. It logs in a new first account, and no other.
        """
        accounts, first, optional = self.accounts, self.first, self._optional
        name, password, again = self.name.text(), self.password.text(), self.again.text()
        self.password.clear()
        self.again.clear()

        def job() -> User:
            if not name.strip():
                raise UserError("Please give your name.")
            if not first or accounts.exist:
                if not password:  # A held Enter must not use up the tries.
                    raise UserError("Please give your password.")
                user = accounts.authenticate(name, password)
            elif optional and not (password or again):
                user = User(name.strip())
            elif password != again:
                raise UserError(DIFFERENT)
            else:
                user = login.log_in_first(accounts, name, password)
            if permission:
                user.require(permission)
            return user

        return job

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if not (isinstance(event, QKeyEvent) and isinstance(watched, QLineEdit)):
            return False
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        declined = watched is self.password and not watched.text()
        if leads_on := enter and event.type() == QEvent.Type.KeyPress and not declined:
            self._next[watched].setFocus()
        return leads_on
