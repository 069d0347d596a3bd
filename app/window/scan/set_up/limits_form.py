"""The boxes in which a stand's limits and places are entered."""

from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QGridLayout, QLineEdit, QPushButton, QWidget

from smearscan.app.laboratory.stand_limits import PLACES, Entries, StandLimits
from smearscan.app.window.widgets import button, combo, row, text

DIRECTIONS = {"Not chosen": None, "rising z": 1, "falling z": -1}
ADVICE = {
    "travel_0": "In µm. Steer to a place and press Here, or type it. Keep clear of the stage's "
    "end stops and of the slide's clip. To steer beyond a limit, first save a wider one.",
    "z_min_um": "Until z has limits, the buttons keep near where you last focused by hand: "
    "turn the knob to go farther. Stay well short of the objective's working distance.",
    "load_xy_um": "Optional: where slides are changed, and what is usually scanned.",
}
"""Shown above these places."""
DIRECTION_ADVICE = (
    "Closer and Farther may be swapped until this is saved. "
    "Back the objective off with the knob: if z falls, choose rising z."
)


class LimitsForm(QWidget):
    marking = pyqtSignal(str)
    """The present position is wanted for this place."""

    def __init__(self, limits: StandLimits) -> None:
        super().__init__()
        self.boxes: dict[str, list[QLineEdit]] = {}
        self.here: dict[str, QPushButton] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 6, 0)
        self._grid.setSpacing(4)
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(1, 1)
        for name, entry in limits.entries.items():
            self.boxes[name] = [QLineEdit(words) for words in entry]
        self.direction = combo(6)
        for title, way in DIRECTIONS.items():
            self.direction.addItem(title, way)
        self.direction.setCurrentIndex(list(DIRECTIONS.values()).index(limits.z_towards_slide))
        for name in PLACES:
            self._add_place(name)
            if name == "z_max_um":
                self._advise(DIRECTION_ADVICE)
                line = self._grid.rowCount()
                self._grid.addWidget(text("The slide is approached by", wrap=True), line, 0)
                self._grid.addWidget(self.direction, line, 1, 1, 2)
        self._grid.setRowStretch(self._grid.rowCount(), 1)
        self.setProperty("role", "clear")

    @property
    def entries(self) -> Entries:
        return {name: tuple(box.text() for box in boxes) for name, boxes in self.boxes.items()}

    @property
    def limits(self) -> StandLimits:
        return StandLimits.entered(self.entries, self.direction.currentData())

    def enter(self, name: str, entry: tuple[str, ...]) -> None:
        for box, words in zip(self.boxes[name], entry, strict=True):
            box.setText(words)

    def _advise(self, words: str) -> None:
        self._grid.addWidget(text(words, "quiet", True), self._grid.rowCount(), 0, 1, 3)

    def _add_place(self, name: str) -> None:
        title, axes = PLACES[name]
        if name in ADVICE:
            self._advise(ADVICE[name])
        for box, axis in zip(self.boxes[name], axes, strict=True):
            box.setPlaceholderText(axis)
            box.setAccessibleName(f"{title}, {axis}")
            box.setMinimumWidth(box.fontMetrics().horizontalAdvance("-000000.0"))
        mark = partial(self.marking.emit, name)
        self.here[name] = button("Here", mark, tip="Use the present position.")
        line = self._grid.rowCount()
        self._grid.addWidget(text(title, wrap=True), line, 0)
        self._grid.addLayout(row(*self.boxes[name], gap=4), line, 1)
        self._grid.addWidget(self.here[name], line, 2)
