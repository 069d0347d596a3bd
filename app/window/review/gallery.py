"""The gallery view: a grid of thumbnails that records which cells were shown."""

from PyQt6.QtCore import QModelIndex, QPoint, Qt, QTimer, pyqtSignal
from PyQt6.QtGui import (
    QCursor,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPixmap,
    QResizeEvent,
    QShowEvent,
)
from PyQt6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QTableView, QWidget

from smearscan.app.window.review.gallery_cells import GalleryCells
from smearscan.app.window.review.selection import Selection
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.review.thumbnails import Thumbnails
from smearscan.app.window.review.tiles import (
    CAPTION_PX,
    PADDING_PX,
    TileDelegate,
    TileModel,
    picture_rect,
)
from smearscan.app.window.screen import visible_rect
from smearscan.app.window.widgets import not_none
from smearscan.pipelines.protocol import Ids

DWELL_MS = 200
"""A cell counts as shown once its whole picture has stood on the screen for this long."""
MIN_TILE_PX = 48
Modifier = Qt.KeyboardModifier


class GalleryView(QTableView):
    selected = pyqtSignal()
    rescaled = pyqtSignal()
    dragging = pyqtSignal(QPoint)
    dropped = pyqtSignal(QPoint)
    """Both give the pointer's global position."""

    def __init__(self, session: ReviewSession, cells: GalleryCells | None = None) -> None:
        """Without `cells`, it shows the case's objects."""
        super().__init__()
        self._cells = cells = cells or GalleryCells(session)
        self.selection, self.thumbnails = Selection(), Thumbnails(cells)
        self.tiles, self._session = TileModel(cells), session
        self._delegate = TileDelegate(cells, self.tiles, self.thumbnails, self.selection)
        self._zoom, self._on_screen = 0, set[int]()
        self._pressed: QPoint | None = None
        self._dragged = False
        self._canvas, self._bar = not_none(self.viewport()), not_none(self.verticalScrollBar())
        self._headers = not_none(self.horizontalHeader()), not_none(self.verticalHeader())
        self._set_up()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._note_shown)
        self._timer.start(DWELL_MS)

    @property
    def side_px(self) -> int:
        return self._headers[0].defaultSectionSize() - 2 * PADDING_PX

    @property
    def page_rows(self) -> int:
        return max(1, self._canvas.height() // self._headers[1].defaultSectionSize())

    def page(self) -> list[int]:
        """The objects whose whole picture lies on the screen, in reading order."""
        visible, tiles = visible_rect(self._canvas), self.tiles
        found = []
        for place in self._places(pages=1):
            tile = self.visualRect(tiles.index(*divmod(place, tiles.columns)))
            if visible.contains(picture_rect(tile)):
                found.append(int(tiles.ids[place]))
        return found

    def show_ids(self, ids: Ids, same_gallery: bool) -> None:
        (self.selection.follow if same_gallery else self.selection.start)(ids)
        self._arrange(self._bar.value() if same_gallery else 0)
        self.selected.emit()

    def go(self, place: int, extend: bool = False, to_top: bool = False) -> None:
        self.selection.move(place, extend)
        if to_top:
            self.scrollTo(self._cursor_index(), QAbstractItemView.ScrollHint.PositionAtTop)
        self._selection_moved()

    def take(self) -> list[int]:
        """Return the selected ids for an edit, dim their tiles and advance the cursor."""
        chosen = self.selection.chosen
        self._delegate.changing.update(chosen)
        self.selection.advance()
        self._selection_moved()
        return chosen

    def zoom(self, steps: int) -> None:
        self._zoom = max(-1, min(self._zoom + steps, 3))
        self._fit()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        event, columns, key = not_none(event), self.tiles.columns, Qt.Key
        page, everything = columns * self.page_rows, len(self.tiles.ids)
        steps: dict[int, int] = {key.Key_Left: -1, key.Key_Right: 1}
        steps |= {key.Key_Up: -columns, key.Key_Down: columns}
        steps |= {key.Key_PageUp: -page, key.Key_PageDown: page}
        steps |= {key.Key_Home: -everything, key.Key_End: everything}
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self.selection.select_all()
            self._selection_moved()
        elif step := steps.get(event.key()):
            extend = Modifier.ShiftModifier in event.modifiers()
            self.go(self.selection.cursor + step, extend)
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        event = not_none(event)
        if (place := self._place_at(event)) is None:
            return
        if Modifier.ControlModifier in event.modifiers():
            self.selection.toggle(place)
        elif Modifier.ShiftModifier in event.modifiers():
            self.selection.move(place, extend=True)
        else:
            if not self.selection.holds(place):
                self.selection.move(place)
            if event.button() == Qt.MouseButton.LeftButton:
                self._pressed = event.position().toPoint()
        self._canvas.update()
        self.selected.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if self._pressed is None:
            return
        distance = (not_none(event).position().toPoint() - self._pressed).manhattanLength()
        if not self._dragged and distance > QApplication.startDragDistance():
            self._dragged = True
            if picture := self.thumbnails.get(self.selection.current or 0):
                self._canvas.setCursor(QCursor(QPixmap.fromImage(picture.scaled(40, 40)), 0, 0))
        if self._dragged:
            self.dragging.emit(not_none(event).globalPosition().toPoint())

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        pressed, dragged, self._pressed, self._dragged = self._pressed, self._dragged, None, False
        if dragged:
            self._canvas.unsetCursor()
            self.dropped.emit(not_none(event).globalPosition().toPoint())
        elif pressed is not None and (place := self._place_at(not_none(event))) is not None:
            self.go(place)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._fit()

    def showEvent(self, event: QShowEvent | None) -> None:
        self._fetch()

    def _set_up(self) -> None:
        for header in self._headers:
            header.hide()
            header.setMinimumSectionSize(1)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setModel(self.tiles)
        self.setItemDelegate(self._delegate)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setAutoScroll(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerItem)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumSize(2 * MIN_TILE_PX, MIN_TILE_PX + CAPTION_PX)
        self._session.changed.connect(self._clear_pending)
        self._session.failed.connect(self._clear_pending)
        self._bar.valueChanged.connect(self._fetch)
        self.thumbnails.arrived.connect(self._canvas.update)

    def _clear_pending(self) -> None:
        if self._delegate.changing and not self._session.busy:
            self._delegate.changing.clear()
            self._canvas.update()

    def _place_at(self, event: QMouseEvent) -> int | None:
        return self.tiles.place_of(self.indexAt(event.position().toPoint()))

    def _places(self, pages: int) -> range:
        """Places in `tiles.ids` of this many pages, with the rows that the edges cut."""
        top, columns = max(self.rowAt(0), 0), self.tiles.columns
        end = (top + pages * self.page_rows + 2) * columns
        return range(top * columns, min(end, len(self.tiles.ids)))

    def _cursor_index(self) -> QModelIndex:
        return self.tiles.index(*divmod(self.selection.cursor, self.tiles.columns))

    def _selection_moved(self) -> None:
        self.scrollTo(self._cursor_index())
        self._canvas.update()
        self.selected.emit()

    def _fit(self) -> None:
        """Size the tiles so that whole rows fill the height, and none is larger than the view."""
        width, height = self._canvas.width(), self._canvas.height()
        rows = max(1, round(height / ((70 + height / 12) * 1.3**self._zoom)))
        tile_px = min(height // rows - CAPTION_PX, width)
        tile_px = max(MIN_TILE_PX, min(tile_px, width // max(1, round(width / max(tile_px, 1)))))
        first = self._bar.value() * self.tiles.columns
        self._headers[0].setDefaultSectionSize(tile_px)
        self._headers[1].setDefaultSectionSize(max(height // rows, tile_px + CAPTION_PX))
        self._arrange(first // max(1, width // tile_px))
        self.rescaled.emit()

    def _arrange(self, top_row: int) -> None:
        columns = max(1, self._canvas.width() // self._headers[0].defaultSectionSize())
        self.tiles.arrange(self.selection.ids, columns)
        self.updateGeometries()
        self._bar.setValue(top_row)
        self._fetch()

    def _fetch(self) -> None:
        if not self.isVisible():  # Its size is not known yet, or nobody would see them.
            return self._on_screen.clear()
        self._on_screen.intersection_update(self.page())
        ids = self.tiles.ids[self._places(pages=2)].tolist()
        self.thumbnails.want(ids, round(self.side_px * self.devicePixelRatioF()))

    def _note_shown(self) -> None:
        page = self.page() if _in_front(self) else []
        self._delegate.painted.intersection_update(page)
        if page and len(self._delegate.painted) < len(page):
            self._canvas.update()
        before, self._on_screen = self._on_screen, set(self._delegate.painted)
        self._cells.mark_shown(self._on_screen & before)


def _in_front(widget: QWidget) -> bool:
    """Only the active window is known not to lie under another program's."""
    window = not_none(widget.window())
    covered = QApplication.activeModalWidget() or QApplication.activePopupWidget()
    return widget.isVisible() and window.isActiveWindow() and not (covered or window.isMinimized())
