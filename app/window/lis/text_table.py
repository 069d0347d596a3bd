"""A read-only table of texts, which costs no more than the rows in view."""

from collections.abc import Sequence

from PyQt6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PyQt6.QtWidgets import QTableView

from smearscan.app.window.widgets import not_none

Rows = Sequence[Sequence[str]]
MEASURED_ROWS = 50
"""The columns are made wide enough for this many."""
_ROOT, _TEXT = QModelIndex(), Qt.ItemDataRole.DisplayRole


class TextTable(QTableView):
    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__()
        self._texts = _Texts(titles)
        self.setModel(self._texts)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        not_none(self.verticalHeader()).hide()
        header = not_none(self.horizontalHeader())
        header.setStretchLastSection(True)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setResizeContentsPrecision(MEASURED_ROWS)

    @property
    def rows(self) -> Rows:
        return self._texts.rows

    def fill(self, rows: Rows) -> None:
        self._texts.beginResetModel()
        self._texts.rows = rows
        self._texts.endResetModel()
        for place in range(self._texts.columnCount() - 1):
            self.resizeColumnToContents(place)


class _Texts(QAbstractTableModel):
    def __init__(self, titles: Sequence[str]) -> None:
        super().__init__()
        self._titles = titles
        self.rows: Rows = []

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: QModelIndex = _ROOT) -> int:
        return len(self._titles)

    def headerData(self, section: int, way: Qt.Orientation, role: int = _TEXT) -> str | None:
        return self._titles[section] if (role, way) == (_TEXT, Qt.Orientation.Horizontal) else None

    def data(self, index: QModelIndex, role: int = _TEXT) -> str | None:
        return self.rows[index.row()][index.column()] if role == _TEXT else None
