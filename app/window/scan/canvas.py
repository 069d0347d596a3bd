"""The present field as a napari layer, in the window's own bare viewer or in the user's."""

from functools import partial
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.qt import QtViewer
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QWidget

from smearscan.app.window import theme
from smearscan.app.window.background import freeze_gc
from smearscan.app.window.widgets import Action
from smearscan.pipelines.field import Image

NAPARI_KEYS = {"PgUp": "PageUp", "PgDown": "PageDown", "Esc": "Escape"}


class FieldCanvas:
    def __init__(self, viewer: Any = None) -> None:
        self.viewer = ViewerModel() if viewer is None else viewer
        self.widget: QWidget | None = self._bare_viewer() if viewer is None else None
        self.layer: Any = None
        self.keys: dict[str, Action] = {}
        """By Qt's name of the key. In the user's napari, they act while the layer is selected."""
        self._geometry: object = None
        self.viewer.canvas.events.size.connect(self._fit)
        if self.widget is not None:
            # The first layer takes long to make, so it is made before there is a scan to follow.
            self.show(np.zeros((3, 4, 3), np.uint8), 4)
            self.clear()
            freeze_gc("napari")

    def show(self, rgb: Image, width_um: float) -> None:
        if self.layer is None or self.layer not in self.viewer.layers:
            self._geometry = None
            self.layer = self.viewer.add_image(
                rgb.copy(), name="smearscan field", rgb=True, interpolation2d="linear"
            )
            for key, action in self.keys.items():
                self.layer.bind_key(NAPARI_KEYS.get(key, key), partial(_on_key, action))
        elif self.layer.data.shape == rgb.shape:
            # New data would make napari work out the whole scene again.
            self.layer.data[:] = rgb
            self.layer.refresh(thumbnail=False, extent=False, highlight=False)
        else:
            self.layer.data = rgb.copy()
        if not self.layer.visible and self._geometry is None:
            self.layer.visible = True
        if self._geometry != (geometry := (rgb.shape, round(width_um))):
            self._geometry = geometry
            self.layer.scale = (width_um / rgb.shape[1],) * 2
            self._fit()

    def clear(self) -> None:
        if self.layer is not None and self._geometry is not None:
            self.layer.visible, self._geometry = False, None

    def close(self) -> None:
        self.viewer.canvas.events.size.disconnect(self._fit)
        if self.layer is not None:
            self.layer.keymap.clear()
        if self.widget is not None:
            self.viewer.layers.clear()
            self.widget.close()

    def _fit(self) -> None:
        if self.layer is not None and self.layer.visible and self.layer in self.viewer.layers:
            self.viewer.fit_to_view(layers=[self.layer], margin=0)

    def _bare_viewer(self) -> QWidget:
        """An embedded napari canvas with pan and zoom, without napari's keys and file drops."""
        widget: QWidget = QtViewer(self.viewer)
        self.viewer.canvas.background_color_override = theme.GROUND
        for part in (widget, *widget.findChildren(QWidget)):
            part.setAcceptDrops(False)
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # In a window of its own, it spares every other widget a pass through OpenGL.
        widget.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
        widget.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
        widget.setMinimumSize(160, 120)
        return widget


def _on_key(action: Action, layer: Any) -> None:
    action()
