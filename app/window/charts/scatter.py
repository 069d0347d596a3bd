"""Every object as a dot: a second measurement against the histogram's."""

import math

import cv2
import numpy as np
import pandas as pd
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QColor, QPainter

from smearscan.app.window import theme
from smearscan.app.window.charts.plot import Plot, Ranges
from smearscan.app.window.graphics import to_qimage
from smearscan.app.window.wording import title_and_unit
from smearscan.pipelines.result import Histogram


class ScatterPlot(Plot):
    def __init__(self) -> None:
        super().__init__()
        self._column, self._top = "", 1.0
        self._x = self._y = np.empty(0)

    def set_objects(self, histogram: Histogram, column: str, table: pd.DataFrame) -> None:
        x, y = (table[name].to_numpy(float) for name in (histogram.column, column))
        known = np.isfinite(x + y)
        self.histogram, self._column, self._x, self._y = histogram, column, x[known], y[known]
        self._top = 50 * math.ceil(self._y.max(initial=1) / 50)
        self.update()

    def draw_data(self, painter: QPainter, histogram: Histogram) -> tuple[str, dict[str, float]]:
        area, (low, high) = self.area, self.limits
        width, height = max(1, int(area.width())), max(1, int(area.height()))
        across = ((self._x - low) / (high - low) * width).clip(0, width - 1).astype(int)
        down = ((1 - self._y / self._top) * height).clip(0, height - 1).astype(int)
        dots = np.zeros((height, width), np.uint8)
        dots[down, across] = 1
        cv2.dilate(dots, np.ones((2, 2), np.uint8), dst=dots)
        colours = np.array([(0, 0, 0), QColor(theme.ACCEPTED).getRgb()[:3]], np.uint8)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Lighten)
        painter.drawImage(area.topLeft(), to_qimage(colours[dots]))
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
        title, unit = title_and_unit(self._column)
        marks = {f"{self._top * share:g}": share for share in (0, 0.5, 1)}
        return f"{title} ({unit}) by {histogram.title}", marks

    def brush_box(self, box: QRectF) -> QRectF:
        return box.intersected(self.area)

    def ranges_in(self, box: QRectF, histogram: Histogram) -> Ranges:
        per_px = self._top / self.area.height()
        low, high = ((self.area.bottom() - y) * per_px for y in (box.bottom(), box.top()))
        return super().ranges_in(box, histogram) | {self._column: (max(low, 0), high)}

    def brushed_box(self, histogram: Histogram) -> QRectF:
        left, right = map(self.x_of, self.ranges[histogram.column])
        low, high = self.ranges.get(self._column, (0, math.inf))
        top, bottom = self.y_of(high / self._top), self.y_of(low / self._top)
        return QRectF(QPointF(left, top), QPointF(right, bottom))
