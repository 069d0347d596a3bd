"""Painting one chart, on which a range can be brushed."""

import math

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QPainter

from smearscan.app.exports.charts import Chart
from smearscan.app.window import theme
from smearscan.app.window.draggable import Draggable, draw_band
from smearscan.app.window.graphics import LEFT, RIGHT, pen, to_qimage, write
from smearscan.pipelines.panels import Histogram, ScatterPlot, Shares

Ranges = dict[str, tuple[float, float]]
"""For each column, the lowest value and the first that is too high."""
LEAST_PX, GAP_PX, TICKS_PX, DOT_PX = 80, 6, 36, 2
TALLEST_ROW = 2.2
"""In lines of text."""


class Plot(Draggable):
    brushed = pyqtSignal(object)
    """`Ranges`, which are empty when the brush is taken away."""

    def __init__(self, chart: Chart) -> None:
        super().__init__(LEAST_PX)
        self.ranges: Ranges = {}
        self.set_chart(chart, brushable=False)

    def set_chart(self, chart: Chart, brushable: bool) -> None:
        self.chart, self._brushable = chart, brushable
        self.setCursor(Qt.CursorShape.CrossCursor if brushable else Qt.CursorShape.ArrowCursor)
        if chart.row_values:
            least = self.fontMetrics().height() * (len(chart.row_values) + 1) + GAP_PX
            self.setMinimumHeight(least)
            self.setMaximumHeight(round(TALLEST_ROW * least))
        self.update()

    @property
    def area(self) -> QRectF:
        """What the labels leave. Rows state their values, and so need no axis below."""
        metrics, chart = self.fontMetrics(), self.chart
        width, line = metrics.horizontalAdvance, metrics.height()
        left = max(TICKS_PX, GAP_PX + max(map(width, chart.y.ticks.values())))
        last_tick = [*chart.x.ticks.values()][-1]
        right = max((GAP_PX + width(text) for text in chart.row_values), default=0)
        below = 0 if chart.row_values else line + 2
        right = right or width(last_tick) // 2 + 1
        return QRectF(self.rect()).adjusted(left, line + GAP_PX, -right, -below)

    def point(self, x: float, y: float) -> QPointF:
        """Where these values lie in the widget."""
        return _place(self.area, self.chart.x.fraction(x), self.chart.y.fraction(y))

    def clicked(self, point: QPointF) -> None:
        if self._brushable:
            self.brushed.emit({})

    def dragged(self, box: QRectF) -> None:
        if self._brushable:
            self.brushed.emit(self._ranges_in(box))

    def _ranges_in(self, box: QRectF) -> Ranges:
        """A histogram gives whole bins. The end of x also stands for all that lies beyond it."""
        area, x, y = self.area, self.chart.x, self.chart.y
        low, high = (x.value((at - area.left()) / area.width()) for at in (box.left(), box.right()))
        match self.chart.panel:
            case Histogram(edges=edges) as panel:
                low = max((edge for edge in edges[:-1] if edge <= low), default=edges[0])
                high = min((edge for edge in edges[1:-1] if edge > high), default=math.inf)
                return {panel.x.column: (low, high)}
            case ScatterPlot() as panel:
                bottom, top = (
                    y.value((area.bottom() - at) / area.height())
                    for at in (box.bottom(), box.top())
                )
                across = min(low, x.high), high if high < x.high else math.inf
                return {panel.x.column: across, panel.y.column: (bottom, top)}
        return {}

    def _brush(self) -> QRectF | None:
        """The box under way, or else the ranges in force, as far as they are on these axes."""
        panel, area, y = self.chart.panel, self.area, self.chart.y
        if isinstance(panel, Shares) or not self._brushable:
            return None
        if self.band and isinstance(panel, ScatterPlot):
            return self.band.intersected(area)
        if self.band:
            return QRectF(self.band.left(), area.top(), self.band.width(), area.height())
        if panel.x.column not in self.ranges:
            return None
        left, right = self.ranges[panel.x.column]
        up = self.ranges.get(panel.y.column) if isinstance(panel, ScatterPlot) else None
        bottom, top = up or (y.low, y.high)
        return QRectF(self.point(left, top), self.point(right, bottom))

    def draw(self, painter: QPainter, box: QRectF) -> None:
        chart, area = self.chart, self.area
        self._draw_axes(painter, box, area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        colour = QColor(theme.ACCENT if chart.row_values else theme.ACCEPTED)
        for left, bottom, right, top in chart.bars.tolist():
            painter.fillRect(QRectF(_place(area, left, top), _place(area, right, bottom)), colour)
        painter.setPen(pen(theme.TEXT))
        for left, right, height in chart.whiskers.tolist():
            painter.drawLine(QLineF(_place(area, left, height), _place(area, right, height)))
        if len(chart.dots):
            _draw_dots(painter, area, chart)
        if brush := self._brush():
            draw_band(painter, brush)

    def _draw_axes(self, painter: QPainter, box: QRectF, area: QRectF) -> None:
        chart, line = self.chart, self.fontMetrics().height()
        write(painter, QRectF(0, 0, box.width(), line), chart.caption, theme.QUIET, LEFT)
        last_top = math.inf
        for number, (height, text) in enumerate(chart.y.labels):
            row = QRectF(0, _place(area, 0, height).y() - line / 2, box.width(), line)
            if chart.row_values:
                ink = theme.TEXT if chart.bars[number, 2] > 0 else theme.QUIET
                write(painter, row, text, ink, LEFT)
                write(painter, row, chart.row_values[number], ink, RIGHT)
            elif last_top - row.top() >= self.fontMetrics().ascent():
                last_top = row.top()
                row.setRight(area.left() - 3)
                write(painter, row, text, theme.QUIET, RIGHT)
        if chart.row_values:
            return
        for across, text in chart.x.labels:
            foot = _place(area, across, 0)
            write(painter, QRectF(foot.x() - 40, foot.y() + 2, 80, line), text, theme.QUIET)
        painter.setPen(pen(theme.EDGE))
        for across in chart.x.fraction(chart.guides).tolist():
            painter.drawLine(_place(area, across, 0), _place(area, across, 1))
        painter.setPen(pen(theme.FAINT))
        painter.drawLine(area.bottomLeft(), area.bottomRight())


def _place(area: QRectF, across: float, up: float) -> QPointF:
    return QPointF(area.left() + across * area.width(), area.bottom() - up * area.height())


def _draw_dots(painter: QPainter, area: QRectF, chart: Chart) -> None:
    dots = chart.dot_mask(max(1, int(area.width())), max(1, int(area.height())), DOT_PX)
    colours = np.array([(0, 0, 0), QColor(theme.ACCEPTED).getRgb()[:3]], np.uint8)
    painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Lighten)
    painter.drawImage(area.topLeft(), to_qimage(colours[dots]))
    painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
