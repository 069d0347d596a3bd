"""The dialog that gives a stand an instrument file of its own."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtWidgets import QLineEdit, QWidget

from smearscan.app.laboratory.instruments import add_stand
from smearscan.app.window.dialog import Dialog
from smearscan.app.window.message import Message
from smearscan.app.window.scan.instrument_bar import ask_for_file, listed_instruments
from smearscan.app.window.widgets import button, column, combo, row, text
from smearscan.configs.errors import UserError

ABOUT = (
    "Choose the Micro-Manager configuration of your stand, or the instrument that is most like it. "
    "It is copied to your settings folder, and the original stays as it is."
)


class NewStandDialog(Dialog):
    def __init__(self, added: Callable[[str], object], parent: QWidget) -> None:
        super().__init__("Add a stand", parent)
        self._added = added
        self.source, self.name = combo(), QLineEdit()
        self.source.setPlaceholderText("Choose an instrument to copy")
        for name, title in listed_instruments():
            self.source.addItem(title, name)
        self.name.setPlaceholderText("such as bench-2")
        self.name.setMaxLength(60)
        self.browse = button("Choose a .cfg file…", self._browse)
        self.confirm = button("Add", self._add, "primary")
        self.confirm.setDefault(True)
        source = text("Copy from", "heading"), row((self.source, 1), self.browse)
        naming = text("Name", "heading"), self.name
        buttons = row(None, button("Cancel", self.reject), self.confirm)
        about = Message(ABOUT, "quiet", 4)
        self.setLayout(column(about, *source, *naming, self.problem, None, buttons, margin=12))
        self.resize(560, 330)

    def _browse(self) -> None:
        if path := ask_for_file(self):
            self.source.insertItem(0, Path(path).name, path)
            self.source.setCurrentIndex(0)
            self.name.setFocus()

    def _add(self) -> None:
        try:
            if (source := self.source.currentData()) is None:
                raise UserError("Choose a .cfg file, or an instrument to copy.")
            name = add_stand(source, self.name.text())
        except UserError as error:
            self.show_error(error)
        else:
            self.accept()
            self._added(name)
