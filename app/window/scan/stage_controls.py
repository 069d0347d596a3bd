"""Moving the stage and the focus by buttons and keys."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtWidgets import QGridLayout, QPushButton, QWidget

from smearscan.app.window.banner import Banner
from smearscan.app.window.scan import moves
from smearscan.app.window.scan.station import Station
from smearscan.app.window.widgets import Action, Choice, button, column, row, shortcut, text
from smearscan.drivers.microscope import Microscope

ARROWS = {"Left": ("←", -1, 0), "Right": ("→", 1, 0), "Up": ("↑", 0, -1), "Down": ("↓", 0, 1)}
STEPS = {"Fine": (0.1, 0.5), "Medium": (0.5, 2.0), "Coarse": (4.0, 8.0)}
"""Step sizes: of the stage in fields, and of the focus in µm."""
STOPPED = "No further move is made. A drive that cannot be halted finishes its move."


class StageControls(QWidget):
    def __init__(self, station: Station, banner: Banner) -> None:
        super().__init__()
        self._station, self._banner = station, banner
        self.step = Choice({name: name for name in STEPS}, columns=len(STEPS))
        self.step.choose("Medium")
        self.keys: dict[str, QPushButton] = {}
        pad = QGridLayout()
        pad.setSpacing(4)
        for key, (arrow, right, down) in ARROWS.items():
            self.keys[key] = button(arrow, partial(self._jog, right, down))
            pad.addWidget(self.keys[key], 1 + down, 1 + right)
        self.keys["Esc"] = button("Stop", station.halt, tip=f"{STOPPED} (Esc)")
        pad.addWidget(self.keys["Esc"], 1, 1)
        self.keys["PgUp"] = button("Closer", partial(self._focus, 1), tip="Page Up")
        self.keys["Home"] = button("Autofocus", self._autofocus, tip="Home")
        self.keys["PgDown"] = button("Farther", partial(self._focus, -1), tip="Page Down")
        focus = column(*(self.keys[key] for key in ("PgUp", "Home", "PgDown")), gap=4)
        hint = (
            "Or click the picture, then move with the arrow keys and focus with Page Up and Down."
        )
        self.setLayout(
            column(row((pad, 3), (focus, 2), gap=14), self.step, text(hint, "quiet", True))
        )
        self.setProperty("role", "clear")

    def key_actions(self) -> dict[str, Action]:
        """By Qt's name of the key. A key does nothing while its button is disabled or hidden."""
        return {key: partial(self._press, key) for key in self.keys}

    def bind_keys(self, within: QWidget) -> None:
        for key, action in self.key_actions().items():
            shortcut(within, key, action)

    def go_to(self, x_um: float, y_um: float) -> None:
        if self.isEnabled():
            self._station.do(lambda microscope: moves.go_to(microscope, x_um, y_um))

    def _press(self, key: str) -> None:
        if self.isVisible():
            self.keys[key].click()

    def _jog(self, right: int, down: int) -> None:
        fields = STEPS[self.step.value][0]
        self._step(lambda microscope: moves.jog(microscope, right * fields, down * fields))

    def _focus(self, closer: int) -> None:
        step_um = STEPS[self.step.value][1]
        self._step(lambda microscope: moves.jog_focus(microscope, closer * step_um))

    def _step(self, move: Callable[[Microscope], None]) -> None:
        # A key that is held down must not pile up moves that go on after it is let go.
        if self._station.commands < 2:
            self._station.do(move)

    def _autofocus(self) -> None:
        if not self._station.commands:
            self._station.do(moves.autofocus, self._focused)

    def _focused(self, found: bool) -> None:
        if not found:
            self._banner.notice("No focus was found here. Move to where there are cells.")
