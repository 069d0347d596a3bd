"""The window's pages as a dock in the user's own napari."""

from typing import Any

from PyQt6.QtCore import QEvent
from PyQt6.QtWidgets import QApplication

from smearscan.app.logs import start_logging
from smearscan.app.window.widgets import sure
from smearscan.app.window.workspace import Workspace


class Dock(Workspace):
    def __init__(self, napari_viewer: Any) -> None:
        start_logging()
        super().__init__(napari_viewer)
        self.turn_to(self.scan)
        sure(QApplication.instance()).aboutToQuit.connect(self.shut)
        self._docked = False

    def event(self, event: QEvent | None) -> bool:
        """napari closes a dock by taking its widget out of it."""
        if sure(event).type() == QEvent.Type.ParentChange:
            if self.parent() is not None:
                self._docked = True
            elif self._docked:
                self.shut()
        return super().event(event)
