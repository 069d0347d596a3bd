"""What the dialogs share."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QDialog, QMessageBox, QWidget

from smearscan.app.io.logs import sentence_for
from smearscan.app.window.widgets import sure, tell, text


class Dialog(QDialog):
    """Open it with `open()`. It is gone once it is closed."""

    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem = text(role="warning", wrap=True)
        self.problem.hide()
        self.over = False
        """An answer from the background may come after the dialog has gone."""
        self._owner = parent

    def done(self, result: int) -> None:
        self.over = True
        super().done(result)

    def refuse(self, error: BaseException) -> None:
        if not self.over:
            tell(self.problem, sentence_for(error))

    def fill_window(self) -> None:
        self.resize(sure(self._owner.window()).size() * 0.92)


def ask(parent: QWidget, question: str, *answers: str, cancel: str) -> str | None:
    """The answer that was chosen. Enter and Esc cancel."""
    box = QMessageBox(QMessageBox.Icon.Question, "smearscan", question, parent=parent)
    buttons = {box.addButton(each, QMessageBox.ButtonRole.AcceptRole): each for each in answers}
    box.setDefaultButton(box.addButton(cancel, QMessageBox.ButtonRole.RejectRole))
    box.exec()
    return next((each for made, each in buttons.items() if made is box.clickedButton()), None)
