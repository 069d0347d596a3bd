"""The dialogs that sign a case and amend a signed one."""

from collections.abc import Callable

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent
from PyQt6.QtWidgets import QLineEdit, QPushButton, QWidget

from smearscan.app.accounts.login import accounts_of
from smearscan.app.accounts.roles import User
from smearscan.app.case.amendments import signed_by, what_was_signed
from smearscan.app.case.interpretation import flagged_grades
from smearscan.app.case.review import Review
from smearscan.app.case.text import verdict_text
from smearscan.app.laboratory.signoff import amend, sign
from smearscan.app.window.accounts.credentials import Credentials
from smearscan.app.window.message import Message
from smearscan.app.window.review.decision_dialog import DecisionDialog
from smearscan.app.window.review.result_form import ResultForm
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.review.state import ReviewState
from smearscan.app.window.widgets import not_none, set_message, shortcut, text
from smearscan.app.window.wording import count_text, earlier_version_text, overruling_text

WIDTH_PX = 800
"""Enough to read a stock phrase whole."""


class SignedDialog(DecisionDialog):
    """A decision that takes the signer's name and password."""

    signed_by = pyqtSignal(str)

    def __init__(self, title: str, session: ReviewSession, name: str, parent: QWidget) -> None:
        super().__init__(title, session, parent)
        self.credentials = Credentials(accounts_of(session.path), name)
        shortcut(self, "Ctrl+Return", self.confirm.click)
        self.accepted.connect(lambda: self.signed_by.emit(session.state.reviewer))

    def save_signed(self, change: Callable[[Review, User], None]) -> None:
        if self.confirm.isEnabled():
            identify = self.credentials.check("sign")
            self.save(lambda review: change(review, identify()))

    def show_error(self, error: BaseException) -> None:
        super().show_error(error)
        if not self.closed:
            self._session.edit(Review.refresh)  # The name may have changed what is yet to see.
            if not self.credentials.first:
                self.credentials.password.setFocus()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """Enter signs only from the password. From the fields before it, it leads on."""
        enter = not_none(event).key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        focus = self.focusWidget()
        if enter and isinstance(focus, QPushButton):
            focus.click()
        elif enter and not self.credentials.isAncestorOf(focus):
            self.lead_on()
        else:
            super().keyPressEvent(event)

    def lead_on(self) -> None:
        self.credentials.setFocus()


class SignDialog(SignedDialog):
    def __init__(self, session: ReviewSession, name: str, parent: QWidget) -> None:
        super().__init__("Sign", session, name, parent)
        self.form = ResultForm(session.state.rules.reporting, self)
        self.conclusion = self.form.conclusion
        self.earlier = Message(max_lines=5)
        self.verdict = Message(
            role="warning" if session.state.result.flagged else "quiet", max_lines=4
        )
        self.checks = Message(role="warning", max_lines=6)
        self.lay_out(self.earlier, self.verdict, self.checks, self.form, self.credentials)
        self.setMinimumWidth(min(WIDTH_PX, not_none(parent.window()).width()))
        session.changed.connect(self._show_result)
        self._show_result()
        self.conclusion.setFocus()

    def lead_on(self) -> None:
        field, problem = self.form.missing() or (self.credentials, "")
        set_message(self.problem, problem if field is self.focusWidget() else "")
        field.setFocus()

    def submit(self) -> None:
        form = self.form
        if missing := form.missing():
            set_message(self.problem, missing[1])
            return missing[0].setFocus()
        conclusion, comment = form.conclusion.text(), form.comment.toPlainText()
        result, told = form.result, form.notification
        self.save_signed(
            lambda review, user: sign(
                review, user, conclusion, comment, result=result, notification=told
            )
        )

    def _show_result(self) -> None:
        state = self._session.state
        result, lines = state.result, []
        for each in state.signing.amendments[-1:]:
            changes = "; ".join(each.changes(result, state.grades))
            lines = [earlier_version_text(each), changes and f"Changed so far: {changes}."]
        set_message(self.earlier, "\n".join(lines).strip())
        verdict = f"Automated result: {verdict_text(result)}."
        self.verdict.setText(" ".join([verdict, *result.reasons]))
        set_message(self.checks, "\n".join(filter(None, _warnings(state))))


class AmendDialog(DecisionDialog):
    def __init__(self, session: ReviewSession, parent: QWidget) -> None:
        super().__init__("Amend", session, parent)
        self.reason, self.earlier = QLineEdit(), Message(max_lines=6)
        if signed := session.state.signature:
            said = what_was_signed(signed, session.state.signing.supplements)
            self.earlier.setText(f"Signed by {signed_by(signed)}: {said}")
        note = "This opens a new version, which has to be signed. Its report quotes this one."
        self.lay_out(self.earlier, text(note, "quiet", wrap=True), text("Reason"), self.reason)
        self.reason.setFocus()

    def submit(self) -> None:
        reason = self.reason.text()
        self.save(lambda review: amend(review, reason))


def _warnings(state: ReviewState) -> list[str]:
    undecided, flags = len(state.signing.undecided), state.signing.flags
    failed = ", ".join(check.title for check in state.result.checks if check.fails)
    waiting = [each for table in state.tables.values() for each in table.unaccepted(state.grades)]
    ungraded = "; ".join(f"{each.name} {each.choice}" for each in waiting if each.flagged)
    proposals = (each for table in state.tables.values() for each in table.proposals)
    by_eye = ", ".join(x.name for x in proposals if x.doubtful and x.name not in state.grades)
    unviewed = [f"{each.kind.title} {each.to_see}" for each in state.tables.values() if each.unseen]
    left = f"Undecided: {count_text(undecided, 'cell')}, to be reported as unclassified."
    return [
        f"{left} Cancel to decide them first." if undecided else "",
        f"Proposed, but not graded: {ungraded}." if ungraded else "",
        f"Near the limit, and to be graded by eye: {by_eye}." if by_eye else "",
        f"Cells still to see: {', '.join(unviewed).lower()}." if unviewed else "",
        f"Flagged grades: {flagged_grades(state.grades, flags)}." if flags else "",
        f"Quality checks that failed: {failed}." if failed else "",
        *map(overruling_text, state.result.checks),
    ]
