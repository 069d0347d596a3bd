"""Whose case this is, and its result in a sentence."""

from PyQt6.QtWidgets import QWidget

from smearscan.app.case.describing import time_text, verdict_text
from smearscan.app.window import theme
from smearscan.app.window.review.session import Session
from smearscan.app.window.widgets import column, row, tell, text
from smearscan.app.window.wording import identity, spoken


class Heading(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, info = session, session.state.info
        self.verdict, self.reasons = text(role="title"), text(role="quiet", wrap=True)
        self.signed, self._failed = text(role="heading", wrap=True), text(role="warning", wrap=True)
        who, simulated = text(identity(info.identifiers, session.path)), text("SIMULATED", "stamp")
        who.setMinimumWidth(60)
        first = row(self.verdict, who, simulated, None, gap=14)
        self.setLayout(column(first, self.signed, self.reasons, self._failed, gap=2))
        self.setProperty("role", "clear")
        simulated.setVisible(info.simulated)
        session.changed.connect(self._show_state)
        self._show_state()

    def _show_state(self) -> None:
        state = self._session.state
        result, signature = state.result, state.signature
        verdict = spoken(verdict_text(result)) if result.verdict else "No verdict"
        if verdict != self.verdict.text():
            self.verdict.setText(verdict)
            self.verdict.setStyleSheet(
                f"color: {theme.VERDICTS.get(result.verdict or '', theme.TEXT)}"
            )
        self.reasons.setText(" ".join(result.reasons))
        failed = ", ".join(check.title for check in result.checks if not check.passed)
        tell(self._failed, failed and f"Quality checks that failed: {failed}.")
        note = "This case is read-only here." if state.read_only else ""
        if signature:
            when = f"{time_text(signature.time)}, version {signature.version}"
            note = f"Signed by {signature.name} on {when}: {signature.conclusion}"
        tell(self.signed, note)
