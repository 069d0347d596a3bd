"""Axes over a histogram's range, on which a part can be brushed."""

import math

from PyQt6.QtCore import QLineF, QPointF, QRectF, pyqtSignal
from PyQt6.QtGui import QPainter

from smearscan.app.window import theme
from smearscan.app.window.draggable import Draggable, draw_band
from smearscan.app.window.graphics import LEFT, RIGHT, pen, write
from smearscan.pipelines.result import Histogram

Ranges = dict[str, tuple[float, float]]
"""For each column, the lowest value and the first that is too high."""


class Plot(Draggable):
    brushed = pyqtSignal(object)
    """`Ranges`, which are empty when the brush is taken away."""

    def __init__(self) -> None:
        super().__init__(96)
        self.histogram: Histogram | None = None
        self.ranges: Ranges = {}

    @property
    def area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(36, 22, -6, -17)

    @property
    def limits(self) -> tuple[float, float]:
        return (self.histogram.edges[0], self.histogram.edges[-1]) if self.histogram else (0, 1)

    def x_of(self, value: float) -> float:
        (low, high), area = self.limits, self.area
        return area.left() + area.width() * min(max((value - low) / (high - low), 0), 1)

    def y_of(self, share: float) -> float:
        return self.area.bottom() - self.area.height() * min(max(share, 0), 1)

    def draw_data(self, painter: QPainter, histogram: Histogram) -> tuple[str, dict[str, float]]:
        """Returns the title, and the marks up the side with their share of the height."""
        raise NotImplementedError

    def brush_box(self, box: QRectF) -> QRectF:
        return QRectF(box.left(), self.area.top(), box.width(), self.area.height())

    def ranges_in(self, box: QRectF, histogram: Histogram) -> Ranges:
        """Whole bins. The last one also holds all that lies beyond it."""
        edges = histogram.edges
        low = max((e for e in edges[:-1] if self.x_of(e) <= box.left()), default=edges[0])
        high = min((e for e in edges[1:-1] if self.x_of(e) > box.right()), default=math.inf)
        return {histogram.column: (low, high)}

    def brushed_box(self, histogram: Histogram) -> QRectF:
        low, high = self.ranges[histogram.column]
        return self.brush_box(QRectF(self.x_of(low), 0, self.x_of(high) - self.x_of(low), 0))

    def clicked(self, point: QPointF) -> None:
        self.brushed.emit({})

    def dragged(self, box: QRectF) -> None:
        if self.histogram:
            self.brushed.emit(self.ranges_in(box, self.histogram))

    def draw(self, painter: QPainter, box: QRectF) -> None:
        if (histogram := self.histogram) is None:
            return
        area = self.area
        for mark in histogram.marks:
            x = self.x_of(mark)
            painter.setPen(pen(theme.EDGE))
            painter.drawLine(QLineF(x, area.top(), x, area.bottom() + 2))
            write(painter, QRectF(x - 14, area.bottom() + 2, 28, 14), f"{mark:g}", theme.QUIET)
        painter.setPen(pen(theme.FAINT))
        painter.drawLine(area.bottomLeft(), area.bottomRight())
        title, marks = self.draw_data(painter, histogram)
        write(painter, QRectF(0, 0, box.width(), 14), title, theme.QUIET, LEFT)
        for words, share in marks.items():
            write(painter, QRectF(0, self.y_of(share) - 7, 33, 14), words, theme.QUIET, RIGHT)
        if self.band:
            draw_band(painter, self.brush_box(self.band))
        elif self.ranges:
            draw_band(painter, self.brushed_box(histogram))
