"""Choice and order of the gallery's objects, and navigation to those not yet shown."""

import numpy as np
from PyQt6.QtWidgets import QSizePolicy

from smearscan.app.window.charts.plot import Ranges
from smearscan.app.window.review.browsing import BRUSHED, GalleryBrowser, ScaleBar
from smearscan.app.window.review.gallery import GalleryView
from smearscan.app.window.review.gallery_list import GalleryRow
from smearscan.app.window.review.selection import is_in
from smearscan.app.window.review.session import ReviewSession
from smearscan.app.window.screen import OnScreenArea
from smearscan.app.window.tone import DisplayButton
from smearscan.app.window.widgets import button, column, combo, not_none, row
from smearscan.app.window.wording import title_and_unit
from smearscan.pipelines.protocol import Gallery

NOTED, PICTURED = "noted", "pictured"


class Browser(GalleryBrowser[Gallery]):
    """The objects' gallery and its toolbar."""

    def __init__(self, session: ReviewSession) -> None:
        super().__init__(GalleryView(session), session.state.galleries)
        self._session, self.order = session, combo(18)
        self._ranges: Ranges = {}
        self.order.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.order.setMinimumWidth(90)
        self.order.setMaximumWidth(200)
        not_none(self.order.view()).setMinimumWidth(260)
        self._sortable: list[str] | None = None
        smaller = button("−", lambda: self.view.zoom(-1), tip="Smaller thumbnails (−)")
        larger = button("+", lambda: self.view.zoom(1), tip="Larger thumbnails (+)")
        self.display = DisplayButton(session.display)
        tools = (self.order, 2), self.display, smaller, larger
        top = row(self._title, (ScaleBar(self.view), 1), *tools, gap=4)
        self.setLayout(column(top, (OnScreenArea(self.view), 1), gap=6))
        self.order.activated.connect(lambda: self.open(self.key))
        session.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        state = self._session.state
        self.charts.show_charts(state.charts, state.table.columns)
        if not self._ranges.keys() <= set(state.result.plotted_columns):
            self._ranges = {}
            self.charts.show_brush({})
        if state.main_columns != self._sortable:
            self._offer_orders()
        self._gather()
        self._show(same_gallery=self.key in self.galleries)

    def brush(self, ranges: Ranges) -> None:
        if ranges or self._ranges:
            self._ranges = ranges
            self.charts.show_brush(ranges)
            self._gather()
            self.open(BRUSHED if ranges else self.key)

    def select(self, object_id: int) -> None:
        """Go to a cell, in the gallery in view if that holds it."""
        for key in (self.key, *self.galleries):
            if object_id in self.galleries[key].ids:
                self.open(key)
                self.view.go(int(np.argmax(self.view.tiles.ids == object_id)))
                return

    def show_next_unseen(self) -> None:
        """Go to the most urgent cell not yet shown. Unreadable ones come last."""
        unseen = self._session.unseen()
        readable = ~is_in(unseen, np.fromiter(self.view.thumbnails.unreadable, np.int64))
        unseen = unseen[readable] if readable.any() else unseen
        for key in (self.key, *self.galleries):
            if key not in (NOTED, PICTURED) and is_in(self.galleries[key].ids, unseen).any():
                if key != self.key:
                    self.open(key)
                self.view.go(int(np.argmax(is_in(self.view.tiles.ids, unseen))), to_top=True)
                return

    def _gather(self) -> None:
        state = self._session.state
        self.galleries = {each.key: each for each in state.galleries}
        if len(state.noted):
            self.galleries[NOTED] = Gallery(NOTED, "Tagged or commented", state.noted)
        self.galleries[PICTURED] = Gallery(PICTURED, "In the report", state.report_cells)
        if self._ranges:
            brushed = Gallery(BRUSHED, "Chosen on the chart", state.within(self._ranges))
            self.galleries = {BRUSHED: brushed} | self.galleries

    def _show(self, same_gallery: bool) -> None:
        state = self._session.state
        if self.key not in self.galleries:
            self.key = next(iter(self.galleries))
        gallery = self.gallery
        self._session.blind = gallery.blind
        self.order.setVisible(not gallery.blind)
        order = None if gallery.blind else self.order.currentData()
        self.view.show_ids(
            state.sorted(gallery.ids, *order) if order else gallery.ids, same_gallery
        )
        self._title.setText(f"{gallery.title} ({len(gallery.ids):,})")
        shortcuts = {label.name: label.key for label in state.settings.classes}
        unseen_in = set(state.unseen_in)
        if self._ranges and is_in(self.galleries[BRUSHED].ids, state.unseen).any():
            unseen_in.add(BRUSHED)
        lines = [
            GalleryRow(
                key,
                each.title,
                len(each.ids),
                key in unseen_in and not state.locked,
                shortcuts.get(key, ""),
            )
            for key, each in self.galleries.items()
        ]
        self.names.show_lines(lines, self.key)

    def _offer_orders(self) -> None:
        """The columns change with the charts, and with the first field of a running scan."""
        state, chosen = self._session.state, self.order.currentText()
        self._sortable = state.main_columns
        self.order.clear()
        self.order.addItem("Most urgent first", None)
        for name in self._sortable:
            title = title_and_unit(name, state.rules)[0]
            for falling, way in ((True, "highest"), (False, "lowest")):
                self.order.addItem(f"{title}, {way} first", (name, falling))
        self.order.setCurrentIndex(max(0, self.order.findText(chosen)))
