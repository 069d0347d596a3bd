"""A field for an identifier, in which a barcode that is read again replaces the last one."""

import re
import time
from collections.abc import Callable

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QMouseEvent
from PyQt6.QtWidgets import QLineEdit

from smearscan.app.case.signatures import person
from smearscan.app.window.barcode import PAUSE_MS
from smearscan.app.window.keystrokes import ENTER, Keystroke, is_barcode
from smearscan.app.window.widgets import not_none


class IdBox(QLineEdit):
    replacing = pyqtSignal()
    """Another barcode is about to take the place of a whole id."""
    strayed = pyqtSignal(str)
    """A barcode of the kind that `after` holds was read here, where the keyboard was led."""

    def __init__(self, after: QLineEdit | None = None) -> None:
        """A barcode that repeats the text of `after` is the same label again, and is dropped."""
        super().__init__()
        self._after, self._run = after, list[Keystroke]()
        self._before = self._entered = ""
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(lambda: self._settle(entered=False))
        self.is_known: Callable[[str], bool] = lambda _: False
        """Whether a barcode is on record as one of the kind that `after` holds."""
        self._clicked_after: str | None = None
        """The text of `after` when a person last chose this box."""

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self._clicked_after = self._after.text() if self._after else None
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        event = not_none(event)
        time_ms = event.timestamp() or 1000 * time.monotonic()
        stroke = Keystroke(event.key(), event.modifiers(), event.text(), time_ms)
        if stroke.key in ENTER:
            other = self._settle(entered=True)
            self._entered, self._run = self.text(), []
            if other and self._after:
                if other != self._after.text().strip():
                    self.strayed.emit(other)
                self._after.returnPressed.emit()
                return
        elif stroke.is_character:
            if not self._run or time_ms - self._run[-1].time_ms > PAUSE_MS:
                self._run, self._before = [], self.text()
                if not self.isModified():  # It was filled in, not typed, and so is whole.
                    self._entered = self._before
            self._run.append(stroke)
            self._pause.start(3 * PAUSE_MS)
        elif stroke.key in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete):
            self._entered, self._run = "", []  # A person is mending it.
        super().keyPressEvent(event)

    def _settle(self, entered: bool) -> str:
        """Undo a doubling. A barcode that belongs in the other field is taken out and returned.

        A reader that sends no Enter may also falter, so then only an exact repeat is undone.
        """
        read = "".join(each.text for each in self._run)
        if not is_barcode(self._run) or read not in self.text():
            return ""
        if self._after:
            code, other = read.strip(), self._after.text()
            led_here = entered and self._clicked_after != other
            alike = _pattern(code) == _pattern(other.strip())
            if code == other.strip() or (led_here and other and (alike or self.is_known(code))):
                self.setText(self._before)
                return code
        if read == self._before or (entered and self._before == self._entered != ""):
            if person(read) != person(self._before):
                self.replacing.emit()
            self.setText(read)
        return ""


def _pattern(code: str) -> str:
    """What the labels of one series share: their letters and signs, or else their length."""
    return re.sub(r"\d" if code.isdigit() else r"\d+", "0", code.casefold())
