"""What the Set up menu does."""

from dataclasses import replace

from PyQt6.QtCore import QObject, pyqtSignal

from smearscan.app.laboratory.limits_file import with_limits
from smearscan.app.window.banner import Banner
from smearscan.app.window.scan.instrument_bar import InstrumentBar
from smearscan.app.window.scan.set_up.doctor import DoctorDialog
from smearscan.app.window.scan.set_up.limits import LimitsDialog
from smearscan.app.window.scan.set_up.new_stand import NewStandDialog
from smearscan.app.window.scan.station import Station
from smearscan.app.window.widgets import Choice
from smearscan.configs.errors import UserError
from smearscan.configs.instrument import load_instrument


class SetUpTasks(QObject):
    changed = pyqtSignal()
    """The chosen instrument must be read again, and opened if it is not open."""
    limited = pyqtSignal(object)
    """The instrument, with the limits that are now in force."""

    def __init__(
        self, station: Station, bar: InstrumentBar, protocol: Choice, banner: Banner
    ) -> None:
        super().__init__()
        self._station, self._bar, self._protocol, self._banner = station, bar, protocol, banner
        bar.adding.connect(self._add)
        bar.examining.connect(self._examine)
        bar.limiting.connect(self._limit)

    def _add(self) -> None:
        NewStandDialog(self._added, self._banner).open()

    def _added(self, name: str) -> None:
        self._bar.adopt(name)
        self.changed.emit()
        shown = self._bar.choice.currentText()
        sentence = f"{shown} was added. Focus on a stained slide by hand, and run the doctor."
        self._banner.notice(sentence, "Doctor…", self._examine)

    def _examine(self) -> None:
        name, protocol = self._bar.name, self._protocol.value
        if self._bar.set_up.isEnabled():
            DoctorDialog(self._station, name, protocol, self.changed.emit, self._banner).open()

    def _limit(self) -> None:
        name, protocol = self._bar.name, self._protocol.value
        try:
            LimitsDialog(self._station, name, protocol, self._saved, self._banner).open()
        except UserError as error:
            self._banner.fault(str(error))

    def _saved(self, name: str) -> None:
        saved, setup = load_instrument(name, self._protocol.value), self._station.setup
        self._bar.adopt(name)
        if setup is None or self._station.microscope is None:
            self.changed.emit()
        else:
            instrument = with_limits(setup.instrument, saved)
            amended = replace(setup, instrument=instrument)
            self._station.amend(amended, lambda: self.limited.emit(instrument))
