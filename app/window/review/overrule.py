"""The dialog in which a pathologist overrules a failed check."""

from PyQt6.QtWidgets import QFormLayout, QLineEdit, QWidget

from smearscan.app.window.message import Message
from smearscan.app.window.review.decision_dialog import DecisionDialog
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.widgets import combo, text

NOTE = (
    "Overrule a check only if you have seen for yourself that it is wrong. "
    "The report prints the check, your reason and your name, {}."
)


class OverruleDialog(DecisionDialog):
    def __init__(self, session: ReviewSession, parent: QWidget) -> None:
        super().__init__("Overrule", session, parent)
        self.check, self.found, self.reason = combo(20), Message(max_lines=8), QLineEdit()
        for each in session.state.failed_preconditions:
            self.check.addItem(each.title, each.key)
        form = QFormLayout()
        form.addRow(text("Failed check"), self.check)
        form.addRow(text("It found"), self.found)
        form.addRow(text("Your reason"), self.reason)
        self.lay_out(form, Message(NOTE.format(session.state.reviewer), "quiet"))
        self.check.currentIndexChanged.connect(self._show_found)
        # What a check found may change while the slide is still being scanned.
        session.changed.connect(self._show_found)
        self._show_found()
        self.reason.setFocus()

    def submit(self) -> None:
        key, reason = self.check.currentData(), self.reason.text()
        self.save(lambda review: review.overrule(key, reason))

    def _show_found(self) -> None:
        found = {each.key: each.text for each in self._session.state.failed_preconditions}
        self.found.setText(found.get(self.check.currentData(), "This check no longer fails."))
