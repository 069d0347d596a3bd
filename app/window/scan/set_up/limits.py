"""The dialog for a stand's limits, with a live view and stage controls."""

from collections.abc import Callable, Sequence
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from smearscan.app.io.logs import sentence_for
from smearscan.app.laboratory.limits_file import Unconfirmed, overrides, save_limits
from smearscan.app.laboratory.stand_limits import StandLimits, entry_at
from smearscan.app.window.banner import Banner
from smearscan.app.window.dialog import Dialog, ask
from smearscan.app.window.message import Message
from smearscan.app.window.picture_view import PictureView
from smearscan.app.window.scan.live import LiveFrame
from smearscan.app.window.scan.meter import FocusMeter
from smearscan.app.window.scan.set_up.limits_form import LimitsForm
from smearscan.app.window.scan.stage_controls import StageControls
from smearscan.app.window.scan.station import Station
from smearscan.app.window.screen import MIN_WINDOW
from smearscan.app.window.widgets import button, card, column, panel, row, scrolling, set_message
from smearscan.configs.errors import UserError
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.frame import Position
from smearscan.drivers.microscope import Microscope

CLOSED = "The microscope is not open. Limits can still be typed."
RISK = "A wrong limit can drive the objective into the slide."


class LimitsDialog(Dialog):
    """`saved` is given the instrument's name, which changes if a bare `.cfg` was copied."""

    def __init__(
        self,
        station: Station,
        name: str,
        protocol: str,
        saved: Callable[[str], object],
        parent: QWidget,
    ) -> None:
        instrument = load_instrument(name, protocol)
        super().__init__(f"Limits of {instrument.name}", parent)
        self._station, self._name, self._protocol, self._saved = station, name, protocol, saved
        self.form, self.banner = LimitsForm(StandLimits.of(instrument)), Banner()
        self.live, self.meter, self.place = PictureView(80), FocusMeter(), Message(max_lines=5)
        self.stage_controls = StageControls(station, self.banner)
        self.save = button("Save", self._begin_saving, "primary", "Nothing moves.")
        self.leave = button("Close", self.accept)
        self._arrange(" ".join(overrides(instrument, protocol)))
        self._kept = self._entered()
        self.stage_controls.bind_keys(self.live)
        self.form.marking.connect(self._mark)
        station.previewed.connect(self._show_preview)
        station.failed.connect(self.banner.fault)
        station.changed.connect(self._show_state)
        self._show_state()
        self.fill_window()
        self.resize(self.size().expandedTo(MIN_WINDOW))

    def done(self, result: int) -> None:
        self._station.halt()
        question = "These limits are not saved."
        if self._entered() == self._kept or ask(self, question, "Discard", cancel="Go back"):
            super().done(result)

    def _arrange(self, note: str) -> None:
        self.live.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        steering = card(self.place, self.meter, self.problem, self.stage_controls)
        side = scrolling(panel(column(steering, None)))
        side.setFixedWidth(310)
        left = scrolling(self.form)
        left.setMinimumWidth(350)
        body = row((left, 1), (self.live, 1), side)
        buttons = row((Message(note, "warning", 2), 1), self.save, self.leave)
        self.setLayout(column((body, 1), self.banner, buttons, margin=12))

    def _entered(self) -> object:
        return self.form.entries, self.form.direction.currentData()

    def _mark(self, name: str) -> None:
        def arrived(position: Position) -> None:
            if not self.closed:
                self.form.enter(name, entry_at(name, position))

        self._station.do(Microscope.position, arrived)

    def _begin_saving(self) -> None:
        entered = self._entered()
        try:
            save = partial(self._save, self.form.limits, entered)
        except UserError as error:
            self._refused(error)
            return
        if self._station.microscope:
            self._station.do(Microscope.position, save, self._refused)
        else:
            save(None)

    def _save(
        self,
        limits: StandLimits,
        entered: object,
        position: Position | None,
        confirmed: Sequence[str] = (),
    ) -> None:
        if self.closed:
            return
        try:
            self._name = save_limits(self._name, self._protocol, limits, position, confirmed)
        except Unconfirmed as wider:
            question = "\n\n".join([*wider.changes, RISK])
            if ask(self, question, "Save these limits", cancel="Go back"):
                self._save(limits, entered, position, wider.changes)
            else:
                self.banner.notice("Not saved.")
        except UserError as error:
            self._refused(error)
        else:
            self._kept = entered
            self.banner.notice(f"Saved in {load_instrument(self._name).file}.")
            self._saved(self._name)

    def _refused(self, error: BaseException) -> None:
        if not self.closed:
            self.banner.fault(f"Not saved. {sentence_for(error)}")

    def _show_state(self) -> None:
        opened = self._station.microscope is not None
        for part in (self.stage_controls, *self.form.here.values()):
            part.setEnabled(opened)
        self.save.setEnabled(not self._station.commands)
        if not opened:
            self.place.setText(CLOSED)

    def _show_preview(self, preview: LiveFrame) -> None:
        self.live.set_image(preview.picture)
        self.meter.set_value(preview.sharpness)
        set_message(self.problem, preview.warning)
        if microscope := self._station.microscope:
            limits = microscope.limits
            self.place.setText(
                "x {:.0f}, y {:.0f}, z {:.1f} µm\n".format(*preview.place_um)
                + f"z is now kept from {limits.z_min_um:.1f} to {limits.z_max_um:.1f} µm."
            )
