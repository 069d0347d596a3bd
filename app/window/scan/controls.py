"""The Start, Pause and Stop buttons, and the scan's progress."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QProgressBar, QWidget

from smearscan.app.engine.events import Progress
from smearscan.app.window.message import Message
from smearscan.app.window.scan.runner import Phase, ScanRunner
from smearscan.app.window.widgets import button, column, row, set_message, text
from smearscan.app.window.wording import count_text

OIL = "This objective needs oil: put a drop on the slide before you load it."
OFFERED: dict[Phase, tuple[str, ...]] = {
    "ready": ("Start",),
    "scanning": ("Pause", "Stop"),
    "paused": ("Resume", "Stop"),
    "stopping": (),
    "stopped": ("Resume", "Next slide"),
    "finished": ("Review", "Next slide"),
}


class Controls(QWidget):
    starting = pyqtSignal()
    reviewing = pyqtSignal()
    next_slide = pyqtSignal()
    counting_on = pyqtSignal()

    def __init__(self, run: ScanRunner) -> None:
        super().__init__()
        self._run = run
        self.buttons = {
            "Start": button("Start", self.starting.emit, "primary", "Ctrl+Enter"),
            "Resume": button("Resume", run.resume, "primary"),
            "Review": button("Review", self.reviewing.emit, "primary"),
            "Pause": button("Pause", run.pause),
            "Stop": button("Stop", run.stop),
            "Next slide": button("Next slide", self.next_slide.emit),
        }
        for each in self.buttons.values():
            each.setMinimumHeight(40)
        self.count_on = button("Count on", self.counting_on.emit, tip="More of the same slide.")
        self.count = text(role="title")
        self.oil = Message(OIL, "warning")
        self._state, self.time_left = text(role="heading"), text()
        self.fields, self.note = text(role="quiet"), Message(role="quiet", max_lines=5)
        self._bar = QProgressBar()
        self._bar.setTextVisible(False)
        status = (
            row(self._state, None, self.time_left),
            self.count,
            self._bar,
            self.fields,
            self.note,
        )
        self.button_row = row(*((each, 1) for each in self.buttons.values()), gap=4)
        self.setLayout(column(self.oil, *status, self.count_on, self.button_row, gap=6))
        self.setProperty("role", "clear")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        run.changed.connect(self._show_phase)
        self._show_phase()

    def show_progress(self, progress: Progress) -> None:
        planned = progress.fields_planned
        self._bar.setMaximum(planned or progress.fields + 1)
        self._bar.setValue(progress.fields if planned else 0)
        about = f" of about {planned:,}" if planned and self._run.active else ""
        self.fields.setText(count_text(progress.fields, "field") + about)
        set_message(self.count, progress.tally.text)
        if progress.tally.why_more and self._run.active:
            set_message(self.note, progress.tally.why_more)
        if progress.seconds_left and self._run.active:
            minutes, seconds = divmod(round(progress.seconds_left), 60)
            self.time_left.setText(f"{minutes}:{seconds:02d} left")
        else:
            self.time_left.clear()
        if self._run.phase == "finished":
            self._bar.setValue(self._bar.maximum())

    def _show_phase(self) -> None:
        phase = self._run.phase
        for name, each in self.buttons.items():
            each.setVisible(name in OFFERED[phase])
        for part in (self._state, self.time_left, self._bar, self.fields):
            part.setVisible(phase != "ready")
        self._state.setText("Daily check" if self._run.checking else phase.capitalize())
        self.time_left.clear()
        set_message(self.note, "" if phase == "ready" else self._run.ending)
        if phase == "ready":
            self._bar.reset()
            self.fields.clear()
            set_message(self.count, "")
