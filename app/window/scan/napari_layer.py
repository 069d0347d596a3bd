"""The present field as a napari layer, in the window's own viewer or in the user's."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from PyQt6.QtGui import QImage

from smearscan.app.window.graphics import to_array
from smearscan.app.window.widgets import Action

if TYPE_CHECKING:
    from napari import Viewer

NAPARI_KEYS = {"PgUp": "PageUp", "PgDown": "PageDown", "Esc": "Escape"}


class FieldLayer:
    def __init__(self, viewer: "Viewer", keys: Mapping[str, Action]) -> None:
        """`keys` are by Qt's names, and act while the layer is selected."""
        self._viewer, self._keys = viewer, keys
        self.layer: Any = None
        self._geometry: object = None
        viewer.canvas.events.size.connect(self.fit)

    def show_field(self, picture: QImage, width_um: float) -> None:
        rgb = to_array(picture)
        if self.layer is None or self.layer not in self._viewer.layers:
            self._geometry = None
            self.layer = self._viewer.add_image(
                rgb, name="smearscan field", rgb=True, interpolation2d="linear"
            )
            for key, action in self._keys.items():
                self.layer.bind_key(NAPARI_KEYS.get(key, key), partial(_on_key, action))
        elif self.layer.data.shape == rgb.shape:
            # New data would make napari work out the whole scene again.
            self.layer.data[:] = rgb
            self.layer.refresh(thumbnail=False, extent=False, highlight=False)
        else:
            self.layer.data = rgb
        if not self.layer.visible and self._geometry is None:
            self.layer.visible = True
        if self._geometry != (geometry := (rgb.shape, round(width_um))):
            self._geometry = geometry
            self.layer.scale = (width_um / rgb.shape[1],) * 2
            self.fit()

    def clear(self) -> None:
        if self.layer is not None and self._geometry is not None:
            self.layer.visible, self._geometry = False, None

    def shutdown(self) -> None:
        self._viewer.canvas.events.size.disconnect(self.fit)
        if self.layer is not None:
            self.layer.keymap.clear()

    def fit(self) -> None:
        if self.layer is not None and self.layer.visible and self.layer in self._viewer.layers:
            self._viewer.fit_to_view(layers=[self.layer], margin=0)


def _on_key(action: Action, layer: Any) -> None:
    action()
