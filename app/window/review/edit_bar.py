"""What edits of objects and of a table's cells share: the menu, undo, keys, and drag and drop."""

from collections.abc import Callable
from functools import partial
from typing import Generic

from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QMenu, QPushButton, QWidget

from smearscan.app.case.review import Review
from smearscan.app.window.review.browsing import GalleryBrowser, GalleryT
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.widgets import Action, button, row

Change = Callable[[Review, list[int]], None]
GAP_PX = 4


class GalleryEditBar(QWidget, Generic[GalleryT]):
    """The row of buttons under a gallery. A subclass fills `menu`, and then calls `_arrange`.

    Its keys work anywhere on `page`, unless `held` says that a dialog is about to open.
    """

    def __init__(
        self,
        session: ReviewSession,
        browser: GalleryBrowser[GalleryT],
        page: QWidget,
        held: Callable[[], bool],
    ) -> None:
        super().__init__()
        self._session, self._page, self._held = session, page, held
        self._browser: GalleryBrowser[GalleryT] = browser
        self._taken: set[str] = set()
        self.menu, view = QMenu(self), browser.view
        self.setProperty("role", "clear")
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(lambda at: self.menu.popup(view.mapToGlobal(at)))
        view.dragging.connect(self._aim)
        view.dropped.connect(self._drop)

    def _change_for(self, gallery: GalleryT) -> Change | None:
        """What becomes of cells that are dropped on `gallery`."""
        raise NotImplementedError

    def _arrange(self, **more: QPushButton) -> None:
        undo, redo = (partial(self._session.edit, each) for each in (Review.undo, Review.redo))
        self._action("Undo", undo, "Z", "Ctrl+Z")
        self._action("Redo", redo, "Y", "Ctrl+Y", "Ctrl+Shift+Z")
        change = button("Change to", lambda: None, tip="Each choice has a key of its own.")
        change.setMenu(self.menu)
        history = {"undo": button("Undo (Z)", undo), "redo": button("Redo (Y)", redo)}
        self.buttons = {"change": change, **more, **history}
        self.setLayout(row(change, *more.values(), None, *history.values(), gap=GAP_PX))
        self._session.changed.connect(self._show_state)
        self._show_state()

    def _offer(self, title: str, change: Change, *keys: str) -> QAction:
        self.menu.addAction(action := self._action(title, partial(self._apply, change), *keys))
        return action

    def _action(self, title: str, act: Action, *keys: str) -> QAction:
        """A key does not repeat when held. One that a protocol's label uses is left to it."""
        action = QAction(title, self._page)
        action.setShortcuts([QKeySequence(key) for key in keys if key not in self._taken])
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        action.setShortcutVisibleInContextMenu(True)
        action.setAutoRepeat(False)
        action.triggered.connect(lambda: self._held() or act())
        self._page.addAction(action)
        self._taken.update(keys)
        return action

    def _apply(self, change: Change) -> None:
        view = self._browser.view
        ids = view.selection.chosen if self._session.state.locked else view.take()
        self._session.edit(lambda review: change(review, ids))

    def _aim(self, on_screen: QPoint) -> Change | None:
        names = self._browser.names
        gallery = self._browser.galleries.get(key := names.key_at(on_screen))
        change = self._change_for(gallery) if gallery else None
        names.aim(key if change else "")
        return change

    def _drop(self, on_screen: QPoint) -> None:
        if change := self._aim(on_screen):
            self._apply(change)
        self._browser.names.aim("")

    def _show_state(self) -> None:
        state = self._session.state
        self.setEnabled(not state.locked)
        self.buttons["undo"].setEnabled(state.can_undo)
        self.buttons["redo"].setEnabled(state.can_redo)
