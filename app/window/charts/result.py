"""Whichever charts a result has."""

import pandas as pd
from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from smearscan.app.window.charts.differential import DifferentialChart
from smearscan.app.window.charts.histogram import HistogramPlot
from smearscan.app.window.charts.plot import Ranges
from smearscan.app.window.charts.scatter import ScatterPlot
from smearscan.app.window.widgets import column
from smearscan.pipelines.result import Result


class ResultCharts(QWidget):
    brushed = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.histogram, self.scatter = HistogramPlot(), ScatterPlot()
        self.differential = DifferentialChart()
        self.setLayout(column(self.histogram, self.scatter, self.differential))
        self.setProperty("role", "clear")
        for plot in (self.histogram, self.scatter):
            plot.brushed.connect(self.brushed)
        self.show_result(Result(verdict=None))

    def show_result(self, result: Result, table: pd.DataFrame | None = None) -> None:
        """The scatter plot needs the `table` of objects."""
        histogram = self.histogram.histogram = result.histogram
        self.histogram.setVisible(histogram is not None)
        self.histogram.update()
        self.differential.setVisible(bool(result.differential))
        self.differential.set_figures(result.differential)
        second = histogram.scatter_column if histogram else None
        if histogram and second and table is not None and second in table:
            self.scatter.set_objects(histogram, second, table)
            self.scatter.show()
        else:
            self.scatter.hide()

    def show_brush(self, ranges: Ranges) -> None:
        for plot in (self.histogram, self.scatter):
            plot.ranges = ranges
            plot.update()
