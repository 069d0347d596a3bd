"""The scan page, which connects the slide form, the microscope and the running scan."""

from pathlib import Path
from typing import Any

from PyQt6.QtCore import QTimer, pyqtSignal
from PyQt6.QtGui import QHideEvent, QShowEvent
from PyQt6.QtWidgets import QWidget

from smearscan.app.acquire.request import MoreRequest, ScanRequest
from smearscan.app.acquire.scan import instrument_for, stored_request
from smearscan.app.case.entry import Entry
from smearscan.app.case.index import CaseIndex
from smearscan.app.case.worklist import entries_near
from smearscan.app.engine.events import Progress
from smearscan.app.io.logs import sentence_for
from smearscan.app.window.alert import Alert
from smearscan.app.window.background import BackgroundWorker
from smearscan.app.window.banner import Banner
from smearscan.app.window.scan.admission import admit, readmit, reason_for
from smearscan.app.window.scan.controls import Controls
from smearscan.app.window.scan.event_buffer import EventBuffer
from smearscan.app.window.scan.form import SlideForm
from smearscan.app.window.scan.hands_free import HandsFree
from smearscan.app.window.scan.instrument_bar import InstrumentBar
from smearscan.app.window.scan.maintenance import Maintenance
from smearscan.app.window.scan.monitor import Monitor
from smearscan.app.window.scan.moves import go_to_cell
from smearscan.app.window.scan.order_note import OrderNote
from smearscan.app.window.scan.overview import OverviewTask
from smearscan.app.window.scan.quality import QualityPanel
from smearscan.app.window.scan.runner import ScanRunner
from smearscan.app.window.scan.set_up.tasks import SetUpTasks
from smearscan.app.window.scan.slide_reader import SlideReader
from smearscan.app.window.scan.stage_controls import STOPPED, StageControls
from smearscan.app.window.scan.station import Setup, Station
from smearscan.app.window.scan.tray_tasks import TrayTasks
from smearscan.app.window.widgets import (
    Action,
    card,
    column,
    not_none,
    panel,
    row,
    scrolling,
    set_message,
    shortcut,
)
from smearscan.configs.errors import UserError
from smearscan.configs.instrument import Instrument, load_instrument
from smearscan.configs.settings import cases_folder
from smearscan.drivers.faults import Halted

LISTING_MS = 300
"""A new page is drawn first, as listing a year's cases would slow that."""


class ScanPage(QWidget):
    reviewing = pyqtSignal(object)
    counted_by_hand = pyqtSignal()
    """Someone moved a manual stage to a new field, and so is at the microscope."""

    def __init__(self, viewer: Any = None) -> None:
        super().__init__()
        self.banner, self.alert, self.station = Banner(), Alert(), Station()
        self.run, self.stage_controls = (
            ScanRunner(self.station),
            StageControls(self.station, self.banner),
        )
        self.instruments, self.form = InstrumentBar(), SlideForm()
        self.controls, self.order = Controls(self.run), OrderNote(self.form)
        self.monitor = Monitor(self.run, self.stage_controls, self.form.region, viewer)
        self.maintenance, self._listing = (
            Maintenance(self.station, self.banner),
            BackgroundWorker("known ids"),
        )
        self.set_up = SetUpTasks(self.station, self.instruments, self.form.protocol, self.banner)
        parts = self.station, self.run
        self.tray = TrayTasks(*parts, self.instruments, self.form, self.banner, self._new_buffer)
        self.hands_free = HandsFree(*parts, self.form, self.banner, self._start_from_form)
        self.overview = OverviewTask(*parts, self.form, self.banner, self.monitor.map)
        self.quality = QualityPanel(*parts, self.form)
        self.reader = SlideReader(self, self.run, self.form, self.banner, self._next_slide)
        self.run.readmit = lambda case: readmit(case, self._instrument, self)
        self.run.admit_tray = lambda tray: reason_for(tray.check_state(), self)
        self._fixed_column: QWidget | None = None
        self._fields = 0
        self._arrange(docked=viewer is not None)
        self._connect()
        self._phase_changed()

    def start(self, request: ScanRequest) -> None:
        """Start a scan that was requested outside the window, such as on the command line."""
        self._adopt(request)
        self._start(request)

    def resume(self, path: Path) -> None:
        self._refuse_while_scanning()
        info = CaseIndex.open(path).info
        if info.source == "manual":
            sentence = f"Put slide {info.identifiers.slide_id} on the stage, and check its label."
            self._adopt(stored_request(CaseIndex.open(path)))
            self.run.show_stopped(path, self._new_buffer())
            return self.banner.notice(sentence, "Count on", self._count_on)
        if info.source != "scan":
            raise UserError("Only a scan is resumed here. Review this case as it stands.")
        self._adopt(stored_request(CaseIndex.open(path)))
        self.run.resume_case(path, self._new_buffer())

    def scan_more(self, request: MoreRequest) -> None:
        self._refuse_while_scanning()
        self._adopt(stored_request(CaseIndex.open(request.case)))
        reason = request.despite_check or readmit(request.case, self._instrument, self)
        if reason is not None:
            request = request.model_copy(update={"despite_check": reason})
            self.run.scan_more(request, self._new_buffer())

    def go_to_cell(self, path: Path, object_id: int, back: Action) -> None:
        self._refuse_while_scanning()
        info = CaseIndex.open(path).info
        if load_instrument(self.instruments.name).name != info.instrument:
            raise UserError(f"This slide was scanned on {info.instrument}. Choose it under Scan.")
        if self.station.unloaded:
            raise UserError("The slide is unloaded. Load it under Scan first.")
        if self.run.phase != "ready":
            self._next_slide()
        self.form.choose_protocol(info.recipe.protocol)
        self._choose_instrument()

        def failed(error: BaseException) -> None:
            sentence = STOPPED if isinstance(error, Halted) else sentence_for(error)
            self.banner.fault(sentence, "Back to the review", back)

        def arrived(radius_um: float) -> None:
            if not self.station.commands:  # Else the stage is already on its way elsewhere.
                self.station.ring_um = radius_um
                self.banner.notice(f"Cell {object_id} is in the ring.", "Back to the review", back)

        self.banner.notice("Checking that this is the case's slide, and driving to the cell…")
        self.station.do(lambda microscope: go_to_cell(microscope, path, object_id), arrived, failed)

    def shutdown(self) -> None:
        self.run.stop()
        self.station.close()
        self._listing.close()
        self.monitor.shutdown()

    def showEvent(self, event: QShowEvent | None) -> None:
        if self.station.setup is None:
            self._choose_instrument()
        self._show_state()
        if self._fixed_column:  # The font is known only now, and a large one needs more room.
            buttons_px = self.instruments.minimumSizeHint().width()
            self._fixed_column.setFixedWidth(max(300, buttons_px + 40))

    def hideEvent(self, event: QHideEvent | None) -> None:
        self.station.live = False

    def _arrange(self, docked: bool) -> None:
        """Start and Stop stay outside the part that scrolls. A dock has one narrow column."""
        self.controls.button_row.addWidget(self.tray.button)
        settings = column(
            card(self.instruments, self.quality, gap=4),
            (card(self.form, None), 0 if docked else 1),
        )
        left = panel(column((scrolling(panel(settings)), 1), card(self.tray, self.controls)))
        if docked:
            settings.addWidget(self.monitor, 1)
            body = row(left)
        else:
            self._fixed_column = left
            body = row(left, (self.monitor, 1))
        self.setLayout(column(self.banner, self.quality.strip, self.alert, (body, 1), margin=8))

    def _connect(self) -> None:
        self.station.changed.connect(self._show_state)
        self.station.previewed.connect(self.monitor.show_preview)
        self.station.failed.connect(self._station_failed)
        self.run.changed.connect(self._phase_changed)
        self.run.failed.connect(self._scan_failed)
        self.instruments.chosen.connect(self._choose_instrument)
        # Left in the list, a typed slide id would choose a microscope by its first letter.
        self.instruments.chosen.connect(self.setFocus)
        self.instruments.loading.connect(self.maintenance.load_or_unload)
        self.instruments.calibrating.connect(self.maintenance.calibrate)
        self.instruments.checking.connect(self.maintenance.offer_check)
        self.set_up.changed.connect(self._choose_instrument)
        self.set_up.limited.connect(self._show_instrument)
        self.maintenance.check_begun.connect(self._check_daily)
        self.run.checked.connect(self.maintenance.report_check)
        self.order.settled.connect(self.hands_free.barcode_read)
        self.form.protocol_chosen.connect(self._choose_instrument)
        self.form.region.changed.connect(self.monitor.map.set_region)
        self.monitor.map.drawn.connect(self.form.region.set_drawn)
        self.monitor.map.pointed.connect(self.stage_controls.go_to)
        self.monitor.progressed.connect(self.controls.show_progress)
        self.monitor.progressed.connect(self._note_progress)
        self.monitor.alerted.connect(self.alert.show_lines)
        self.monitor.noticed.connect(lambda words: set_message(self.controls.note, words))
        self.controls.starting.connect(self._start_from_form)
        self.controls.reviewing.connect(lambda: self.reviewing.emit(self.run.case))
        self.controls.counting_on.connect(self._count_on)
        self.controls.next_slide.connect(self._next_slide)
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            shortcut(self, keys, self._start_from_form)

    def _choose_instrument(self) -> None:
        try:
            instrument = load_instrument(self.instruments.name, self.form.protocol.value)
        except UserError as error:
            self.station.use(None)
            self._station_failed(str(error))
            return
        present = self.station.setup
        self._use(present if present and present.instrument == instrument else Setup(instrument))
        self.maintenance.reset_banner()

    def _use(self, setup: Setup) -> None:
        if setup != self.station.setup:
            self._show_instrument(setup.instrument)
        self.station.use(setup)

    def _show_instrument(self, instrument: Instrument) -> None:
        self.monitor.canvas.clear()
        self.monitor.map.set_travel(instrument.travel)
        self.form.region.offer(instrument)

    def _adopt(self, request: ScanRequest) -> None:
        setup = Setup(instrument_for(request), request.seed, request.properties)
        self.form.fill(request)
        self.instruments.choose(request.instrument)
        self._use(setup)
        if request.region:
            self.form.region.set_drawn(request.region)

    def _start_from_form(self) -> None:
        if self.run.phase != "ready" or self.station.setup is None:
            return
        setup = self.station.setup
        try:
            request = self.form.request(self.instruments.name)
        except UserError as error:
            self.banner.fault(str(error))
            return
        opened_with = {"seed": setup.seed, "properties": dict(setup.properties)}
        chosen = {"find": self.form.region.finds, "new_slide": self.hands_free.barcode_starts}
        self._start(request.model_copy(update=opened_with | chosen))

    def _start(self, request: ScanRequest) -> None:
        self.hands_free.cancel()  # Its countdown would go on behind a dialog, and start again.
        try:
            admitted = admit(request, self._instrument, self)
        except UserError as error:
            return self.banner.fault(str(error))
        if admitted:
            self.run.start(admitted, self._new_buffer())

    @property
    def _instrument(self) -> Instrument:
        return not_none(self.station.setup).instrument

    def _count_on(self) -> None:
        self.scan_more(MoreRequest(case=not_none(self.run.case)))

    def _note_progress(self, progress: Progress) -> None:
        before, self._fields, setup = self._fields, progress.fields, self.station.setup
        if self._fields != before and setup and setup.instrument.manual:
            self.counted_by_hand.emit()

    def _next_slide(self) -> None:
        self.form.clear()
        self.run.reset()

    def _new_buffer(self) -> EventBuffer:
        self.monitor.clear()
        return EventBuffer(self.form.settings.thumbnail_um)

    def _refuse_while_scanning(self) -> None:
        if self.run.active:
            raise UserError("The microscope is scanning a slide. Wait for its end, or stop it.")

    def _check_daily(self) -> None:
        self.run.check_daily(self.instruments.name, self.form.protocol.value, self._new_buffer())

    def _station_failed(self, sentence: str) -> None:
        self.monitor.canvas.clear()
        self.banner.fault(sentence, "Try again", self._choose_instrument)

    def _scan_failed(self, sentence: str) -> None:
        self.banner.fault(
            sentence, "Resume", self.run.resume if self.run.phase == "stopped" else None
        )

    def _phase_changed(self) -> None:
        self.banner.hide()
        self.monitor.refresh()
        self._show_state()
        # A locked form takes no key, and the next slide's barcode has to reach the page.
        self.setFocusProxy(
            self.form.ids["slide_id"] if self.run.phase == "ready" else self.controls
        )
        if self.run.phase != "ready" and self.isVisible():
            self.setFocus()
        if self.run.phase == "ready":
            self.monitor.map.set_region(self.form.region.region)
            QTimer.singleShot(0 if self.isVisible() else LISTING_MS, self._list_known_cases)
            self.maintenance.reset_banner()
            self.setFocus()

    def _list_known_cases(self) -> None:
        if self.run.phase == "ready":
            self._listing.run(self._known_cases, self.form.set_known_cases)

    def _known_cases(self) -> list[Entry]:
        folder = cases_folder()
        return list(entries_near(folder, folder, stopped=lambda: self._listing.closed))

    def _show_state(self) -> None:
        station, ready, bar = self.station, self.run.phase == "ready", self.instruments
        microscope = station.microscope if station.setup else None
        manual = bool(station.setup and station.setup.instrument.manual)
        usable = microscope is not None and not self.run.active
        station.live = ready and self.isVisible()
        self.form.set_locked(not ready)
        self.form.setHidden(self.run.checking)
        self.controls.count_on.setVisible(manual and self.run.phase in ("finished", "stopped"))
        if manual and self.run.phase == "stopped":
            self.controls.buttons["Resume"].hide()
        self.stage_controls.setEnabled(ready and usable and not manual and not station.unloaded)
        self.controls.buttons["Start"].setEnabled(station.setup is not None)
        self.controls.oil.setVisible(ready and station.needs_oil)
        self.monitor.show_parts(manual)
        if station.unloaded:
            self.monitor.canvas.clear()
        bar.choice.setEnabled(ready and not station.unloaded)
        bar.set_up.setEnabled(ready and not station.unloaded)
        bar.limits.setEnabled(station.setup is not None and not manual)
        bar.stamp.setVisible(bool(microscope and microscope.simulated))
        bar.load.setText("Load" if station.unloaded else "Unload")
        bar.load.setEnabled(usable and not manual)
        bar.check.setEnabled(ready and usable)
        bar.calibrate.setEnabled(ready and usable and not station.unloaded)
