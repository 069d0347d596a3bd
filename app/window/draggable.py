"""A painted widget with rubber-band selection."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter

from smearscan.app.window import theme
from smearscan.app.window.graphics import pen
from smearscan.app.window.picture_view import PaintedWidget
from smearscan.app.window.widgets import not_none

CLICK_PX = 5


class Draggable(PaintedWidget):
    def __init__(self, min_height_px: int) -> None:
        super().__init__(min_height_px)
        self.band: QRectF | None = None
        """The rubber band while it is being dragged."""
        self._start = QPointF()
        self.setCursor(Qt.CursorShape.CrossCursor)

    def clicked(self, point: QPointF) -> None:
        raise NotImplementedError

    def dragged(self, box: QRectF) -> None:
        raise NotImplementedError

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self._start = not_none(event).position()

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        self.band = QRectF(self._start, not_none(event).position()).normalized()
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        end, self.band = not_none(event).position(), None
        if (end - self._start).manhattanLength() < CLICK_PX:
            self.clicked(end)
        else:
            self.dragged(QRectF(self._start, end).normalized())
        self.update()


def draw_band(painter: QPainter, box: QRectF) -> None:
    painter.setPen(pen(theme.WARNING))
    painter.setBrush(QColor(240, 199, 94, 36))
    painter.drawRect(box)
