"""The scan page's Tray button, and what follows from its dialog."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from PyQt6.QtWidgets import QWidget

from smearscan.app.acquire.stage_record import go_to_slot, unload_holder
from smearscan.app.laboratory.tray.queue import TraySlide
from smearscan.app.laboratory.tray.tray import Tray
from smearscan.app.window.banner import Banner
from smearscan.app.window.message import Message
from smearscan.app.window.scan.event_buffer import EventBuffer
from smearscan.app.window.scan.form import SlideForm
from smearscan.app.window.scan.instrument_bar import InstrumentBar
from smearscan.app.window.scan.runner import ScanRunner
from smearscan.app.window.scan.station import Station
from smearscan.app.window.scan.tray_dialog import TrayDialog
from smearscan.app.window.widgets import button, row
from smearscan.configs.errors import UserError
from smearscan.drivers.microscope import Microscope


class TrayTasks(QWidget):
    """A line on the holder's slides. The page puts `button` beside Start."""

    def __init__(
        self,
        station: Station,
        run: ScanRunner,
        instruments: InstrumentBar,
        form: SlideForm,
        banner: Banner,
        new_buffer: Callable[[], EventBuffer],
    ) -> None:
        super().__init__()
        self._station, self._run, self._instruments = station, run, instruments
        self._form, self._banner, self._new_buffer = form, banner, new_buffer
        self._slot_in_turn: int | None = None
        self.button = button("Tray…", self.open, tip="Scan a holder of slides in turn.")
        self.button.setMinimumHeight(40)
        self.state = Message(role="quiet", max_lines=2)
        self.setLayout(row(self.state))
        self.setProperty("role", "clear")
        station.changed.connect(self._show_state)
        run.changed.connect(self._show_state)
        run.slide_begun.connect(self._show_slide)
        run.tray_ended.connect(self._ended)

    def open(self) -> TrayDialog | None:
        try:
            tray = Tray(self._instruments.name)
        except UserError as error:
            self._banner.fault(str(error))
            return None
        dialog = TrayDialog(tray, self._form.protocol.value, self._form.profile.value or None, self)
        dialog.starting.connect(lambda: self._start(tray))
        dialog.visiting.connect(lambda slot: self._visit(tray, slot))
        dialog.unloading.connect(lambda: self._station.unload(unload_holder))
        dialog.finished.connect(self._show_state)
        dialog.open()
        return dialog

    def _start(self, tray: Tray) -> None:
        self._set_up_for(tray.waiting())
        self._run.scan_tray(tray, self._new_buffer())

    def _visit(self, tray: Tray, slot: int) -> None:
        def go(microscope: Microscope) -> None:
            go_to_slot(self._station.switched(microscope), slot)
            self._station.unloaded = False

        self._set_up_for([each for each in tray.slides() if each.slot == slot])
        self._station.do(go, lambda _: self._banner.hide())

    def _set_up_for(self, slides: list[TraySlide]) -> None:
        """The stage is lowered first, since another protocol may turn the turret."""
        self._station.unload(Microscope.lower)
        if slides:
            self._form.choose_protocol(slides[0].request.protocol)
            self._form.protocol_chosen.emit()

    def _show_slide(self, slide: TraySlide) -> None:
        self._form.fill(slide.request)
        self._form.set_locked(True)  # It shows only what is chosen, which has just changed.
        self._run.events, self._slot_in_turn = self._new_buffer(), slide.slot
        self._show_state()

    def _ended(self, whole: bool) -> None:
        self._slot_in_turn = None
        self._form.clear()
        self._show_state()
        if whole and self.isVisible():  # Not over a review, or a locked screen.
            self.open()

    def _show_state(self) -> None:
        setup, states = self._station.setup, Counter[str]()
        holder = bool(setup and setup.instrument.slots)
        self.button.setVisible(holder and self._run.phase == "ready")
        if holder and self._run.phase == "ready":
            with suppress(UserError):  # The dialog says what is wrong.
                states.update(each.state for each in Tray(self._instruments.name).slides())
        slot = self._slot_in_turn or self._station.slot
        place = [f"at slot {slot}"] * (slot > 1)
        words = ", ".join([*place, *(f"{n} {state}" for state, n in states.items())])
        self.state.setText(f"Tray: {words}")
        self.setVisible(holder and bool(words))
