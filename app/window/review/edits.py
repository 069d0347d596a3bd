"""Edits of the selected cells, by key, button, context menu or drag and drop."""

from collections.abc import Iterable
from functools import partial

from PyQt6.QtCore import QSize
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import QWidget

from smearscan.app.case.review import Review
from smearscan.app.window.review.annotation_dialog import AnnotationDialog
from smearscan.app.window.review.browser import PICTURED, Browser
from smearscan.app.window.review.edit_bar import GAP_PX, Change, GalleryEditBar
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.widgets import button
from smearscan.app.window.wording import REASONS
from smearscan.pipelines.protocol import Gallery

REJECT_KEYS = {"artefact": ("X", "Del"), "overlapping": ("V",), "defocused": ("F",)}
REFERENCE = "reference"
REFERENCE_CHOICES = ("Reference cell", True, "C"), ("Not a reference cell", False, "Shift+C")
NOT_BLIND = (
    "Reference cells are chosen by their looks, without sight of their DNA content. "
    "Open the gallery Reference candidates or Reference cells."
)
PICTURE_CHOICES = ("In the report", True, "Ctrl+K"), ("Not in the report", False, "Ctrl+Shift+K")
IN_MENU = {"reject", "restore"}
"""The buttons that a narrow window does without, as the menu has them too."""


class EditBar(GalleryEditBar[Gallery]):
    def __init__(self, session: ReviewSession, browser: Browser, page: QWidget) -> None:
        super().__init__(session, browser, page, lambda: self.held)
        self.held = False
        """Set while a dialog is about to open, so that letters typed ahead change no cell."""
        self._fill_menu()
        self._offer_annotations()
        self._arrange(
            reject=button("Reject (X)", partial(self._apply, Review.reject)),
            restore=button("Restore (U)", partial(self._apply, Review.restore)),
        )

    def minimumSizeHint(self) -> QSize:
        width_px = self._width_of(self.buttons.keys() - IN_MENU)
        return QSize(width_px, super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        for name in IN_MENU:
            self.buttons[name].setVisible(self.width() >= self._width_of(self.buttons))

    def _width_of(self, names: Iterable[str]) -> int:
        return sum(self.buttons[name].sizeHint().width() + GAP_PX for name in names)

    def _fill_menu(self) -> None:
        offer = self._offer
        for label in self._session.state.settings.labels:
            offer(label.title, partial(Review.relabel, label=label.name), label.key.upper())
        self.menu.addSeparator()
        for each in self._session.state.settings.subtypes:
            offer(each.title, partial(Review.relabel, label=each.name), *each.key.upper())
        self.menu.addSeparator()
        for reason, keys in REJECT_KEYS.items():
            offer(f"Rejected: {REASONS[reason]}", partial(Review.reject, reason=reason), *keys)
        offer("Restored", Review.restore, "U")
        if REFERENCE in self._browser.galleries:
            self.menu.addSeparator()
            for title, chosen, key in REFERENCE_CHOICES:
                self.menu.addAction(self._action(title, partial(self._choose, chosen), key))

    def _offer_annotations(self) -> None:
        self.menu.addSeparator()
        self.menu.addAction(self._action("Tags and comment…", self.annotate, "Ctrl+T"))
        for title, pictured, keys in PICTURE_CHOICES:
            self._offer(title, partial(Review.annotate, pictured=pictured), keys)

    def annotate(self) -> None:
        if ids := self._browser.view.selection.chosen:
            AnnotationDialog(self._session, ids, self._page).open()

    def _choose(self, is_reference: bool) -> None:
        if self._session.blind:
            self._apply(partial(Review.set_reference, is_reference=is_reference))
        else:
            self._session.failed.emit(NOT_BLIND)

    def _change_for(self, gallery: Gallery) -> Change | None:
        if gallery.label:
            return partial(Review.relabel, label=gallery.label)
        if gallery.key in REASONS:
            return partial(Review.reject, reason=gallery.key)
        others: dict[str, Change] = {
            "rejected": Review.reject,
            PICTURED: partial(Review.annotate, pictured=True),
        }
        if self._session.blind:
            others[REFERENCE] = partial(Review.set_reference, is_reference=True)
        return others.get(gallery.key)
