"""The present field in the window's own napari canvas, to pan and zoom."""

from importlib import import_module
from typing import Any

import numpy as np
from PyQt6.QtCore import QEvent, QObject, QRectF, Qt, QTimer
from PyQt6.QtGui import QImage, QOpenGLContext, QPainter
from PyQt6.QtWidgets import QApplication, QWidget

from smearscan.app.window import theme
from smearscan.app.window.background import BackgroundWorker, loading
from smearscan.app.window.graphics import to_qimage
from smearscan.app.window.picture_view import PictureView
from smearscan.app.window.scan.napari_layer import FieldLayer
from smearscan.app.window.widgets import Action, column, not_none

STEP_MS = 10
LEAST_HEIGHT_PX = 16
"""It gives way before its page has to scroll, as a native canvas does not scroll along."""
_BLANK = np.zeros((8, 8, 3), np.uint8)


class FieldView(PictureView):
    """napari takes seconds to start behind the page. Until then, the field is drawn plainly."""

    def __init__(self) -> None:
        super().__init__(LEAST_HEIGHT_PX)
        self.shown: FieldLayer | None = None
        """None until napari has started."""
        self._width_um = 1.0
        self._viewer: Any = None
        self._canvas: QWidget | None = None
        self._loading = BackgroundWorker("napari")
        self.failed = self._loading.failed
        self._box = column(gap=0)
        self.setLayout(self._box)
        self.setMinimumWidth(160)

    def first_drawn(self) -> None:
        self._loading.run(_load_napari, self._start_opengl)

    def draw(self, painter: QPainter, box: QRectF) -> None:
        if not self.shown:
            super().draw(painter, box)

    def show_field(self, picture: QImage, width_um: float) -> None:
        self.image, self._width_um = picture, width_um
        if self.shown:
            self.shown.show_field(picture, width_um)
        else:
            self.update()

    def clear(self) -> None:
        self.set_image(None)
        if self.shown:
            self.shown.clear()

    def shutdown(self) -> None:
        self._loading.close()
        if self.shown:
            self.shown.shutdown()
        if self._canvas:
            self._viewer.layers.clear()
            self._canvas.close()

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        """Beside such a canvas, Qt leaves a closed dialog's pixels on the window."""
        if not_none(event).type() == QEvent.Type.Expose:
            not_none(self.window()).update()
        return False

    def _soon(self, step: Action) -> None:
        """The window answers keys and draws between two steps."""
        QTimer.singleShot(STEP_MS, lambda: self._loading.closed or step())

    def _start_opengl(self, _: None) -> None:
        """A first context loads the graphics driver."""
        QOpenGLContext().create()
        self._soon(self._make_canvas)

    def _make_canvas(self) -> None:
        """Without napari's keys and file drops."""
        from napari.components import ViewerModel
        from napari.qt import QtViewer

        class KeylessViewer(QtViewer):  # type: ignore[misc]
            def _bind_shortcuts(self) -> None:
                """The canvas takes no keys, and binding them is slow."""

        self._viewer = ViewerModel()
        # napari sets this for the whole program, which would recolour every later list box.
        styled = Qt.ApplicationAttribute.AA_UseStyleSheetPropagationInWidgetStyles
        was_set = QApplication.testAttribute(styled)
        self._canvas = canvas = KeylessViewer(self._viewer)
        QApplication.setAttribute(styled, was_set)
        self._viewer.canvas.background_color_override = theme.GROUND
        for part in (canvas, *canvas.findChildren(QWidget)):
            part.setAcceptDrops(False)
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # In a window of its own, it spares every other widget a pass through OpenGL.
        canvas.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
        canvas.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
        canvas.setMinimumSize(self.minimumSize())
        self._soon(lambda: self._show_canvas(canvas))

    def _show_canvas(self, canvas: QWidget) -> None:
        self._box.addWidget(canvas)
        canvas.show()
        not_none(not_none(self.window()).windowHandle()).installEventFilter(self)
        self._soon(self._make_layer)

    def _make_layer(self) -> None:
        layer = FieldLayer(self._viewer, {})
        self._viewer.mouse_double_click_callbacks[:] = [lambda *_: layer.fit()]
        layer.show_field(to_qimage(_BLANK), 1)
        layer.clear()  # Its first drawing compiles the shaders, which is a step of its own.
        self._soon(lambda: self._show_layer(layer))

    def _show_layer(self, layer: FieldLayer) -> None:
        self.shown = layer
        self.update()
        if self.image:
            layer.show_field(self.image, self._width_um)


@loading("napari")
def _load_napari() -> None:
    """All that needs no widget: napari reads its settings and its table of units at first use."""
    import_module("napari.qt")
    import_module("napari.settings").get_settings()
    import_module("napari.layers").Image(_BLANK, rgb=True)
