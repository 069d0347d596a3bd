"""The differential as bars, each with its 95 % interval."""

from collections.abc import Sequence

from PyQt6.QtCore import QLineF, QRectF
from PyQt6.QtGui import QColor, QPainter

from smearscan.app.window import theme
from smearscan.app.window.graphics import LEFT, RIGHT, pen, write
from smearscan.app.window.picture_view import Drawing
from smearscan.pipelines.result import Figure

LEAST_ROW_PX, MOST_ROW_PX, VALUE_PX = 17, 38, 50


class DifferentialChart(Drawing):
    def __init__(self) -> None:
        super().__init__(0)
        self.figures: Sequence[Figure] = ()

    def set_figures(self, figures: Sequence[Figure]) -> None:
        self.figures = figures
        self.setMinimumHeight(LEAST_ROW_PX * (len(figures) + 1))
        self.setMaximumHeight(MOST_ROW_PX * (len(figures) + 1))
        self.update()

    def draw(self, painter: QPainter, box: QRectF) -> None:
        if not self.figures:
            return
        step = box.height() / (len(self.figures) + 1)
        line = QRectF(0, 0, box.width(), step)
        write(painter, line, "Differential, with 95 % intervals", theme.QUIET, LEFT)
        left = 6 + max(painter.fontMetrics().horizontalAdvance(f.title) for f in self.figures)
        most = max(figure.interval[1] if figure.interval else 1 for figure in self.figures)
        scale = (box.width() - left - VALUE_PX) / most
        for figure in self.figures:
            line.translate(0, step)
            colour, middle = theme.TEXT if figure.value else theme.QUIET, line.center().y()
            write(painter, line, figure.title, colour, LEFT)
            write(painter, line, figure.text, colour, RIGHT)
            bar = QRectF(left, middle - 0.3 * step, (figure.value or 0) * scale, 0.6 * step)
            painter.fillRect(bar, QColor(theme.ACCENT))
            if figure.interval:
                low, high = (left + end * scale for end in figure.interval)
                painter.setPen(pen(theme.TEXT))
                painter.drawLine(QLineF(low, middle, high, middle))
