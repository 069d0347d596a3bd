"""A strip across a page that says why a result cannot be relied on."""

from collections.abc import Sequence

from PyQt6.QtWidgets import QFrame, QWidget

from smearscan.app.window.message import Message
from smearscan.app.window.widgets import message_row, set_role


class Alert(QFrame):
    """Unlike a banner, it cannot be closed, and no other message replaces it."""

    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self.message = Message(max_lines=5)
        layout = message_row(self.message, *buttons)
        layout.setContentsMargins(10, 4, 10, 4)
        self.setLayout(layout)
        self.hide()

    def show_lines(self, lines: Sequence[str], role: str = "fault") -> None:
        """With no lines it is hidden."""
        self.message.setText("\n".join(lines))
        set_role(self, role)
        self.setVisible(bool(lines))
