"""One figure over a patient's films."""

from dataclasses import dataclass
from datetime import datetime

from PyQt6.QtCore import QLineF, QPointF, QRectF
from PyQt6.QtGui import QColor, QPainter, QPolygonF

from smearscan.app.exports.charts import round_ticks
from smearscan.app.window import theme
from smearscan.app.window.graphics import LEFT, RIGHT, pen, write
from smearscan.app.window.picture_view import PaintedWidget
from smearscan.pipelines.panels import Figure

LEGEND = "Bars are 95 % intervals. A hollow dot is not signed."


@dataclass(frozen=True)
class TrendPoint:
    time: datetime
    figure: Figure
    signed: bool


class Trend(PaintedWidget):
    def __init__(self) -> None:
        super().__init__(70)
        self.points: list[TrendPoint] = []

    def show_points(self, points: list[TrendPoint]) -> None:
        """In the order of time. Those without a value are left out."""
        self.points = [each for each in points if each.figure.value is not None]
        self.update()

    def draw(self, painter: QPainter, box: QRectF) -> None:
        if not (points := self.points):
            return
        line, first = painter.fontMetrics().height(), points[0]
        values = [float(each.figure.value or 0) for each in points]
        limits = [limit for each in points for limit in each.figure.interval or ()]
        top = max(*values, *limits, 0) or 1
        ticks = round_ticks(min(0, *values), top)
        area = box.adjusted(80, 1.8 * line, -40, -1.5 * line)
        span = points[-1].time - first.time

        def place(time: datetime, value: float) -> QPointF:
            across = (time - first.time) / span if span else 0.5
            up = (value - ticks[0]) / (ticks[-1] - ticks[0])
            return QPointF(area.left() + across * area.width(), area.bottom() - up * area.height())

        title = ", ".join(filter(None, (first.figure.title, first.figure.unit)))
        write(painter, QRectF(0, 0, box.width(), line), f"{title}. {LEGEND}", theme.QUIET, LEFT)
        for tick in ticks:
            y = place(first.time, tick).y()
            write(painter, QRectF(0, y - line / 2, 44, line), f"{tick:g}", theme.QUIET, RIGHT)
            painter.setPen(pen(theme.EDGE))
            painter.drawLine(QLineF(50, y, box.right(), y))
        dots = [place(each.time, value) for each, value in zip(points, values, strict=True)]
        painter.setPen(pen(theme.ACCEPTED, 1.5))
        painter.drawPolyline(QPolygonF(dots))
        free_from = box.right() + 80
        for each, dot in zip(points[::-1], dots[::-1], strict=True):
            painter.setPen(pen(theme.ACCEPTED, 1.5))
            if interval := each.figure.interval:
                painter.drawLine(QLineF(*(place(each.time, limit) for limit in interval)))
            painter.setBrush(QColor(theme.ACCEPTED if each.signed else theme.GROUND))
            painter.drawEllipse(dot, 4.5, 4.5)
            if dot.x() < free_from - 80:
                label = QRectF(dot.x() - 40, area.bottom() + 5, 80, line)
                write(painter, label, str(each.time.date()), theme.QUIET)
                free_from = dot.x()
