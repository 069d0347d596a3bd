"""The dialogs that sign a case and amend a signed one."""

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from smearscan.app.case.text import verdict_text
from smearscan.app.laboratory.signoff import amend, sign
from smearscan.app.window.message import Message
from smearscan.app.window.review.decision_dialog import DecisionDialog
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.widgets import (
    set_message,
    shortcut,
    text,
)
from smearscan.app.window.wording import overruling_text


class SignDialog(DecisionDialog):
    signed_by = pyqtSignal(str)

    def __init__(self, session: ReviewSession, name: str, parent: QWidget) -> None:
        super().__init__("Sign", session, parent)
        self.name, self.conclusion, self.comment = QLineEdit(name), QLineEdit(), QPlainTextEdit()
        self.comment.setTabChangesFocus(True)
        self.comment.setMinimumHeight(40)
        self.comment.setMaximumHeight(90)
        self.verdict, self._reasons = text(role="heading"), Message(role="quiet", max_lines=6)
        self.checks = Message(role="warning", max_lines=4)
        form = QFormLayout()
        form.addRow(text("Your name"), self.name)
        form.addRow(text("Conclusion"), self.conclusion)
        form.addRow(text("Comment (optional)"), self.comment)
        self.lay_out(
            *(self.verdict, self._reasons, self.checks),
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
        titles = ", ".join(check.title for check in result.checks if check.fails)
        lines = [f"Quality checks that failed: {titles}."] if titles else []
        lines += filter(None, map(overruling_text, result.checks))
        set_message(self.checks, "\n".join(lines))


class AmendDialog(DecisionDialog):
    def __init__(self, session: ReviewSession, parent: QWidget) -> None:
        super().__init__("Amend", session, parent)
        self.reason = QLineEdit()
        note = "This opens a new version, which has to be signed. The signed one stays on record."
        self.lay_out(text(note, "quiet", wrap=True), text("Reason"), self.reason)
        self.reason.setFocus()

    def submit(self) -> None:
        reason = self.reason.text()
        self.save(lambda review: amend(review, reason))
