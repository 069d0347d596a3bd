"""The part of the slide to scan: one of the instrument's presets, or one drawn on the map."""

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from smearscan.app.window.widgets import combo, row, text
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.configs.instrument import Instrument


class RegionChoice(QWidget):
    changed = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.choice = combo()
        self.choice.setPlaceholderText("Drag on the map")
        self.choice.currentIndexChanged.connect(lambda: self.changed.emit(self.region))
        self.setLayout(row(text("Region", "heading"), (self.choice, 1), gap=24))
        self.setProperty("role", "clear")
        self._presets = 0
        self._needed = False

    @property
    def region(self) -> Region | None:
        region: Region | None = self.choice.currentData()
        return region

    def required(self) -> Region | None:
        if self._needed and self.region is None:
            raise UserError("Drag on the slide map to draw the region to scan.")
        return self.region

    def offer(self, instrument: Instrument) -> None:
        usual = {"Usual region": instrument.default_region} if instrument.default_region else {}
        self.choice.clear()
        for title, region in (usual | instrument.regions).items():
            self.choice.addItem(title, region)
        self.choice.setCurrentIndex(0 if usual else -1)
        self._presets, self._needed = self.choice.count(), not instrument.manual
        self.setVisible(self._needed)

    def set_drawn(self, region: Region) -> None:
        size_mm = (region.x1_um - region.x0_um) / 1000, (region.y1_um - region.y0_um) / 1000
        self.choice.removeItem(self._presets)
        self.choice.addItem("Drawn, {:.1f} × {:.1f} mm".format(*size_mm), region)
        self.choice.setCurrentIndex(self._presets)
