"""Text of any length, in a box whose size is bounded."""

import math

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtWidgets import QSizePolicy, QTextEdit

from smearscan.app.window.widgets import not_none


class Message(QTextEdit):
    """Plain text that wraps, takes up to `max_lines`, and scrolls beyond that.

    Unlike a label it never needs more than one line, so its text cannot enlarge a window.
    """

    def __init__(self, words: str = "", role: str = "", max_lines: int = 3) -> None:
        super().__init__()
        self._max_lines, self._document = max_lines, not_none(self.document())
        self._document.setDocumentMargin(0)
        self.setReadOnly(True)
        self.setProperty("role", role)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        not_none(self._document.documentLayout()).documentSizeChanged.connect(self.updateGeometry)
        self.setText(words)

    def text(self) -> str:
        return self.toPlainText()

    def setText(self, text: str | None) -> None:
        """Never read as markup."""
        if text != self.text():
            self.setPlainText(text)

    def sizeHint(self) -> QSize:
        line_px = self.minimumSizeHint().height()
        needed_px = math.ceil(self._document.size().height())
        return QSize(200, max(line_px, min(needed_px, self._max_lines * line_px)))

    def minimumSizeHint(self) -> QSize:
        return QSize(40, self.fontMetrics().lineSpacing() + 1)
