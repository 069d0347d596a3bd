"""A page's grades: what the machine proposes and why, beside what the reviewer has given."""

from functools import partial
from html import escape

from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QMouseEvent, QResizeEvent, QShowEvent
from PyQt6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from smearscan.app.window.review.grades import grade_box
from smearscan.app.window.review.tables.cells import TableCells
from smearscan.app.window.widgets import column, row, set_message, set_role, text
from smearscan.configs.reporting import NORMAL_CHOICES
from smearscan.pipelines.panels import FactTable, FigureTable, Panel
from smearscan.pipelines.table_summary import Proposal

ONE_LINE = "Polychromasia    decreased    [ not assessed    v ]"
ROWS_AT_ONCE, FILL_MS = 5, 20
FEW_GRADES = 5
"""With more on a page, only the flagged ones show the figure behind them."""


class GradeRow(QWidget):
    chosen = pyqtSignal()
    """It was clicked beside its box."""

    def __init__(self, name: str, choices: tuple[str, ...]) -> None:
        super().__init__()
        self.choices = choices
        self.box, self.basis = grade_box(choices, 9), text(role="quiet", wrap=True)
        self.name, self.proposed = text(name, wrap=True), text(role="quiet")
        self.box.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.line = row((self.name, 1), row(None, self.proposed, self.box), gap=2)
        self.setLayout(column(self.line, self.basis, gap=0))

    def show_grade(self, proposal: Proposal, given: str, locked: bool, roomy: bool) -> None:
        self.proposed.setText(proposal.choice or "")
        set_message(self.basis, proposal.basis if roomy or proposal.needs_grade else "")
        self.setToolTip(escape(proposal.basis))
        for label in (self.proposed, self.basis):
            set_role(label, "warning" if proposal.needs_grade else "quiet")
        self.box.setCurrentIndex(max(0, self.box.findText(given)))
        self.box.setEnabled(not locked)
        shape = Qt.CursorShape
        self.setCursor(shape.PointingHandCursor if len(proposal.ids) else shape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.chosen.emit()


class GradeList(QWidget):
    finding_chosen = pyqtSignal(str, object)
    """A grade's name, and the ids of the cells that show it."""
    graded = pyqtSignal()

    def __init__(self, cells: TableCells) -> None:
        super().__init__()
        self._cells, self._session = cells, cells.session
        self.rows: dict[str, GradeRow] = {}
        self.figures, self._rows = text(role="quiet", wrap=True), column(gap=2)
        self.basis = text(role="quiet", wrap=True)
        heading = text("Proposed grade, and yours", "heading", wrap=True)
        self.setLayout(column(heading, self.basis, self._rows, self.figures, None, gap=6))
        self.setProperty("role", "clear")
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.setInterval(FILL_MS)
        self._timer.timeout.connect(self._show_state)
        self._session.changed.connect(self._show_state)
        self._session.failed.connect(self._show_state)

    def showEvent(self, event: QShowEvent | None) -> None:
        self._show_state() if self.rows else self._timer.start()

    def _show_state(self) -> None:
        if not self.isVisible():
            return
        state, table = self._session.state, self._cells.table
        known = [each for each in table.proposals if each.name in state.settings.grades]
        known.sort(key=self._rank)
        self._make_rows({each.name: state.settings.grades[each.name] for each in known})
        for place, each in enumerate(each for each in known if each.name in self.rows):
            if self._rows.indexOf(self.rows[each.name]) != place:
                self._rows.insertWidget(place, self.rows[each.name])
            given = state.grades.get(each.name, "")
            self.rows[each.name].show_grade(each, given, state.locked, len(known) <= FEW_GRADES)
        facts = [panel.facts[0] for panel in table.panels if isinstance(panel, FactTable)]
        set_message(self.basis, " ".join(each.text for each in facts))
        set_message(self.figures, "\n".join(line for p in table.panels for line in _lines(p)))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """In a narrow window each name has a line to itself."""
        narrow = self.width() < self.fontMetrics().horizontalAdvance(ONE_LINE)
        way = QBoxLayout.Direction
        for each in self.rows.values():
            each.line.setDirection(way.TopToBottom if narrow else way.LeftToRight)

    def _rank(self, proposal: Proposal) -> tuple[bool, bool]:
        """Findings lead, so that none is accepted out of sight."""
        return not proposal.needs_grade, proposal.choice in (None, *NORMAL_CHOICES)

    def _make_rows(self, grades: dict[str, tuple[str, ...]]) -> None:
        """Rows are slow to make, so a few come at a time, and the page answers meanwhile."""
        for name in [name for name, each in self.rows.items() if each.choices != grades.get(name)]:
            (old := self.rows.pop(name)).hide()
            old.deleteLater()
        missing = [name for name in grades if name not in self.rows]
        for name in missing[:ROWS_AT_ONCE]:
            made = self.rows[name] = GradeRow(name, grades[name])
            made.box.activated.connect(partial(self._grade, name))
            made.chosen.connect(partial(self._choose, name))
        if missing:
            self.resizeEvent(None)
        if missing[ROWS_AT_ONCE:]:
            self._timer.start()

    def _grade(self, name: str, index: int) -> None:
        value = self.rows[name].box.itemData(index)
        self._session.edit(lambda review: review.set_grade(name, value))
        self.graded.emit()

    def _choose(self, name: str) -> None:
        ids = next(each.ids for each in self._cells.table.proposals if each.name == name)
        if len(ids):
            self.finding_chosen.emit(name, ids)


def _lines(panel: Panel) -> list[str]:
    if isinstance(panel, FigureTable):
        return [
            f"{each.title}: {each.text}" + (f" ({each.interval_text})" if each.interval else "")
            for each in panel.figures
        ]
    facts = panel.facts[1:] if isinstance(panel, FactTable) else ()
    return [f"{each.title}: {each.text}" for each in facts]
