"""The base of the dialogs that name a case and save one decision on it."""

from collections.abc import Callable

from PyQt6.QtCore import QEvent, QObject, QSize, Qt, pyqtSlot
from PyQt6.QtWidgets import QApplication, QScrollArea, QWidget

from smearscan.app.case.review import Review
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.message import Message
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.screen import usable_rect
from smearscan.app.window.widgets import (
    Item,
    button,
    column,
    not_none,
    panel,
    row,
)
from smearscan.app.window.wording import identity


class _Body(QScrollArea):
    """As high as its content, unless the screen is too low. It then scrolls with the keyboard."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self._content = content
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(content)
        content.setAutoFillBackground(False)
        content.installEventFilter(self)
        not_none(self.viewport()).setProperty("role", "clear")
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)

    def sizeHint(self) -> QSize:
        wanted = self._content.sizeHint()
        return QSize(
            wanted.width(), max(wanted.height(), self._content.heightForWidth(self.width()))
        )

    def minimumSizeHint(self) -> QSize:
        return QSize(self._content.minimumSizeHint().width(), 40)

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if not_none(event).type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().eventFilter(watched, event)

    @pyqtSlot(QWidget, QWidget)
    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        if new and self._content.isAncestorOf(new):
            self.ensureWidgetVisible(new)


class DecisionDialog(Dialog):
    def __init__(self, title: str, session: ReviewSession, parent: QWidget) -> None:
        super().__init__(title, parent)
        self._session = session
        self.confirm = button(title, self.submit, "primary")
        self.confirm.setDefault(True)
        self.setMinimumWidth(560)

    def submit(self) -> None:
        raise NotImplementedError

    def lay_out(self, *items: Item) -> None:
        case = identity(self._session.state.info.identifiers, self._session.path)
        heading = Message(case, "title", max_lines=2)
        ending = row(None, button("Cancel", self.reject), self.confirm)
        self._body = _Body(panel(column(*items)))
        self.setLayout(column(heading, (self._body, 1), self.problem, ending, margin=18))

    def sizeHint(self) -> QSize:
        return super().sizeHint().boundedTo(not_none(self._owner.window()).size())

    def event(self, event: QEvent | None) -> bool:
        """Grow with the messages, whose height is known only once they are wrapped."""
        handled = super().event(event)
        if not_none(event).type() == QEvent.Type.LayoutRequest and self.isVisible():
            wanted = self.sizeHint().boundedTo(usable_rect(self).size())
            if (grown := self.size().expandedTo(wanted)) != self.size():
                self.resize(grown)
                # Until the window manager has framed it, its own place reads as the corner.
                self.centre()
        return handled

    def save(self, change: Callable[[Review], None]) -> None:
        def saved(_: None) -> None:
            if not self.closed:
                self.accept()

        if self.confirm.isEnabled():
            self.confirm.setEnabled(False)
            self.problem.hide()
            self._session.edit(change, saved, self.show_error)

    def show_error(self, error: BaseException) -> None:
        super().show_error(error)
        if not self.closed:
            self.confirm.setEnabled(True)
