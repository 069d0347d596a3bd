"""The choice of instrument, the Set up menu, and the Unload, Daily check and Calibrate buttons."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QFileDialog, QMenu, QWidget

from smearscan.app.window import preferences
from smearscan.app.window.widgets import button, column, combo, not_none, row, text
from smearscan.configs.errors import UserError
from smearscan.configs.instrument import load_instrument
from smearscan.configs.settings import SHIPPED, named_files


class InstrumentBar(QWidget):
    chosen = pyqtSignal()
    loading = pyqtSignal()
    calibrating = pyqtSignal()
    checking = pyqtSignal()
    adding = pyqtSignal()
    examining = pyqtSignal()
    limiting = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.choice = combo()
        self._list()
        not_none(self.choice.view()).setMinimumWidth(420)
        self.name = ""
        self.choose(preferences.read("instrument", _first_choice()))
        self.choice.activated.connect(self._activated)
        self.stamp = text("SIMULATED", "stamp")
        self.load = button("Unload", self.loading.emit, tip="The stage is lowered first.")
        self.calibrate = button("Calibrate…", self.calibrating.emit)
        self.check = button("Daily check", self.checking.emit, tip="Scan the control slide.")
        self.menu = QMenu(self)
        self.menu.addAction("&Add a stand…", self.adding.emit)
        self.menu.addAction("&Doctor…", self.examining.emit)
        self.limits = not_none(self.menu.addAction("&Limits…", self.limiting.emit))
        self.set_up = button(
            "Set up", self._show_menu, tip="Add a stand, check it, set its limits."
        )
        heading = row(text("Microscope", "heading"), self.set_up, None, self.stamp)
        heading.setAlignment(self.stamp, Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(
            column(heading, self.choice, row(self.load, self.check, self.calibrate, gap=4), gap=6)
        )
        self.setProperty("role", "clear")
        self.stamp.hide()

    def choose(self, name: str) -> None:
        if self.choice.findData(name) < 0:
            self.choice.insertItem(0, Path(name).name, name)
        self.name = name
        self.choice.setCurrentIndex(self.choice.findData(name))

    def adopt(self, name: str) -> None:
        """Select an instrument whose file was just written, and remember it."""
        self._list()
        self.choose(name)
        preferences.write("instrument", name)

    def _list(self) -> None:
        self.choice.clear()
        for name, title in listed_instruments():
            self.choice.addItem(title, name)
        self.choice.addItem("From a file…", None)

    def _show_menu(self) -> None:
        self.menu.popup(self.set_up.mapToGlobal(self.set_up.rect().bottomLeft()))

    def _activated(self) -> None:
        name = self.choice.currentData()
        if name is None:
            name = ask_for_file(self)
        self.choose(name or self.name)
        if name:
            preferences.write("instrument", name)
            self.chosen.emit()


def ask_for_file(parent: QWidget) -> str:
    kinds = "Instruments and Micro-Manager configurations (*.toml *.cfg)"
    return QFileDialog.getOpenFileName(parent, "Choose a microscope", "", kinds)[0]


def listed_instruments() -> Iterator[tuple[str, str]]:
    for name, path in named_files("instruments").items():
        title = ""
        with suppress(UserError):  # It is said when the instrument is chosen.
            title = load_instrument(name).title
        # A copy keeps its original's title, and is known by the name that the user gave it.
        yield name, title if title and path.is_relative_to(SHIPPED) else path.stem


def _first_choice() -> str:
    """The name of the laboratory's first instrument file, or else the demo's."""
    own = (name for name, path in named_files("instruments").items() if SHIPPED not in path.parents)
    return next(own, "demo")
