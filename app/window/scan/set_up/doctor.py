"""The doctor's dialog. The window's microscope is closed while the doctor has it."""

from html import escape
from pathlib import Path

from PyQt6.QtWidgets import QApplication, QProgressBar, QTextEdit, QWidget

from smearscan.app.io.logs import sentence_for
from smearscan.app.laboratory.doctor import findings, summary
from smearscan.app.window import theme
from smearscan.app.window.alert import Alert
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.scan.station import Station
from smearscan.app.window.widgets import Action, button, column, not_none, row
from smearscan.drivers.doctor.diagnosis import Diagnosis
from smearscan.drivers.faults import Halted

WARNING = (
    "The stage will move by about a field, and the focus is searched, within their limits. "
    "Focus on a stained slide, keep your hands clear, and press Start."
)
RUNNING = "Checking. Do not touch the microscope."
STOPPING = "Stopping when the check under way has ended."
IN_WINDOW = " <b>Calibrate…</b> on the scan page does the same."
COLOURS = {
    "ok": theme.ACCEPTED,
    "warning": theme.WARNING,
    "failed": theme.REJECTED,
    "skipped": theme.QUIET,
}


class DoctorDialog(Dialog):
    """`ended` is called when the microscope is free again, even if the dialog has closed."""

    def __init__(
        self, station: Station, name: str, protocol: str, ended: Action, parent: QWidget
    ) -> None:
        super().__init__(f"Doctor: {Path(name).name}", parent)
        self._station, self._name, self._protocol, self._ended = station, name, protocol, ended
        self.found: list[Diagnosis] = []
        self._activity = RUNNING
        self.state, self.report, self._progress = Alert(), QTextEdit(), QProgressBar()
        self.report.setReadOnly(True)
        self.report.setTabChangesFocus(True)
        self._progress.setRange(0, 0)
        self.start, self.stop = button("Start", self._begin, "primary"), button("Stop", self._halt)
        self.copy = button("Copy the text", self._copy)
        buttons = row(self.copy, None, self.start, self.stop, button("Close", self.accept))
        self.setLayout(column(self.state, (self.report, 1), self._progress, buttons, margin=12))
        self.state.show_lines([WARNING], "notice")
        self._set_running(False)
        self.fill_window()

    def done(self, result: int) -> None:
        if self.running:
            self._station.halt()
        super().done(result)

    def _begin(self) -> None:
        self.found = []
        self.report.clear()
        self._set_running(True)
        self._activity = RUNNING
        self._show_progress()
        properties = self._station.setup.properties if self._station.setup else {}
        steps = findings(self._name, self._protocol, properties)
        self._station.hand_over(steps, self._arrived, self._finished)

    def _halt(self) -> None:
        self._station.halt()
        self._activity = STOPPING
        self._show_progress()

    def _arrived(self, finding: Diagnosis) -> None:
        if not self.closed:
            self.found.append(finding)
            self.report.setHtml(_table(self.found))
            bar = not_none(self.report.verticalScrollBar())
            bar.setValue(bar.maximum())
            self._show_progress()

    def _finished(self, error: BaseException | None) -> None:
        self._ended()
        if self.closed:
            return
        if error and not isinstance(error, Halted):
            self._arrived(Diagnosis("failed", "Doctor", sentence_for(error)))
        self._set_running(False)
        self._show_state(summary(self.found, complete=error is None))
        self.report.scrollToAnchor("failed")

    def _show_progress(self) -> None:
        self._show_state(self._activity + " A check has FAILED." * self._failed)

    @property
    def _failed(self) -> bool:
        return any(each.status == "failed" for each in self.found)

    def _show_state(self, words: str) -> None:
        self.state.show_lines([words], "fault" if self._failed else "notice")

    def _set_running(self, running: bool) -> None:
        self.running = running
        self.start.setEnabled(not running)
        self.stop.setEnabled(running)
        self.copy.setEnabled(bool(self.found) and not running)
        self._progress.setVisible(running)
        (self.stop if running else self.start).setFocus()

    def _copy(self) -> None:
        lines = self.windowTitle(), *map(str, self.found), self.state.message.text()
        not_none(QApplication.clipboard()).setText("\n".join(lines))


def _table(found: list[Diagnosis]) -> str:
    first_failure = next((each for each in found if each.status == "failed"), None)
    rows = []
    for each in found:
        failed = each.status == "failed"
        status = each.status.upper() if failed else each.status
        anchor = ' name="failed"' if each is first_failure else ""
        remedy = f"<br><b>Remedy:</b> {escape(each.remedy)}" if each.remedy else ""
        remedy += IN_WINDOW * ("`smearscan calibrate" in each.remedy)
        rows.append(
            f'<tr bgcolor="{theme.FAULT if failed else theme.CARD}">'
            f'<td width="9%" style="color: {COLOURS[each.status]}; white-space: nowrap">'
            f"<a{anchor}><b>{status}</b></a></td>"
            f"<td><b>{escape(each.title)}:</b> {escape(each.detail)}{remedy}</td></tr>"
        )
    return f'<table width="100%" cellpadding="4" cellspacing="0">{"".join(rows)}</table>'
