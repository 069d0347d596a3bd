"""The dialogs that sign a case and amend a signed one."""

from collections.abc import Callable

from PyQt6.QtCore import QEvent, pyqtSignal
from PyQt6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from smearscan.app.case.review import Review
from smearscan.app.case.text import verdict_text
from smearscan.app.laboratory.signoff import amend, sign
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.message import Message
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.screen import keep_on_screen
from smearscan.app.window.widgets import (
    Item,
    button,
    column,
    not_none,
    row,
    set_message,
    shortcut,
    text,
)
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
        case = identity(self._session.state.info.identifiers, self._session.path)
        heading = Message(case, "title", max_lines=2)
        ending = row(None, button("Cancel", self.reject), self.confirm)
        self.setLayout(column(heading, *items, self.problem, ending, margin=18))

    def event(self, event: QEvent | None) -> bool:
        """Grow with the messages, whose height is known only once they are wrapped."""
        handled = super().event(event)
        if not_none(event).type() == QEvent.Type.LayoutRequest and self.isVisible():
            wanted = self.sizeHint().boundedTo(not_none(self._owner.window()).size())
            self.resize(self.size().expandedTo(wanted))
            keep_on_screen(self)
        return handled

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
        self.comment.setMinimumHeight(40)
        self.comment.setMaximumHeight(90)
        self.verdict, self._reasons = text(role="heading"), Message(role="quiet", max_lines=6)
        self._failed = Message(role="warning")
        form = QFormLayout()
        form.addRow(text("Your name"), self.name)
        form.addRow(text("Conclusion"), self.conclusion)
        form.addRow(text("Comment (optional)"), self.comment)
        self.lay_out(
            *(self.verdict, self._reasons, self._failed),
            form,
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
