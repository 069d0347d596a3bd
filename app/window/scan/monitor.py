"""The live view before a scan, and the fields, mosaic and result during one."""

from collections import Counter
from itertools import cycle
from pathlib import Path
from typing import Any

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import QWidget

from smearscan.app.case.reader import Case
from smearscan.app.case.records import FieldRecord
from smearscan.app.case.text import verdict_text
from smearscan.app.engine.events import (
    Assessed,
    FieldStored,
    LiveView,
    Notice,
    Progress,
    Started,
    Surveyed,
)
from smearscan.app.window import theme
from smearscan.app.window.background import BackgroundWorker
from smearscan.app.window.charts.result import ResultCharts
from smearscan.app.window.graphics import to_qimage
from smearscan.app.window.message import Message
from smearscan.app.window.micrographs import field_picture
from smearscan.app.window.picture_view import PictureView
from smearscan.app.window.scan.event_buffer import tile_of
from smearscan.app.window.scan.field_view import FieldView
from smearscan.app.window.scan.live import LiveFrame, light_warning
from smearscan.app.window.scan.meter import FocusMeter
from smearscan.app.window.scan.mosaic import LiveMosaic, MosaicView
from smearscan.app.window.scan.napari_layer import FieldLayer
from smearscan.app.window.scan.runner import ScanRunner
from smearscan.app.window.scan.slide_map import SlideMap
from smearscan.app.window.scan.stage_controls import StageControls
from smearscan.app.window.scan.thumbnail_strip import ThumbnailStrip
from smearscan.app.window.widgets import card, column, panel, row, scrolling, set_message, text
from smearscan.app.window.wording import REASONS, failure_text
from smearscan.pipelines.result import Result

REDRAW_MS, BY_HAND_MS = 250, 100
TILES_A_REDRAW = 100
MOST_TAGS = 5
"""More reasons for rejection would hide the field. They are then only counted below it."""
EARLIER_TILES = 20
RETAKE = "A second image. Only what it was taken for is outlined."


class Monitor(QWidget):
    progressed = pyqtSignal(object)
    noticed = pyqtSignal(str)
    alerted = pyqtSignal(object)
    """The lines that say why the result cannot be relied on. There may be none."""

    def __init__(
        self, run: ScanRunner, stage_controls: StageControls, region: QWidget, viewer: Any
    ) -> None:
        super().__init__()
        self._run, self._manual, self._width_um = run, False, 1.0
        self._progress = Progress(0, None, 0, 0, None)
        self._result: Result | None = None
        self._earlier: list[FieldRecord] = []
        """Stored fields whose pictures the mosaic still lacks."""
        self._case: Case | None = None
        self.canvas = FieldLayer(viewer, stage_controls.key_actions()) if viewer else FieldView()
        if isinstance(self.canvas, FieldView):
            self.canvas.failed.connect(self.noticed)
        self.map, self.meter = SlideMap(), FocusMeter()
        self.mosaic, self.charts = MosaicView(), ResultCharts()
        self.accepted = ThumbnailStrip("accepted", theme.ACCEPTED)
        self.rejected = ThumbnailStrip("rejected", theme.REJECTED)
        self.captured = PictureView(110, "Each field that is taken is shown here.")
        self.warning, self.advice = text(role="warning", wrap=True), text(role="title", wrap=True)
        self.place, self.verdict = text(role="quiet"), text(role="heading", wrap=True)
        self.reasons, self._loader = Message(role="quiet", max_lines=1), BackgroundWorker("mosaic")
        hint = text("Click to go there. Drag to draw the region.", "quiet", wrap=True)
        self._under_map = panel(column(hint, region))
        self._map_card = card(self.map, self._under_map)
        self._stage_card = card(stage_controls, self.place)
        self._focus_card = card(self.advice, self.meter, self.warning)
        self._captured_card, self._mosaic_card = (
            card(self.captured),
            card(text("Mosaic", "heading"), self.mosaic, gap=4),
        )
        self._result_card = card(self.verdict, (self.charts, 1))
        self._strips = card(self.accepted, self.rejected, self.reasons, gap=6)
        self.advice.setFixedHeight(52)
        self._arrange()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        stage_controls.bind_keys(self)
        self._timer = QTimer(self)
        # In turns, as both at once would hold the window too long beside a busy scan.
        halves = cycle((self._refresh_figures, self._refresh_field))
        self._timer.timeout.connect(lambda: next(halves)())
        self._timer.start(REDRAW_MS // 2)

    def show_parts(self, manual: bool) -> None:
        """Show the panels that apply to this kind of stand and the scan's phase."""
        self._manual, ready = manual, self._run.phase == "ready"
        if self._timer.interval() != (every_ms := (BY_HAND_MS if manual else REDRAW_MS) // 2):
            self._timer.setInterval(every_ms)
        self.map.setEnabled(ready)
        self.map.mosaic = None if ready else self.mosaic.mosaic
        for part, wanted in {
            self._map_card: not manual,
            self._under_map: ready,
            self._stage_card: ready and not manual,
            self._focus_card: ready or (manual and self._run.active),
            self.advice: manual and self._run.active,
            self._captured_card: manual and not ready,
            self._mosaic_card: not ready,
            self._result_card: not (ready or self._run.checking),
            self._strips: not ready,
        }.items():
            part.setVisible(wanted)

    def clear(self) -> None:
        self.mosaic.mosaic, self._progress = LiveMosaic(), Progress(0, None, 0, 0, None)
        self.mosaic.update()
        self.canvas.clear()  # One slide's cells must never stand beside another's id.
        self.place.clear()
        self.captured.set_image(None)
        self.charts.show_result(Result(verdict=None))
        self._result, self._earlier, self._case = None, [], None
        self.reasons.clear()

    def show_preview(self, preview: LiveFrame) -> None:
        self._width_um = preview.width_um
        self.canvas.show_field(preview.picture, preview.width_um)
        self.meter.set_value(preview.sharpness)
        set_message(self.warning, preview.warning)
        x_um, y_um, z_um = preview.place_um
        self.map.set_place(x_um, y_um)
        self.place.setText(f"x {x_um / 1000:.2f} mm    y {y_um / 1000:.2f} mm    z {z_um:.1f} µm")

    def refresh(self) -> None:
        self._refresh_figures()
        self._refresh_field()

    def shutdown(self) -> None:
        self._timer.stop()
        self._loader.close()
        self.canvas.shutdown()

    def _refresh_figures(self) -> None:
        events, run = self._run.events, self._run
        if run.phase == "ready":
            self.alerted.emit([])
            return
        for _ in range(min(len(events.tiles), TILES_A_REDRAW)):
            record, tile = events.tiles.popleft()
            self.mosaic.mosaic.add(record, tile)
            self.mosaic.update()
            if tile is None:
                self._earlier.append(record)
        if self._earlier and run.case and not self._loader.pending:
            self._load_earlier(run.case)
        if (started := events.take(Started)) and started.region:
            self.map.set_region(started.region)
        if overview := events.take(Surveyed):
            self.map.set_overview(overview)
        if notice := events.take(Notice):
            self.noticed.emit(notice.text)
        if progress := events.take(Progress):
            self._progress = progress
        self.progressed.emit(self._progress)
        self.accepted.show_items(events.accepted, self._progress.accepted)
        self.rejected.show_items(events.rejected, self._progress.rejected)
        if assessed := events.take(Assessed):
            self.charts.show_result(assessed.result)
            self._result = assessed.result
        self._show_verdict()

    def _refresh_field(self) -> None:
        if self.isVisible() and self._run.phase != "ready":
            events = self._run.events
            self._show_pictures(events.take(FieldStored), events.take(LiveView))

    def _load_earlier(self, path: Path) -> None:
        """A few at a time and the latest first, so that neither the scan nor the window waits."""
        batch, mosaic = self._earlier[-EARLIER_TILES:], self.mosaic.mosaic
        del self._earlier[-EARLIER_TILES:]
        case = self._case = self._case or Case(path.absolute())

        def load() -> list[tuple[FieldRecord, QImage]]:
            ids = {record.key: field_id for field_id, record in case.fields().items()}
            return [(record, tile_of(case.preview(ids[record.key]))) for record in batch]

        def loaded(tiles: list[tuple[FieldRecord, QImage]]) -> None:
            for record, tile in tiles:
                mosaic.paint(record, tile)
            self.mosaic.update()
            self.map.update()

        self._loader.run(load, loaded)

    def _show_verdict(self) -> None:
        result, finished = self._result, self._run.phase == "finished"
        verdict = verdict_text(result) if result else "no result"
        self.verdict.setText(f"{'Result' if finished else 'So far'}: {verdict}")
        if result is None or self._run.checking:
            self.alerted.emit([])
        elif result.void or (finished and result.verdict == "inadequate"):
            self.alerted.emit([f"The result is {verdict}.", *result.reasons])
        else:
            failed = (check for check in result.checks if check.precondition and check.fails)
            self.alerted.emit([failure_text(check) for check in failed])

    def _show_pictures(self, stored: FieldStored | None, view: LiveView | None) -> None:
        if stored:
            record = stored.record
            self._width_um = record.width_px * record.pixel_um
            reasons = Counter(REASONS[x.reject_reason] for x in stored.findings if x.reject_reason)
            listed = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
            rejected = f"Rejected in this field: {listed or 'none'}"
            self.reasons.setText(RETAKE if record.kind == "retake" else rejected)
            few = reasons.total() <= MOST_TAGS
            picture = field_picture(
                stored.preview, record.width_px, record.pixel_um, stored.findings, tags=few
            )
            if self._manual:
                self.captured.set_image(picture)
            else:
                self.canvas.show_field(picture, self._width_um)
                self.map.set_place(record.x_um, record.y_um)
        if view:
            self.canvas.show_field(to_qimage(view.preview), self._width_um)
            self.meter.set_value(view.sharpness)
            self.advice.setText(view.advice)
            set_message(self.warning, light_warning(view.preview[::4, ::4], 255))

    def _arrange(self) -> None:
        cards = self._captured_card, self._mosaic_card, self._result_card
        upper = self._focus_card, self._map_card, self._stage_card
        side = column(*upper, *((each, 100) for each in cards), None)
        self.setProperty("role", "clear")
        if isinstance(self.canvas, FieldLayer):
            side.addWidget(self._strips)
            self.setLayout(side)
            return
        beside = scrolling(panel(side))
        beside.setMinimumWidth(280)
        beside.setMaximumWidth(440)
        # Under several warnings on a low screen this scrolls, and Start and Stop stay in view.
        middle = scrolling(panel(column((self.canvas, 3), (self._strips, 1))))
        self.setLayout(row((middle, 7), (beside, 3)))
