"""The focus meter: a sharpness bar with a peak-hold mark."""

import time

from PyQt6.QtCore import QLineF, QRectF
from PyQt6.QtGui import QColor, QPainter

from smearscan.app.window import theme
from smearscan.app.window.graphics import LEFT, pen, set_font, write
from smearscan.app.window.picture_view import PaintedWidget

TITLE_PX = 48
PEAK_HOLD_S = 20


class FocusMeter(PaintedWidget):
    def __init__(self) -> None:
        super().__init__(22)
        self.setMaximumHeight(22)
        self.value = self._best = self._best_at = 0.0
        self.setToolTip("Focus until the bar is longest. The white mark is the recent best.")

    def set_value(self, value: float) -> None:
        now, self.value = time.monotonic(), value
        if value >= self._best or now - self._best_at > PEAK_HOLD_S:
            self._best, self._best_at = value, now
        self.update()

    def draw(self, painter: QPainter, box: QRectF) -> None:
        set_font(painter, 13)
        write(painter, box, "Focus", theme.TEXT, LEFT)
        track = box.adjusted(TITLE_PX, 5, -2, -5)
        painter.fillRect(track, QColor(theme.RAISED))
        bar = track.adjusted(0, 0, (self.value - 1) * track.width(), 0)
        painter.fillRect(bar, QColor(theme.ACCEPTED))
        painter.setPen(pen(theme.TEXT, 2))
        x = track.left() + self._best * track.width()
        painter.drawLine(QLineF(x, 1, x, box.bottom() - 1))
