"""The questions that stand before a scan: a failed daily check, and another patient's slide id."""

from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QLineEdit, QProgressDialog, QWidget

from smearscan.app.acquire.identity import Identity, identity_of
from smearscan.app.acquire.quality_gate import check_state, new_state
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.case.index import CaseIndex
from smearscan.app.case.quality import Quality
from smearscan.app.case.typed_text import LONGEST
from smearscan.app.window.barcode import BarcodeGuard
from smearscan.app.window.dialog import Dialog, ask
from smearscan.app.window.message import Message
from smearscan.app.window.widgets import button, column, row, set_message, text
from smearscan.configs.instrument import Instrument

CHECK_THE_LABEL = "Check the slide's label and the patient. If you go on, the signer is asked too."
PATIENCE_S, POLL_MS = 0.06, 20
"""The window stands still for the first, so a longer search goes on behind a dialog."""
OPENING_S = 0.5
"""The patience while the window is not yet shown."""


class ReasonDialog(Dialog):
    def __init__(self, objection: str, parent: QWidget) -> None:
        super().__init__("Daily check", parent)
        self.reason, self.given = QLineEdit(), ""
        self.reason.setMaxLength(LONGEST["reason"])
        self.reason.returnPressed.connect(self._submit)
        self.go_on = button("Scan all the same", self._submit)
        BarcodeGuard(self)  # A slide's barcode is no reason.
        asking = text("To go on, give your reason. The case and its report keep it.", "heading")
        ending = row(None, self.go_on, button("Cancel", self.reject, "primary"))
        parts = Message(objection, max_lines=6), asking, self.reason, self.problem, None, ending
        self.setLayout(column(*parts, margin=18))
        self.resize(560, 220)
        self.reason.setFocus()

    def _submit(self) -> None:
        if given := self.reason.text().strip():
            self.given = given
            self.accept()
        else:
            set_message(self.problem, "Give a reason, or cancel and run the daily check.")


def reason_for(state: Quality | None, parent: QWidget) -> str | None:
    """Empty if none is needed, and None if the person turned back."""
    if state is None or not state.barred:
        return ""
    (dialog := ReasonDialog(state.objection, parent)).exec()
    return dialog.given or None


def admit(request: ScanRequest, instrument: Instrument, parent: QWidget) -> ScanRequest | None:
    """The request with its answers, or None if the person turned back."""
    if (identity := _identity(request, parent)) is None:
        return None
    if conflict := identity.conflict:
        question = f"{conflict}\n\n{CHECK_THE_LABEL}"
        if not ask(parent, question, "Both are right: scan", cancel="Go back"):
            return None
    state = check_state(instrument, request.protocol.lower(), request.out)
    reason = request.despite_check.strip() or reason_for(state, parent)
    return None if reason is None else request.model_copy(update={"despite_check": reason})


def _identity(request: ScanRequest, parent: QWidget) -> Identity | None:
    """None if the person gives up. It takes long in a large folder, or on a slow share."""
    search = (thread := ThreadPoolExecutor(1)).submit(identity_of, request)
    thread.shutdown(wait=False)
    if wait([search], PATIENCE_S if parent.isVisible() else OPENING_S).not_done:
        dialog = QProgressDialog("Looking for this slide id in the cases…", "Cancel", 0, 0, parent)
        (timer := QTimer(dialog)).timeout.connect(
            lambda: dialog.accept() if search.done() else None
        )
        timer.start(POLL_MS)
        ended = dialog.exec()
        dialog.deleteLater()
        if not ended:
            return None
    return search.result()


def readmit(case: Path, instrument: Instrument, parent: QWidget) -> str | None:
    """As `reason_for`, for a case that is taken up again."""
    return reason_for(new_state(CaseIndex.open(case).info, instrument, case), parent)
