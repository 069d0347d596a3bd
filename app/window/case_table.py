"""Worklist entries as a table."""

import html
from typing import Any

from PyQt6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PyQt6.QtGui import QColor, QFont

from smearscan.app.case.entry import Entry
from smearscan.app.case.entry_text import result_text, status_text
from smearscan.app.laboratory.housekeeping import size_text
from smearscan.app.window import theme
from smearscan.app.window.wording import protocol_settings

TITLES = (
    "Result",
    "Slide",
    "Patient",
    "Accession",
    "Protocol",
    "Cells",
    "Size",
    "Scanned",
    "Status",
)
_ROOT = QModelIndex()
Role = Qt.ItemDataRole
_TEXTS = {Role.DisplayRole, Role.ToolTipRole}
_ANSWERED = {*_TEXTS, Role.ForegroundRole, Role.FontRole}
_NO_ROW = -1, ()


class CaseTable(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self.replaced: set[str] = set()
        """The uuids of the cases that have a rescan."""
        self._described: tuple[int, tuple[str, ...]] = _NO_ROW
        self._protocols = {name: each.title for name, each in protocol_settings().items()}

    def set_entries(self, entries: list[Entry]) -> None:
        self.beginResetModel()
        self.entries, self._described = entries, _NO_ROW
        self.endResetModel()

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return len(self.entries)

    def columnCount(self, parent: QModelIndex = _ROOT) -> int:
        return len(TITLES)

    def headerData(self, section: int, way: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        wanted = role == Role.DisplayRole and way == Qt.Orientation.Horizontal
        return TITLES[section] if wanted else None

    def data(self, index: QModelIndex, role: int = Role.DisplayRole) -> Any:
        if role not in _ANSWERED:
            return None
        entry = self.entries[line := index.row()]
        if role in _TEXTS:
            if self._described[0] != line:  # Qt asks along a row.
                self._described = line, self._cells(entry)
            cell = self._described[1][index.column()]
            return cell if role == Role.DisplayRole else f"<qt>{html.escape(cell)}</qt>"
        flag = index.column() == 0 and entry.flagged
        if role == Role.ForegroundRole and (flag or entry.status == "signed"):
            level = (entry.finding and entry.finding.level) or ""
            colour = theme.FINDINGS.get(level) or theme.verdict_colour(entry.verdict, entry.urgent)
            return QColor(colour if flag else theme.QUIET)
        if role == Role.FontRole and flag:
            bold = QFont()
            bold.setBold(True)
            return bold
        return None

    def _cells(self, entry: Entry) -> tuple[str, ...]:
        return (
            (result := result_text(entry))[:1].upper() + result[1:],
            entry.slide_id or entry.path.name,
            "  ".join(filter(None, (entry.patient_id, entry.patient_name))),
            entry.accession,
            self._protocols.get(entry.protocol, entry.protocol),
            f"{entry.accepted:,}",
            size_text(entry.size_bytes),
            "" if entry.problem else f"{entry.created.astimezone():%Y-%m-%d %H:%M}",
            status_text(entry, entry.uuid in self.replaced),
        )
