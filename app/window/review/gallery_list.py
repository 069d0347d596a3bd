"""The galleries by name, each with its key and its count. Cells can be dropped on them."""

from dataclasses import dataclass

from PyQt6.QtCore import QModelIndex, QPoint, QPointF, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QPainter
from PyQt6.QtWidgets import QListWidget, QStyledItemDelegate, QStyleOptionViewItem

from smearscan.app.window import theme
from smearscan.app.window.graphics import LEFT, RIGHT, pen, set_font, write
from smearscan.app.window.widgets import not_none

ROW_PX = 21


@dataclass(frozen=True)
class GalleryRow:
    key: str
    title: str
    count: int
    unseen: bool
    shortcut: str


class GalleryList(QListWidget):
    chosen = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[GalleryRow] = []
        self.current = self.target = ""
        self.setItemDelegate(_LineDelegate(self))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(3 * ROW_PX)
        self.pressed.connect(lambda index: self.chosen.emit(self.lines[index.row()].key))

    def sizeHint(self) -> QSize:
        return QSize(200, ROW_PX * len(self.lines))

    def show_lines(self, lines: list[GalleryRow], current: str) -> None:
        self.lines, moved, self.current = lines, current != self.current, current
        if len(lines) != self.count():
            self.clear()
            self.addItems([""] * len(lines))
            self.updateGeometry()
        if moved:
            self.scrollToItem(self.item([line.key for line in lines].index(current)))
        not_none(self.viewport()).update()

    def key_at(self, on_screen: QPoint) -> str:
        viewport = not_none(self.viewport())
        point = viewport.mapFromGlobal(on_screen)
        index = self.indexAt(point)
        return self.lines[index.row()].key if index.isValid() and point in viewport.rect() else ""

    def aim(self, key: str) -> None:
        self.target = key
        not_none(self.viewport()).update()


class _LineDelegate(QStyledItemDelegate):
    def __init__(self, owner: GalleryList) -> None:
        super().__init__(owner)
        self._owner = owner

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return QSize(100, ROW_PX)

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        painter, line, box = not_none(painter), self._owner.lines[index.row()], QRectF(option.rect)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        if line.key in (self._owner.current, self._owner.target):
            painter.setBrush(
                QColor(theme.ACCENT if line.key == self._owner.current else theme.EDGE)
            )
            painter.drawRoundedRect(box, 4, 4)
        if line.unseen:
            painter.setBrush(QColor(theme.WARNING))
            painter.drawEllipse(QPointF(box.right() - 8, box.center().y()), 3.5, 3.5)
        colour = theme.TEXT if line.count or line.key == self._owner.current else theme.FAINT
        set_font(painter, 13)
        count_px = painter.fontMetrics().horizontalAdvance(count := f"{line.count:,}")
        left = 28 if any(each.shortcut for each in self._owner.lines) else 6
        write(painter, box.adjusted(left, 0, -count_px - 22, 0), line.title, colour, LEFT)
        write(painter, box.adjusted(0, 0, -17, 0), count, colour, RIGHT)
        if line.shortcut:
            set_font(painter, 11)
            painter.setPen(pen(theme.FAINT))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(cap := QRectF(box.left() + 4.5, box.top() + 2.5, 16, 15), 3, 3)
            write(painter, cap, line.shortcut.upper(), theme.TEXT)
        painter.restore()
