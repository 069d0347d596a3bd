"""The calibration dialog, with a live view and stage controls."""

from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QListWidget, QProgressBar, QWidget

from smearscan.app.io.logs import sentence_for
from smearscan.app.window.banner import Banner
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.message import Message
from smearscan.app.window.picture_view import PictureView
from smearscan.app.window.scan.live import LiveFrame
from smearscan.app.window.scan.meter import FocusMeter
from smearscan.app.window.scan.stage_controls import StageControls
from smearscan.app.window.scan.station import Station
from smearscan.app.window.widgets import (
    button,
    card,
    column,
    not_none,
    panel,
    row,
    scrolling,
    set_message,
)
from smearscan.drivers.calibrate.rehearsal import has_simulator
from smearscan.drivers.calibrate.steps import perform_guided, steps_for, stored
from smearscan.drivers.faults import Halted

LAST = "That was the last step. Those with a tick are saved."
REHEARSED = " The simulator does this for you."


class CalibrationDialog(Dialog):
    """Each step is saved as it ends. Closing halts the one under way."""

    def __init__(self, station: Station, parent: QWidget) -> None:
        microscope = not_none(station.microscope)
        instrument = microscope.instrument
        super().__init__(f"Calibrate {instrument.name}", parent)
        self._station, self._steps, self.measuring = station, steps_for(microscope), False
        self._rehearsed, self._failures = has_simulator(microscope), set[str]()
        self.light_path = Message(max_lines=5)
        self.banner, self.steps, self.live = Banner(), QListWidget(), PictureView(80)
        self.instruction, self._progress = Message(role="title", max_lines=6), QProgressBar()
        self.meter, self.stage_controls = FocusMeter(), StageControls(station, self.banner)
        self.measure = button("Measure", self._begin, "primary")
        self.skip, self.stop = button("Skip", self._advance), button("Stop", station.halt)
        self._arrange()
        self._show_stored()
        self.stage_controls.setVisible(not instrument.manual)
        self.stage_controls.bind_keys(self.live)
        station.previewed.connect(self._show_preview)
        station.failed.connect(self.banner.fault)
        self.steps.currentRowChanged.connect(self._instruct)
        self.steps.setCurrentRow(0)
        self._set_measuring(False)
        self.fill_window()

    def done(self, result: int) -> None:
        self._station.halt()
        super().done(result)

    def _arrange(self) -> None:
        self.steps.addItems(step.title for step in self._steps)
        self.steps.setWordWrap(True)
        self.steps.setSpacing(3)
        self.steps.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        left = panel(column(self.light_path, (self.steps, 1)))
        left.setMaximumWidth(280)
        self.live.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.measure.setDefault(True)
        self._progress.setRange(0, 0)
        side = scrolling(panel(column(card(self.meter, self.problem, self.stage_controls), None)))
        side.setFixedWidth(310)
        middle = column(self.instruction, (self.live, 1), self._progress)
        buttons = row(None, self.measure, self.skip, self.stop, button("Done", self.accept))
        body = row((left, 2), (middle, 3), side, gap=12)
        self.setLayout(column((body, 1), self.banner, buttons, margin=12))

    def _instruct(self, place: int) -> None:
        step = self._steps[place]
        self.instruction.setText(
            step.instruction + REHEARSED * (self._rehearsed and bool(step.scene))
        )

    def _show_stored(self) -> None:
        if (microscope := self._station.microscope) is None:
            return
        others = "; ".join(microscope.other_light_paths)
        self.light_path.setText(
            f"For {microscope.light_path.light_path}." + f" Also stored: {others}." * bool(others)
        )
        for place, step in enumerate(self._steps):
            kept = stored(step, microscope.calibration)
            mark = "✗ " if step.name in self._failures else "✓ " if kept else ""
            not_none(self.steps.item(place)).setText(
                f"{mark}{step.title}\n{kept or 'Not measured'}"
            )

    def _begin(self) -> None:
        step = self._steps[self.steps.currentRow()]
        self._set_measuring(True)
        self.banner.notice(f"{step.title}: measuring. Do not touch the microscope.")
        self._station.do(partial(perform_guided, step), self._saved, self._failed)

    def _saved(self, finding: str) -> None:
        if not self.closed:
            self.banner.notice(self._conclude(finding, failed=False))
            self._advance()

    def _failed(self, error: BaseException) -> None:
        if not self.closed:
            why = "Stopped." if isinstance(error, Halted) else sentence_for(error)
            self.banner.fault(f"{self._conclude('Not saved.', failed=True)} {why}")

    def _conclude(self, outcome: str, failed: bool) -> str:
        step = self._steps[self.steps.currentRow()]
        (self._failures.add if failed else self._failures.discard)(step.name)
        self._show_stored()
        self._set_measuring(False)
        return f"{step.title}: {outcome}"

    def _advance(self) -> None:
        if (place := self.steps.currentRow() + 1) < len(self._steps):
            self.steps.setCurrentRow(place)
        else:
            self.instruction.setText(LAST)

    def _set_measuring(self, measuring: bool) -> None:
        self.measuring = measuring
        for part in (self.steps, self.measure, self.skip, self.stage_controls):
            part.setEnabled(not measuring)
        self.stop.setEnabled(measuring)
        self._progress.setVisible(measuring)
        (self.stop if measuring else self.measure).setFocus()

    def _show_preview(self, preview: LiveFrame) -> None:
        self.live.set_image(preview.picture)
        self.meter.set_value(preview.sharpness)
        set_message(self.problem, preview.warning)
        self._show_stored()  # The turret may have been turned.
