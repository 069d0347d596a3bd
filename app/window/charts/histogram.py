"""The histogram, on a scale that shows one nucleus beside a peak of thousands."""

import math
from itertools import pairwise

from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QColor, QPainter

from smearscan.app.window import theme
from smearscan.app.window.charts.plot import Plot
from smearscan.pipelines.result import Histogram


class HistogramPlot(Plot):
    def draw_data(self, painter: QPainter, histogram: Histogram) -> tuple[str, dict[str, float]]:
        most = max(10, *histogram.counts)

        def share(count: int) -> float:
            return math.log1p(count) / math.log1p(most)

        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for (low, high), count in zip(pairwise(histogram.edges), histogram.counts, strict=True):
            if count:
                corner = QPointF(self.x_of(low), self.y_of(share(count)))
                bar = QRectF(corner, QPointF(self.x_of(high), self.y_of(0)))
                painter.fillRect(bar, QColor(theme.ACCEPTED))
        decades = [10**power for power in range(int(math.log10(most)) + 1)]
        marks = {str(n) if n < 1000 else f"{n // 1000}k": share(n) for n in decades}
        return f"Count by {histogram.title}", marks
