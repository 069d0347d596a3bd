"""A patient's films side by side: what each was signed as, its figures, and their trend."""

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from smearscan.app.case.patient_films import Film, read_film
from smearscan.app.case.text import time_text
from smearscan.app.window import theme
from smearscan.app.window.charts.trend import Trend, TrendPoint
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.message import Message
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.widgets import button, column, not_none, row
from smearscan.pipelines.panels import Figure

FACTS = "Slide", "Result", "Signed by"
COLUMN_PX = 210
STYLE = f"""
QHeaderView::section {{ padding: 2px 6px; }}
QTableCornerButton::section {{ background: {theme.CARD}; border: none; }}
"""


class TrendDialog(Dialog):
    comparing = pyqtSignal(object)
    """The path of the film whose cells are wanted."""

    def __init__(self, session: ReviewSession, others: list[Film], parent: QWidget) -> None:
        super().__init__("The patient's films", parent)
        self._others, self._films = others, list[Film]()
        self._figures: list[dict[str, Figure]] = []
        self._keys: list[str] = []
        self.table, self.trend = QTableWidget(), Trend()
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.table.setTabKeyNavigation(False)
        self.table.setShowGrid(False)
        self.table.setStyleSheet(STYLE)
        self.table.setMinimumHeight(60)
        not_none(self.table.horizontalHeader()).setDefaultSectionSize(COLUMN_PX)
        not_none(self.table.verticalHeader()).setSectionResizeMode(
            QHeaderView.ResizeMode.ResizeToContents
        )
        self.table.currentCellChanged.connect(self._show_current)
        self.said = Message(max_lines=4)
        self.cells = button("Its cells, side by side…", self._compare)
        done = button("Done", self.accept, "primary")
        done.setDefault(True)
        who = Message(f"Patient {session.state.info.identifiers.patient_id}", "title", 1)
        top = row((who, 1), self.cells, done)
        parts = top, self.problem, self.said, (self.table, 5), (self.trend, 2)
        self.setLayout(column(*parts, margin=12))
        self.table.setFocus()
        self.fill_window()
        session.edit(lambda review: read_film(review.case.path), self._loaded, self.show_error)

    def _loaded(self, this: Film) -> None:
        if self.closed:
            return
        self._films = films = sorted([*self._others, this], key=lambda each: each.taken)
        self._this, protocol = this, this.info.recipe.protocol
        self._figures = [
            {
                each.key: each
                for each in film.result.figures
                if film.info.recipe.protocol == protocol
            }
            for film in films
        ]
        rows = {key: each.title for found in self._figures for key, each in found.items()}
        self._keys = list(rows)
        self.table.setRowCount(len(FACTS) + len(rows))
        self.table.setColumnCount(len(films))
        self.table.setVerticalHeaderLabels([*FACTS, *rows.values()])
        self.table.setHorizontalHeaderLabels(
            [f"{film.day}{' (this film)' * (film is this)}" for film in films]
        )
        for place, film in enumerate(films):
            self._fill_column(place, film)
        telling = next((film for film in films[::-1] if film.abnormal and film is not this), None)
        shown = films.index(telling or self._others[-1])
        self.table.setCurrentCell(0, len(films) - 1)
        self.table.setCurrentCell(len(FACTS) + self._most_changed(), shown)

    def _fill_column(self, place: int, film: Film) -> None:
        signer, figures = film.signature.name if film.signature else "", self._figures[place]
        texts = [film.info.identifiers.slide_id or film.path.name, film.finding[:120], signer]
        texts += [figures[key].text if key in figures else "" for key in self._keys]
        for line, words in enumerate(texts):
            item = QTableWidgetItem(words)
            item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
            if film.abnormal and line == FACTS.index("Result"):
                item.setForeground(QColor(theme.REJECTED))
            self.table.setItem(line, place, item)

    def _most_changed(self) -> int:
        """The figure whose intervals differ most beyond chance, else the first."""

        def change(key: str) -> float:
            spans = [x for found in self._figures if key in found and (x := found[key].interval)]
            lows, highs = zip(*spans or [(0, 0)], strict=True)
            return max(0.0, (max(lows) - min(highs)) / max(highs)) if max(highs) else 0.0

        return max(range(len(self._keys)), key=lambda at: change(self._keys[at]), default=-1)

    def _show_current(self, line: int, place: int) -> None:
        film = self._films[place]
        words = [f"{film.title}. {film.finding.rstrip('.')}."]
        if signed := film.signature:
            words += [signed.comment, f"Signed by {signed.name}, {time_text(signed.time)}."]
        if differing := self._this.differs_from(film):
            words.insert(0, f"It has another {' and '.join(differing)} than this film.")
        self.said.setText(" ".join(filter(None, words)))
        self.cells.setEnabled(film is not self._this)
        if line >= len(FACTS):
            key = self._keys[line - len(FACTS)]
            points = [
                TrendPoint(each.taken, found[key], each.signature is not None)
                for each, found in zip(self._films, self._figures, strict=True)
                if key in found
            ]
            self.trend.show_points(points)

    def _compare(self) -> None:
        if self._films:
            self.accept()
            self.comparing.emit(self._films[self.table.currentColumn()].path)
