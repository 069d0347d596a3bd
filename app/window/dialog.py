"""The base class of the dialogs, and a question box."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QDialog, QMessageBox, QWidget

from smearscan.app.io.logs import sentence_for
from smearscan.app.window.message import Message
from smearscan.app.window.screen import keep_on_screen
from smearscan.app.window.widgets import not_none, set_message


class Dialog(QDialog):
    """A window-modal dialog that stays on the screen. Show it with `open()`; closing deletes it."""

    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem = Message(role="warning")
        self.problem.hide()
        self.closed = False
        """Background results can arrive after the dialog has closed, and must check this."""
        self._owner = parent

    def showEvent(self, event: QShowEvent | None) -> None:
        super().showEvent(event)
        if not not_none(event).spontaneous():
            self.centre()

    def centre(self) -> None:
        middle = not_none(self._owner.window()).geometry().center()
        self.setGeometry(self.rect().translated(middle - self.rect().center()))
        keep_on_screen(self)

    def done(self, result: int) -> None:
        self.closed = True
        super().done(result)

    def show_error(self, error: BaseException) -> None:
        if not self.closed:
            set_message(self.problem, sentence_for(error))

    def fill_window(self) -> None:
        self.resize(not_none(self._owner.window()).size() * 0.92)


def ask(parent: QWidget, question: str, *answers: str, cancel: str) -> str | None:
    """Show a modal question and return the chosen answer, or None. Enter and Esc cancel."""
    box = QMessageBox(QMessageBox.Icon.Question, "smearscan", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = {box.addButton(each, QMessageBox.ButtonRole.AcceptRole): each for each in answers}
    box.setDefaultButton(box.addButton(cancel, QMessageBox.ButtonRole.RejectRole))
    box.exec()
    return next((each for made, each in buttons.items() if made is box.clickedButton()), None)
