"""The heading of the review page: identifiers, verdict, reasons and signature."""

from PyQt6.QtCore import QRect, Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QWidget

from smearscan.app.case.text import time_text, verdict_text
from smearscan.app.window import theme
from smearscan.app.window.message import Message
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.widgets import column, row, set_message, text
from smearscan.app.window.wording import count_text, display_name, identity

LINES = 2
"""Lines for the reasons. Fixed, so that the gallery does not move when the result changes."""
VOID = "No figures are given, and the galleries' classes may be wrong."


class Heading(QWidget):
    def __init__(self, session: ReviewSession) -> None:
        super().__init__()
        self._session, info = session, session.state.info
        self.verdict, self.reasons = text(role="title"), Message(role="quiet")
        self.signed, self._failed = Message(role="heading", max_lines=2), text(role="warning")
        who = Message(identity(info.identifiers, session.path), max_lines=2)
        simulated = text("SIMULATED", "stamp")
        self.beside_reasons = row((self.reasons, 1), gap=4)
        first = row(self.verdict, simulated, (who, 1), self._failed, gap=14)
        first.setAlignment(simulated, Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(column(first, self.beside_reasons, self.signed, gap=2))
        self.setProperty("role", "clear")
        simulated.setVisible(info.simulated)
        session.changed.connect(self._show_state)
        self._show_state()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._show_reasons()

    def _show_state(self) -> None:
        state = self._session.state
        result, signature = state.result, state.signature
        verdict = display_name(verdict_text(result)) if result.verdict else "No verdict"
        if verdict != self.verdict.text():
            colour = theme.verdict_colour(result.verdict, result.urgent)
            self.verdict.setText(verdict)
            self.verdict.setStyleSheet(f"color: {colour}")
        failed = sum(check.fails for check in result.checks)
        set_message(self._failed, f"{count_text(failed, 'quality check')} failed" if failed else "")
        note = "This case is read-only here." if state.read_only else ""
        if signature:
            when = f"{time_text(signature.time)}, version {signature.version}"
            note = f"Signed by {signature.name} on {when}: {signature.conclusion}"
        set_message(self.signed, note)
        self._show_reasons()

    def _show_reasons(self) -> None:
        """Failed preconditions are left to the alert below."""
        state, metrics = self._session.state, self.reasons.fontMetrics()
        alerted = [check.text for check in state.failed_preconditions]
        reasons = [reason for reason in state.result.reasons if reason not in alerted]
        reasons += [VOID] * state.void
        room, words = QRect(0, 0, self.reasons.width(), LINES * metrics.lineSpacing() + 2), ""
        for kept in range(len(reasons), 0, -1):
            more = ["More under Details."] if kept < len(reasons) else []
            words = " ".join([*reasons[:kept], *more])
            if (
                metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, words).height()
                <= room.height()
            ):
                break
        self.reasons.setFixedHeight(room.height())
        self.reasons.setText(words)
