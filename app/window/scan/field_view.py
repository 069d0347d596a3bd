"""The present field in the window's own napari canvas, to pan and zoom."""

from importlib import import_module
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QImage, QShowEvent
from PyQt6.QtWidgets import QWidget

from smearscan.app.window import theme
from smearscan.app.window.background import BackgroundWorker, freeze_gc
from smearscan.app.window.scan.napari_layer import FieldLayer
from smearscan.app.window.widgets import column


class FieldView(QWidget):
    """napari takes seconds to start, so it loads behind the page, and keys answer meanwhile."""

    def __init__(self) -> None:
        super().__init__()
        self.picture: QImage | None = None
        self.shown: FieldLayer | None = None
        """None until napari has started."""
        self._width_um = 1.0
        self._viewer: Any = None
        self._canvas: QWidget | None = None
        self._loading, self._begun = BackgroundWorker("napari"), False
        self.failed = self._loading.failed
        self._box = column(gap=0)
        self.setLayout(self._box)
        self.setMinimumSize(160, 120)

    def showEvent(self, event: QShowEvent | None) -> None:
        if not self._begun:
            self._begun = True
            self._loading.run(lambda: import_module("napari.qt"), self._make_canvas)

    def show_field(self, picture: QImage, width_um: float) -> None:
        self.picture, self._width_um = picture, width_um
        if self.shown:
            self.shown.show_field(picture, width_um)

    def clear(self) -> None:
        self.picture = None
        if self.shown:
            self.shown.clear()

    def shutdown(self) -> None:
        self._loading.close()
        if self.shown:
            self.shown.shutdown()
            self._viewer.layers.clear()
        if self._canvas:
            self._canvas.close()

    def _make_canvas(self, _: object) -> None:
        """Without napari's keys and file drops. Each step has a turn of the event loop."""
        from napari.components import ViewerModel
        from napari.qt import QtViewer

        freeze_gc("napari")
        self._viewer = ViewerModel()
        self._canvas = canvas = QtViewer(self._viewer)
        self._viewer.canvas.background_color_override = theme.GROUND
        for part in (canvas, *canvas.findChildren(QWidget)):
            part.setAcceptDrops(False)
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # In a window of its own, it spares every other widget a pass through OpenGL.
        canvas.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
        canvas.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
        canvas.setMinimumSize(self.minimumSize())
        self._loading.run(lambda: canvas, self._show_canvas)

    def _show_canvas(self, canvas: QWidget) -> None:
        self._box.addWidget(canvas)
        self._loading.run(lambda: None, self._make_layer)

    def _make_layer(self, _: None) -> None:
        self.shown = FieldLayer(self._viewer, {})
        if self.picture:
            self.shown.show_field(self.picture, self._width_um)
