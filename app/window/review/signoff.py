"""Signing a case off, and opening a signed one again."""

from collections.abc import Callable

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from smearscan.app.case.review import Review
from smearscan.app.case.text import verdict_text
from smearscan.app.laboratory.signoff import amend, sign
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.widgets import Item, button, column, row, set_message, shortcut, text
from smearscan.app.window.wording import identity


class _SignoffDialog(Dialog):
    def __init__(self, title: str, session: ReviewSession, parent: QWidget) -> None:
        super().__init__(title, parent)
        self._session = session
        self.confirm = button(title, self.submit, "primary")
        self.confirm.setDefault(True)
        self.setMinimumWidth(560)

    def submit(self) -> None:
        raise NotImplementedError

    def lay_out(self, *items: Item) -> None:
        heading = text(
            identity(self._session.state.info.identifiers, self._session.path), "title", True
        )
        ending = row(None, button("Cancel", self.reject), self.confirm)
        self.setLayout(column(heading, *items, self.problem, ending, margin=18))

    def save(self, change: Callable[[Review], None]) -> None:
        def saved(_: None) -> None:
            if not self.closed:
                self.accept()

        if self.confirm.isEnabled():
            self.confirm.setEnabled(False)
            self._session.edit(change, saved, self.show_error)

    def show_error(self, error: BaseException) -> None:
        super().show_error(error)
        if not self.closed:
            self.confirm.setEnabled(True)


class SignDialog(_SignoffDialog):
    signed_by = pyqtSignal(str)

    def __init__(self, session: ReviewSession, name: str, parent: QWidget) -> None:
        super().__init__("Sign", session, parent)
        self.name, self.conclusion, self.comment = QLineEdit(name), QLineEdit(), QPlainTextEdit()
        self.comment.setTabChangesFocus(True)
        self.comment.setMaximumHeight(90)
        self.verdict, self._reasons = text(role="heading"), text(role="quiet", wrap=True)
        self._failed = text(role="warning", wrap=True)
        self.lay_out(
            *(self.verdict, self._reasons, self._failed),
            *(text("Your name"), self.name, text("Conclusion"), self.conclusion),
            *(text("Comment (optional)"), self.comment),
            text("Signing locks the case. It can then be changed only by an amendment.", "quiet"),
        )
        session.changed.connect(self._show_result)
        self._show_result()
        shortcut(self, "Ctrl+Return", self.confirm.click)
        self.accepted.connect(lambda: self.signed_by.emit(self.name.text().strip()))
        (self.conclusion if name else self.name).setFocus()

    def submit(self) -> None:
        name, conclusion = self.name.text(), self.conclusion.text()
        comment = self.comment.toPlainText()
        if self.name.hasFocus() and name and not conclusion:
            self.conclusion.setFocus()
        else:
            self.save(lambda review: sign(review, name, conclusion, comment))

    def _show_result(self) -> None:
        result = self._session.state.result
        self.verdict.setText(f"Result: {verdict_text(result)}")
        self._reasons.setText(" ".join(result.reasons))
        titles = ", ".join(check.title for check in result.checks if not check.passed)
        set_message(self._failed, titles and f"Quality checks that failed: {titles}.")


class AmendDialog(_SignoffDialog):
    def __init__(self, session: ReviewSession, parent: QWidget) -> None:
        super().__init__("Amend", session, parent)
        self.reason = QLineEdit()
        note = "This opens a new version, which has to be signed. The signed one stays on record."
        self.lay_out(text(note, "quiet", wrap=True), text("Reason"), self.reason)
        self.reason.setFocus()

    def submit(self) -> None:
        reason = self.reason.text()
        self.save(lambda review: amend(review, reason))
