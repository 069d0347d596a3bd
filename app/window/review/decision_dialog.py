"""The base of the dialogs that name a case and save one decision on it."""

from collections.abc import Callable

from PyQt6.QtCore import QEvent
from PyQt6.QtWidgets import QWidget

from smearscan.app.case.review import Review
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.message import Message
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.screen import keep_on_screen
from smearscan.app.window.widgets import (
    Item,
    button,
    column,
    not_none,
    row,
)
from smearscan.app.window.wording import identity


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
        self.setLayout(column(heading, *items, self.problem, ending, margin=18))

    def event(self, event: QEvent | None) -> bool:
        """Grow with the messages, whose height is known only once they are wrapped."""
        handled = super().event(event)
        if not_none(event).type() == QEvent.Type.LayoutRequest and self.isVisible():
            wanted = self.sizeHint().boundedTo(not_none(self._owner.window()).size())
            self.resize(self.size().expandedTo(wanted))
            keep_on_screen(self)
        return handled

    def save(self, change: Callable[[Review], None]) -> None:
        def saved(_: None) -> None:
            if not self.closed:
                self.accept()

        if self.confirm.isEnabled():
            self.confirm.setEnabled(False)
            self._session.edit(change, saved, self.show_error)

    def show_error(self, error: BaseException) -> None:
        super().show_error(error)
        if not self.closed:
            self.confirm.setEnabled(True)
