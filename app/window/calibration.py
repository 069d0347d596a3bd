"""The guided calibration. One thread of its own talks to the microscope."""

import threading
from concurrent.futures import ThreadPoolExecutor

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QImage, QPixmap
from PyQt6.QtWidgets import (
    QDialog,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QListWidget,
    QProgressBar,
    QPushButton,
    QWidget,
)

from smearscan.app.case.pictures import reduce_field
from smearscan.app.logs import sentence_for
from smearscan.drivers.calibrate.steps import Step, perform, steps_for
from smearscan.drivers.faults import Halted
from smearscan.drivers.microscope import Microscope

LIVE_PAUSE_MS = 100
LIVE_SIZE = (480, 360)


class CalibrationDialog(QDialog):
    """Each step is saved as it ends. The caller keeps the microscope, and closes it."""

    _seen = pyqtSignal(object)
    """A `QImage`, or why there is none."""
    _measured = pyqtSignal(bool, str)

    def __init__(self, microscope: Microscope, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(
            f"Calibrate {microscope.instrument.title or microscope.instrument.name}"
        )
        self._microscope, self._steps = microscope, steps_for(microscope)
        self._callers_abort, microscope.abort = microscope.abort, threading.Event()
        self._hardware = ThreadPoolExecutor(1, thread_name_prefix="calibrate")
        self._closed = self.measuring = False
        self.steps, self.live, self.instruction = QListWidget(), QLabel(), QLabel()
        self.message, self._progress = QLabel(), QProgressBar()
        self.measure_button, self.skip_button = QPushButton("&Measure"), QPushButton("S&kip")
        self.stop_button, self.close_button = QPushButton("&Stop"), QPushButton("&Close")
        self._pause = QTimer(self)
        self._lay_out()
        self._connect()
        self.steps.setCurrentRow(0)
        self._set_measuring(False)
        self._pause.start()

    def done(self, result: int) -> None:
        """Closing halts the step under way, and hands the microscope back at rest."""
        if not self._closed:
            self._closed = True
            self._pause.stop()
            self._microscope.halt()
            self._hardware.shutdown(cancel_futures=True)
            self._microscope.abort = self._callers_abort
        super().done(result)

    def _lay_out(self) -> None:
        self.steps.addItems(step.title for step in self._steps)
        self.steps.setWordWrap(True)
        self.steps.setSpacing(3)
        self.steps.setMinimumWidth(330)
        self.live.setFixedSize(*LIVE_SIZE)
        self.live.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for label in (self.live, self.instruction, self.message):
            label.setTextFormat(Qt.TextFormat.PlainText)
            label.setWordWrap(True)
        for label in (self.instruction, self.message):
            label.setMinimumHeight(3 * label.fontMetrics().lineSpacing())
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.instruction.setStyleSheet("font-weight: bold")
        self._progress.setRange(0, 0)
        keeping_its_room = self._progress.sizePolicy()
        keeping_its_room.setRetainSizeWhenHidden(True)
        self._progress.setSizePolicy(keeping_its_room)
        self.measure_button.setDefault(True)
        buttons = QHBoxLayout()
        for button in (self.measure_button, self.skip_button, self.stop_button, self.close_button):
            buttons.addWidget(button)
        grid = QGridLayout(self)
        grid.addWidget(self.steps, 0, 0, 5, 1)
        for row, widget in enumerate((self.live, self.instruction, self.message, self._progress)):
            grid.addWidget(widget, row, 1)
        grid.addLayout(buttons, 4, 1)

    def _connect(self) -> None:
        self._pause.setSingleShot(True)
        self._pause.setInterval(LIVE_PAUSE_MS)
        self._pause.timeout.connect(lambda: self._hardware.submit(self._look))
        self._seen.connect(self._show_live)
        self._measured.connect(self._show_outcome)
        self.steps.currentRowChanged.connect(
            lambda row: self.instruction.setText(self._steps[row].instruction)
        )
        self.measure_button.clicked.connect(self._begin)
        self.skip_button.clicked.connect(self._advance)
        self.stop_button.clicked.connect(self._microscope.halt)
        self.close_button.clicked.connect(self.accept)

    def _begin(self) -> None:
        step = self._steps[self.steps.currentRow()]
        self._set_measuring(True)
        self.message.setText(f"{step.title}: measuring. Do not touch the microscope.")
        self._hardware.submit(self._measure, step)

    def _measure(self, step: Step) -> None:
        try:
            self._measured.emit(True, perform(step, self._microscope))
        except Halted:
            self._measured.emit(False, "Stopped. This step was not saved.")
        except Exception as error:
            self._measured.emit(False, sentence_for(error))

    def _show_outcome(self, saved: bool, text: str) -> None:
        if self._closed:
            return
        self._microscope.abort.clear()
        title = self._steps[self.steps.currentRow()].title
        if item := self.steps.currentItem():
            item.setText(f"✓ {title}\n{text}" if saved else f"✗ {title}\nNot saved.")
        self.message.setText(f"{title}: {text}")
        self._set_measuring(False)
        if saved:
            self._advance()

    def _advance(self) -> None:
        if (row := self.steps.currentRow() + 1) < len(self._steps):
            self.steps.setCurrentRow(row)
        else:
            self.instruction.setText("That was the last step. Those with a tick are saved.")
            self.close_button.setFocus()

    def _set_measuring(self, measuring: bool) -> None:
        self.measuring = measuring
        for widget in (self.steps, self.measure_button, self.skip_button):
            widget.setEnabled(not measuring)
        self.stop_button.setEnabled(measuring)
        self._progress.setVisible(measuring)
        (self.stop_button if measuring else self.measure_button).setFocus()

    def _look(self) -> None:
        microscope = self._microscope
        try:
            rgb = reduce_field(microscope.snap(checked=False).pixels, microscope.white_level)
        except Halted:
            self._seen.emit("")
        except Exception as error:
            self._seen.emit(sentence_for(error))
        else:
            height, width = rgb.shape[:2]
            image = QImage(rgb.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888)
            smooth = Qt.TransformationMode.SmoothTransformation
            # The copy owns its pixels even where no scaling was needed.
            self._seen.emit(
                image.copy().scaled(*LIVE_SIZE, Qt.AspectRatioMode.KeepAspectRatio, smooth)
            )

    def _show_live(self, seen: QImage | str) -> None:
        if isinstance(seen, QImage):
            self.live.setPixmap(QPixmap.fromImage(seen))
        elif seen:
            self.live.setText(seen)
        if not self._closed:
            self._pause.start()
