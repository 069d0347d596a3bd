"""Whichever charts a result has, one under another. They scroll where room is short."""

from collections.abc import Container

import pandas as pd
from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QFrame, QScrollArea, QWidget

from smearscan.app.exports.charts import Chart, charts_of
from smearscan.app.window.charts.plot import Plot, Ranges
from smearscan.app.window.widgets import column, not_none
from smearscan.pipelines.panels import Shares
from smearscan.pipelines.result import Result


class ResultCharts(QScrollArea):
    brushed = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.plots: dict[str, Plot] = {}
        """By their panels' keys."""
        self._ranges: Ranges = {}
        self._column, sheet = column(), QWidget()
        sheet.setLayout(self._column)
        self.setWidget(sheet)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for widget in (self, not_none(self.viewport()), sheet):
            widget.setProperty("role", "clear")

    def show_result(self, result: Result, table: pd.DataFrame | None = None) -> None:
        """Scatter plots and brushing need the `table` of objects."""
        self.show_charts(charts_of(result, table), () if table is None else table.columns)

    def show_charts(self, offered: list[Chart], columns: Container[str]) -> None:
        """A chart over one of `columns` can be brushed."""
        charts = {chart.panel.key: chart for chart in offered if not chart.panel.report_only}
        if list(charts) != list(self.plots):
            for plot in self.plots.values():
                self._column.removeWidget(plot)
                plot.hide()
                plot.deleteLater()
            self.plots = {key: Plot(chart) for key, chart in charts.items()}
            for plot in self.plots.values():
                plot.brushed.connect(self.brushed)
                self._column.addWidget(plot)
            self.show_brush(self._ranges)
        for key, chart in charts.items():
            brushable = not isinstance(chart.panel, Shares) and chart.panel.x.column in columns
            self.plots[key].set_chart(chart, brushable)

    def show_brush(self, ranges: Ranges) -> None:
        self._ranges = ranges
        for plot in self.plots.values():
            plot.ranges = ranges
            plot.update()
