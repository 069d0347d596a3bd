"""A table's galleries, the film beside them, and the charts that filter them."""

import numpy as np
from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QSplitter

from smearscan.app.window.charts.plot import Ranges
from smearscan.app.window.review.browsing import BRUSHED, GalleryBrowser, ScaleBar
from smearscan.app.window.review.gallery import GalleryView
from smearscan.app.window.review.gallery_list import GalleryRow
from smearscan.app.window.review.tables.cells import TableCells
from smearscan.app.window.review.tables.close_up import TableCloseUp
from smearscan.app.window.review.tables.findings_film import FindingsFilm
from smearscan.app.window.screen import OnScreenArea
from smearscan.app.window.tone import DisplayButton
from smearscan.app.window.widgets import button, column, panel, row, toggle
from smearscan.pipelines.table_summary import CellGallery, CellIds

FINDING, PICKED = "finding", "picked"
NO_CELLS = CellGallery("", "No cells", np.empty(0, np.int64))


class TableBrowser(GalleryBrowser[CellGallery]):
    opened = pyqtSignal()

    def __init__(self, cells: TableCells) -> None:
        super().__init__(GalleryView(cells.session, cells), cells.table.galleries)
        self.cells, session = cells, cells.session
        self.film, self.close_up = FindingsFilm(cells), TableCloseUp(cells)
        self._extra: CellGallery | None = None
        """Cells chosen on the chart, on the film or by a finding."""
        self.large_film = toggle("Film", self._enlarge_film)
        self.large_film.setToolTip("Give the film all the room, and back (Ctrl+F)")
        smaller = button("−", lambda: self.zoom(-1), tip="Smaller (−)")
        larger = button("+", lambda: self.zoom(1), tip="Larger (+)")
        tools = self.large_film, DisplayButton(session.display), smaller, larger
        self._parts = QSplitter(Qt.Orientation.Vertical)
        below = panel(row((self.close_up, 1), (self.film, 3), gap=6))
        below.setMinimumHeight(1)  # In a low window the gallery comes first.
        for part in (OnScreenArea(self.view), below):
            self._parts.addWidget(part)
        self._parts.setChildrenCollapsible(False)
        self._enlarge_film(False)
        top = row(self._title, (ScaleBar(self.view), 1), *tools, gap=4)
        self.setLayout(column(top, (self._parts, 1), gap=6))
        self.view.selected.connect(self._show_selected)
        self.film.picked.connect(self._select)
        self.film.failed.connect(session.failed)
        session.changed.connect(self._refresh_if_visible)
        self.refresh()

    def showEvent(self, event: QShowEvent | None) -> None:
        self.refresh()

    def refresh(self) -> None:
        table, result = self.cells.table, self.cells.session.state.result
        self.charts.show_result(result.model_copy(update={"panels": table.histograms}), table.cells)
        self._show(same_gallery=True)

    def zoom(self, steps: int) -> None:
        self.film.zoom(1.4**steps) if self.large_film.isChecked() else self.view.zoom(steps)

    def brush(self, ranges: Ranges) -> None:
        ids = self.cells.table.within(ranges) if ranges else None
        self._open_extra(None if ids is None else CellGallery(BRUSHED, "Chosen on the chart", ids))
        self.charts.show_brush(ranges)

    def show_finding(self, title: str, ids: CellIds) -> None:
        """Cells that were all named in one gallery keep its keys."""
        same = (x.mark for x in self.cells.table.galleries if x.value and set(x.ids) == set(ids))
        self._open_extra(CellGallery(FINDING, title, ids, next(same, "label")))

    def unseen(self) -> dict[str, CellIds]:
        """Less those whose shown mark is being saved. A case that cannot change has none."""
        due = {} if self.cells.session.state.locked else self.cells.table.unseen
        left = {key: ids[~np.isin(ids, list(self.cells.reported))] for key, ids in due.items()}
        return {key: ids for key, ids in left.items() if len(ids)}

    def show_next_unseen(self) -> None:
        """Cells whose pictures cannot be read come last."""
        unreadable, unseen = list(self.view.thumbnails.unreadable), self.unseen()
        places = [(key, cell) for key, ids in unseen.items() for cell in ids.tolist()]
        key, cell_id = min(places, key=lambda each: (each[1] in unreadable, each[0] != self.key))
        self.large_film.setChecked(False)
        if key != self.key:
            self.open(key)
        self.view.go(int(np.argmax(self.gallery.ids == cell_id)), to_top=True)

    def _refresh_if_visible(self) -> None:
        if self.isVisible():
            self.refresh()

    def _show_selected(self) -> None:
        for view in (self.film, self.close_up):
            view.show_cell(self.view.selection.current)

    def _select(self, cell_id: int) -> None:
        if cell_id in self.gallery.ids:
            self.view.go(int(np.argmax(self.gallery.ids == cell_id)))
        else:
            ids = np.array([cell_id])
            self._open_extra(CellGallery(PICKED, "Chosen on the film", ids, self.gallery.mark))

    def _open_extra(self, gallery: CellGallery | None) -> None:
        if gallery or self._extra:
            self._extra = gallery
            self.charts.show_brush({})
            self.open(gallery.key if gallery else self.key)

    def _enlarge_film(self, large: bool) -> None:
        """A row of the gallery stays, so that the keys still show what they change."""
        self._parts.setSizes([1, 10_000] if large else [6000, 4000])

    def _show(self, same_gallery: bool) -> None:
        table = self.cells.table
        listed = [*filter(None, [self._extra]), *table.galleries] or [NO_CELLS]
        self.galleries = {each.key: each for each in listed}
        if self.key not in self.galleries:
            self.key, same_gallery = next((e for e in listed if len(e.ids)), listed[0]).key, False
        gallery, unseen = self.gallery, self.unseen()
        self.cells.show_in(gallery)
        self.view.show_ids(gallery.ids, same_gallery)
        self.film.ring(gallery.ids)
        self._title.setText(f"{gallery.title} ({len(gallery.ids):,})")
        keys = {each.name: each.key for each in table.kind.marks[gallery.mark]}
        lines = [
            GalleryRow(
                each.key,
                each.title,
                len(each.ids),
                each.key in unseen,
                keys.get(each.value or "", "") * (each.mark == gallery.mark),
            )
            for each in listed
        ]
        self.names.show_lines(lines, self.key)
        if not same_gallery:
            self.view.rescaled.emit()
            self.opened.emit()
