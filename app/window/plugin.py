"""The window's pages as a dock in the user's own napari."""

from typing import Any, cast

from PyQt6.QtCore import QEvent, QObject, QSize, Qt
from PyQt6.QtWidgets import QApplication, QBoxLayout, QDockWidget, QMainWindow, QWidget

from smearscan.app.io.logs import start_logging
from smearscan.app.window.review.page import ReviewPage
from smearscan.app.window.review.patient import PatientBar
from smearscan.app.window.screen import MIN_WINDOW, maximize
from smearscan.app.window.widgets import not_none, panel, row
from smearscan.app.window.workspace import Workspace

WIDTH_PX, WIDE_PX = 350, 760
"""The dock's width on the scan page, and on the pages that show nothing in the canvas."""


class Dock(Workspace):
    _docked = False

    def __init__(self, napari_viewer: Any) -> None:
        start_logging()
        super().__init__(napari_viewer)
        self.brand.hide()
        self.caution.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.account.make_small()
        not_none(self.layout()).addWidget(panel(row((self.caution, 1), self.account)))
        self.setMinimumWidth(WIDTH_PX)
        self.show_page(self.scan)
        not_none(QApplication.instance()).aboutToQuit.connect(self.shutdown)

    def sizeHint(self) -> QSize:
        """Narrow, which leaves napari's canvas the room for the live picture."""
        return QSize(WIDTH_PX, MIN_WINDOW.height())

    def show_page(self, page: QWidget) -> None:
        """A review needs more room than a dock has, and gets a window of its own."""
        if page is not self.review:
            if page is not self.pages.currentWidget():
                self._resize_dock(WIDTH_PX if page is self.scan else WIDE_PX)
            super().show_page(page)
            return
        if page.parent() is None:
            page.setParent(self, Qt.WindowType.Window)
            page.setWindowTitle("smearscan review")
            page.setProperty("role", "ground")
            page.installEventFilter(self)
        maximize(page)
        page.activateWindow()
        page.setFocus()
        self._show_tabs()

    def _place_patient(self, bar: PatientBar) -> None:
        cast(QBoxLayout, not_none(self.review).layout()).insertWidget(0, bar)

    def _shows_patient(self) -> bool:
        return True

    def _resize_dock(self, width_px: int) -> None:
        """The room comes from napari's canvas. The main window keeps its size."""
        dock, main = self.parent(), self.window()
        if isinstance(dock, QDockWidget) and isinstance(main, QMainWindow):
            main.resizeDocks([dock], [width_px], Qt.Orientation.Horizontal)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if not isinstance(watched, ReviewPage):
            return super().eventFilter(watched, event)
        if not_none(event).type() == QEvent.Type.Close:
            self.show_cases()
            if self.review is watched:  # Its edits wait to be saved.
                not_none(event).ignore()
                return True
        return False

    def event(self, event: QEvent | None) -> bool:
        """napari closes a dock by taking its widget out of it."""
        if not_none(event).type() == QEvent.Type.ParentChange:
            if self.parent() is not None:
                self._docked = True
            elif self._docked:
                while not self._may_leave_case():  # It cannot be kept open, only held up.
                    pass
                if not self._close_review():
                    from napari.utils.notifications import show_error

                    show_error(self.worklist.banner.sentence.text())
                self.shutdown()
        return super().event(event)
