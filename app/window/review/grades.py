"""Grading what is not counted, such as red cells and platelets, from the best fields."""

from collections.abc import Iterable
from functools import partial, reduce

from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QImage, QPainter, QPixmap, QWheelEvent
from PyQt6.QtWidgets import QComboBox, QFormLayout, QGraphicsScene, QGraphicsView, QWidget

from smearscan.app.case.reader import Case
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.graphics import draw_scale_bar, to_qimage
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.tone import Tone
from smearscan.app.window.widgets import (
    button,
    column,
    combo,
    not_none,
    panel,
    row,
    scrolling,
    shortcut,
    text,
)

FIELDS, ACROSS, GAP_PX = 12, 4, 8
HINT = "The fields fittest for counting. Move by dragging or the arrows; zoom by the wheel, + or −."


class FieldGridView(QGraphicsView):
    def __init__(self) -> None:
        super().__init__()
        self.fields = QGraphicsScene(self)
        self._px_per_um = 1.0
        self.setScene(self.fields)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)

    def show_fields(self, pictures: list[tuple[QImage, float]]) -> None:
        """Lay out (picture, width in µm) pairs at one scale, that of the first."""
        if pictures:
            self._px_per_um = pictures[0][0].width() / pictures[0][1]
        zooms = [self._px_per_um * width_um / picture.width() for picture, width_um in pictures]
        sizes = [picture.size() * zoom for (picture, _), zoom in zip(pictures, zooms, strict=True)]
        step = reduce(QSize.expandedTo, sizes, QSize(0, 0)) + QSize(GAP_PX, GAP_PX)
        for place, ((picture, _), zoom) in enumerate(zip(pictures, zooms, strict=True)):
            item = not_none(self.fields.addPixmap(QPixmap.fromImage(picture)))
            item.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
            down, across = divmod(place, ACROSS)
            item.setPos(across * step.width(), down * step.height())
            item.setScale(zoom)
        self.centerOn(0, 0)

    def zoom(self, factor: float) -> None:
        if 0.2 <= self.transform().m11() * factor <= 4:
            self.scale(factor, factor)

    def drawForeground(self, painter: QPainter | None, rect: QRectF) -> None:
        painter, px_per_um = not_none(painter), self._px_per_um * self.transform().m11()
        painter.resetTransform()
        draw_scale_bar(painter, QRectF(not_none(self.viewport()).rect()), px_per_um)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        self.zoom(1.0015 ** not_none(event).angleDelta().y())


def grade_box(choices: Iterable[str], min_letters: int) -> QComboBox:
    box = combo(min_letters)
    box.addItem("not assessed", None)
    for choice in choices:
        box.addItem(choice, choice)
    return box


class GradingDialog(Dialog):
    def __init__(self, session: ReviewSession, parent: QWidget) -> None:
        super().__init__("Grade from the overview", parent)
        self._session, self.overview = session, FieldGridView()
        self.grades: dict[str, QComboBox] = {}
        form = QFormLayout()
        form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapAllRows)
        for name, choices in session.state.settings.grades.items():
            box = self.grades[name] = grade_box(choices, 16)
            box.setEnabled(not session.state.locked)
            box.activated.connect(partial(self._grade, name))
            form.addRow(text(name), box)
        done = button("Done", self.accept, "primary")
        done.setDefault(True)
        self._form, self._area, self._done = panel(form), scrolling(QWidget()), done
        side = panel(column((self._area, 1), self.problem, done))
        side.setFixedWidth(230)
        viewing = column((self.overview, 1), text(HINT, "quiet", wrap=True))
        self.setLayout(row((viewing, 1), side, margin=12, gap=12))
        for keys, factor in {"+": 1.25, "=": 1.25, "-": 0.8}.items():
            shortcut(self.overview, keys, partial(self.overview.zoom, factor))
        self.overview.setFocus()
        self.fill_window()
        self._show_grades()
        session.read(partial(_best_fields, session.display.tone), self._loaded, self.show_error)

    def show_error(self, error: BaseException) -> None:
        super().show_error(error)
        if not self.closed:
            self._add_form()
            self._show_grades()

    def _add_form(self) -> None:
        """It comes with the pictures, since styling it would hold up the dialog's opening."""
        if self._area.widget() is not self._form:
            self._area.setWidget(self._form)
            self._form.setAutoFillBackground(False)
            self.setTabOrder([*self.grades.values()][-1], self._done)

    def _show_grades(self) -> None:
        for name, box in self.grades.items():
            box.setCurrentIndex(max(0, box.findText(self._session.state.grades.get(name, ""))))

    def _loaded(self, pictures: list[tuple[QImage, float]]) -> None:
        if not self.closed:
            self._add_form()
            self.overview.show_fields(pictures)

    def _grade(self, name: str, index: int) -> None:
        value = self.grades[name].itemData(index)
        self._session.edit(lambda review: review.set_grade(name, value), on_error=self.show_error)


def _best_fields(tone: Tone, case: Case) -> list[tuple[QImage, float]]:
    fields = {key: record for key, record in case.fields().items() if record.kind == "field"}
    rules = case.rules()

    def fitness(key: int) -> tuple[bool, float]:
        return fields[key].focus != "blurred", rules.grading_score(fields[key].features)

    return [
        (
            to_qimage(tone.of_field(case.preview(key), case, key)),
            fields[key].width_px * fields[key].pixel_um,
        )
        for key in sorted(fields, key=fitness, reverse=True)[:FIELDS]
    ]
