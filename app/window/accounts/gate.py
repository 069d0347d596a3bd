"""Who is at the window: logging in, switching user, and the lock after idle minutes."""

from pathlib import Path

from PyQt6 import sip
from PyQt6.QtCore import QTimer, pyqtSignal
from PyQt6.QtWidgets import QDialog, QSizePolicy, QWidget

from smearscan.app.accounts import login
from smearscan.app.accounts.roles import User
from smearscan.app.accounts.store import Accounts, Register
from smearscan.app.window.accounts.idle import IdleWatch
from smearscan.app.window.accounts.lock_screen import LockScreen
from smearscan.app.window.accounts.password_dialog import PasswordDialog
from smearscan.app.window.background import BackgroundWorker
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.widgets import Action, column, not_none

POLL_MS = 5000
WAITING = "{name} has changes that are not saved yet. Only they can unlock this window."


class Gate(QWidget):
    """Shows `content`, or the lock screen in its place.

    The lock hides the window and logs no one out, so a scan and edits that wait to be saved go on.
    """

    changed = pyqtSignal()
    """It was locked or unlocked, or someone else is logged in."""
    locking = pyqtSignal(bool)
    """With whether a dialog is open, which is kept for the same person's return."""
    switching = pyqtSignal()
    """Someone else is about to take over."""
    stopping = pyqtSignal()

    def __init__(self, content: QWidget, path: Path) -> None:
        super().__init__()
        self.accounts = login.accounts_of(path)
        self.screen_lock: LockScreen | None = None
        self.unsaved = False
        """Whether edits wait to be saved, which must not be left to another person."""
        self.idle, self._work = IdleWatch(self), BackgroundWorker("accounts")
        self._content, self._hidden, self._pending = content, list[QWidget](), list[Action]()
        self._idle_minutes, self._seen = Register().idle_minutes, self.name
        self.setLayout(column((content, 1)))
        # napari puts a spacer below a dock whose children do not say that they expand.
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setProperty("role", "clear")
        self.idle.expired.connect(self.lock)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.poll)
        self._timer.start(POLL_MS)

    @property
    def name(self) -> str | None:
        return login.logged_in(self.accounts)

    @property
    def locked(self) -> bool:
        return self.screen_lock is not None

    def open(self) -> None:
        """Call it once the signals are connected."""
        login.ask_with()
        if self.accounts.exist and not self.name:
            self._show_lock()
        self.poll()

    def enter(self, path: Path, then: Action) -> None:
        """Do `then` once someone is logged in to the accounts that hold for `path`, if any do."""
        accounts = login.accounts_of(path)

        def identified(user: User) -> None:
            login.log_in(accounts, user)
            self.enter(path, then)

        if self.locked:
            self._pending.append(lambda: self.enter(path, then))
        elif login.logged_in(accounts) or not accounts.exist:
            if login.logged_in(accounts) or not self.name:
                self.accounts = accounts
            self._take_stock()
            then()
        else:
            dialog = PasswordDialog("Log in", accounts, self, self.name or "")
            dialog.identified.connect(identified)
            dialog.open()

    def after_unlocking(self, action: Action) -> None:
        """For the person who is logged in now. It is dropped if another unlocks."""
        self._pending.append(action)

    def lock(self) -> None:
        if self.name and not self.locked:
            self._show_lock()

    def poll(self) -> None:
        """Another computer may have made the first account, or disabled this one."""
        accounts = self.accounts
        self._take_stock()
        self.idle.check()
        if not self._work.pending:
            # While the share is out of reach, what was last read holds.
            self._work.run(lambda: _read(accounts), self._was_read, lambda error: None)

    def shutdown(self) -> None:
        self._timer.stop()
        self.idle.watch(0)
        self._work.close()

    def _was_read(self, found: tuple[Accounts, Register] | None) -> None:
        if found is None or found[0] != self.accounts or self.locked:
            return
        self._idle_minutes, account = found[1].idle_minutes, found[1].find(self.name or "")
        if account is None or account.disabled:
            self._show_lock()
        self._take_stock()

    def _take_stock(self) -> None:
        self.idle.watch(self._idle_minutes if self.name and not self.locked else 0)
        if self._seen != self.name:
            self._seen = self.name
            self.changed.emit()

    def _show_lock(self) -> None:
        owned = not_none(self.parentWidget()).findChildren(QWidget)
        for window in [each for each in owned if each.isWindow() and each.isVisible()]:
            if isinstance(window, QDialog) and not isinstance(window, Dialog):
                window.reject()
            elif window.isModal() or window.property("role") == "ground":
                self._hidden.append(window)
            window.hide()
        self.screen_lock = screen = LockScreen(self.accounts, self.name or "")
        screen.identified.connect(self._unlock)
        screen.stopping.connect(self.stopping)
        self._content.hide()
        self._content.setEnabled(False)
        not_none(self.layout()).addWidget(screen)
        screen.show()
        screen.setFocus()
        self.locking.emit(any(each.isModal() for each in self._hidden))
        self._take_stock()
        self.changed.emit()

    def _unlock(self, user: User) -> None:
        screen, before = not_none(self.screen_lock), self.name
        if before not in (None, user.name) and self.unsaved:
            return screen.refuse(WAITING.format(name=before))
        if before != user.name:
            self._hand_over(keep_pending=before is None)
        login.log_in(self.accounts, user)
        hidden, pending = self._hidden, self._pending
        self.screen_lock, self._hidden, self._pending = None, [], []
        screen.hide()
        screen.deleteLater()
        self._content.setEnabled(True)
        self._content.show()
        self._take_stock()
        self.changed.emit()
        for window in filter(_is_open, hidden):
            window.open() if isinstance(window, Dialog) else window.show()
        for action in pending:
            action()

    def _hand_over(self, keep_pending: bool) -> None:
        for window in filter(_is_open, reversed(self._hidden)):
            if isinstance(window, Dialog):
                window.reject()
        self._hidden, self._pending = [], self._pending if keep_pending else []
        self.switching.emit()
        login.log_out()


def _is_open(window: QWidget) -> bool:
    return not (sip.isdeleted(window) or (isinstance(window, Dialog) and window.closed))


def _read(accounts: Accounts) -> tuple[Accounts, Register] | None:
    return (accounts, accounts.read()) if login.in_force(accounts) else None
