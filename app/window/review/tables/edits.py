"""Edits of a table's selected cells, by key, button, context menu or drag and drop."""

from collections.abc import Callable

from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QWidget

from smearscan.app.window.review.edit_bar import Change, GalleryEditBar
from smearscan.app.window.review.tables.browser import TableBrowser
from smearscan.pipelines.table_summary import CellGallery


class TableEditBar(GalleryEditBar[CellGallery]):
    def __init__(self, browser: TableBrowser, page: QWidget, held: Callable[[], bool]) -> None:
        super().__init__(browser.cells.session, browser, page, held)
        self._name = name = browser.cells.name
        self._marking: list[tuple[str, str, QAction]] = []
        """The mark that each sets, and its key."""
        for mark, labels in browser.cells.table.kind.marks.items():
            for label in labels:
                action = self._offer(label.title, self._marked(mark, label.name))
                self._marking.append((mark, label.key.upper(), action))
            self.menu.addSeparator()
        self._offer("Rejected", lambda review, ids: review.reject_cells(name, ids), "X", "Del")
        self._offer("Restored", lambda review, ids: review.restore_cells(name, ids), "U")
        self._arrange()
        browser.opened.connect(self._assign_keys)
        self._assign_keys()

    def _assign_keys(self) -> None:
        """Only the gallery's own mark has keys, since one letter may serve two marks."""
        for mark, key, action in self._marking:
            action.setShortcut(QKeySequence(key if mark == self._browser.gallery.mark else ""))

    def _marked(self, mark: str, value: str) -> Change:
        return lambda review, ids: review.mark_cells(self._name, ids, value=value, mark=mark)

    def _change_for(self, gallery: CellGallery) -> Change | None:
        return self._marked(gallery.mark, gallery.value) if gallery.value else None
