"""What the objects' galleries and those of a cell table share: the one in view, and turning."""

from typing import Generic, TypeVar

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QPainter
from PyQt6.QtWidgets import QWidget

from smearscan.app.window.charts.plot import Ranges
from smearscan.app.window.charts.result import ResultCharts
from smearscan.app.window.graphics import draw_scale_bar
from smearscan.app.window.picture_view import PaintedWidget
from smearscan.app.window.review.gallery import GalleryView
from smearscan.app.window.review.gallery_list import GalleryList
from smearscan.app.window.widgets import text
from smearscan.pipelines.protocol import Gallery
from smearscan.pipelines.table_summary import CellGallery

BRUSHED = "brushed"
GalleryT = TypeVar("GalleryT", Gallery, CellGallery)


class GalleryBrowser(QWidget, Generic[GalleryT]):
    """A subclass implements `brush` and `_show`. The page lays out `names` and `charts`."""

    def __init__(self, view: GalleryView, galleries: tuple[GalleryT, ...]) -> None:
        super().__init__()
        self.view, self.names, self.charts = view, GalleryList(), ResultCharts()
        self.galleries: dict[str, GalleryT] = {}
        self.key: str = next((each.key for each in galleries if len(each.ids)), "")
        self._title = text(role="heading")
        self._title.setMinimumWidth(1)
        self.setProperty("role", "clear")
        self.names.chosen.connect(self.open)
        self.charts.brushed.connect(self.brush)

    @property
    def gallery(self) -> GalleryT:
        return self.galleries[self.key]

    def open(self, key: str) -> None:
        self.key = key
        self._show(same_gallery=False)
        self.view.setFocus()

    def step(self, way: int) -> None:
        keys = [key for key, each in self.galleries.items() if len(each.ids) or key == self.key]
        self.open(keys[(keys.index(self.key) + way) % len(keys)])

    def brush(self, ranges: Ranges) -> None:
        raise NotImplementedError

    def _show(self, same_gallery: bool) -> None:
        raise NotImplementedError


class ScaleBar(PaintedWidget):
    def __init__(self, view: GalleryView) -> None:
        super().__init__(26)
        self.setMaximumHeight(26)
        self.setMinimumWidth(90)
        self._view = view
        view.rescaled.connect(self.update)

    def draw(self, painter: QPainter, box: QRectF) -> None:
        side_px = self._view.side_px
        room = QRectF(10, 0, 1.5 * side_px, box.height())
        draw_scale_bar(painter, room, side_px / self._view.thumbnails.side_um)
