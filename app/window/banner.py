"""A notice or fault across the top of a page, with an optional action button."""

from PyQt6.QtWidgets import QFrame

from smearscan.app.window.message import Message
from smearscan.app.window.widgets import Action, button, message_row, set_role


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.sentence = Message(max_lines=4)
        self.remedy = button("", self._act, "primary")
        self._action: Action | None = None
        self.setLayout(
            message_row(self.sentence, self.remedy, button("Close", self.hide), margin=8)
        )
        self.hide()

    def notice(self, sentence: str, remedy: str = "", action: Action | None = None) -> None:
        self.sentence.setText(sentence)
        self.remedy.setText(remedy)
        self.remedy.setVisible(action is not None)
        self._action = action
        set_role(self, "notice")
        self.show()

    def fault(self, sentence: str, remedy: str = "", action: Action | None = None) -> None:
        self.notice(sentence, remedy, action)
        set_role(self, "fault")

    def withdraw(self, sentence: str) -> None:
        if self.sentence.text() == sentence:
            self.hide()

    @property
    def shows_fault(self) -> bool:
        return not self.isHidden() and self.property("role") == "fault"

    def _act(self) -> None:
        self.hide()
        if self._action:
            self._action()
