"""A snapshot of one cell table under review."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from smearscan.app.case.review import Review
from smearscan.app.window.charts.plot import Ranges
from smearscan.pipelines.cell_tables import TableKind
from smearscan.pipelines.panels import Axis, Histogram, Panel
from smearscan.pipelines.table_summary import CellGallery, CellIds, Proposal, TablePage, joined


@dataclass(frozen=True)
class TableState:
    kind: TableKind
    cells: pd.DataFrame
    galleries: tuple[CellGallery, ...]
    proposals: tuple[Proposal, ...]
    """One for each grade on this page. Where the figures are void, none has a choice."""
    panels: tuple[Panel, ...]
    """As the case's result has them: those that were signed, or none if the figures are void."""
    unseen: dict[str, CellIds]
    """By gallery, the shortlisted cells not yet shown."""
    _columns: dict[str, Any] = field(default_factory=dict)

    def value(self, cell_id: int, column: str) -> Any:
        if column not in self._columns:
            self._columns[column] = np.asarray(self.cells[column].array)
        return self._columns[column][self.cells.index.get_loc(cell_id)]

    def within(self, ranges: Ranges) -> CellIds:
        """The cells of the labels' galleries that lie in a histogram's range."""
        ((name, (low, high)),) = ranges.items()
        cells = self.cells.loc[
            joined(x.ids for x in self.galleries if x.mark == "label" and x.value)
        ]
        cells = cells[cells[name].between(low, high, "left")]
        return cells.sort_values("pictured", ascending=False, kind="stable").index.to_numpy()

    @cached_property
    def histograms(self) -> tuple[Histogram, ...]:
        """Each over the table's own column, so that a range can be chosen on it."""
        return tuple(
            Histogram(**dict(panel, report_only=False, x=Axis(**dict(panel.x, column=name))))
            for panel in self.panels
            for name in self.kind.leading_columns
            if isinstance(panel, Histogram) and panel.x.column.endswith(name)
        )

    @property
    def to_see(self) -> int:
        return len(set(joined(self.unseen.values()).tolist()))

    def unaccepted(self, grades: dict[str, str]) -> list[Proposal]:
        return [each for each in self.proposals if each.choice and each.name not in grades]


def table_states(review: Review) -> dict[str, TableState]:
    """By the tables' names. A case of release 0.1.0 has none."""
    tables, result = review.case.tables, review.assessment.result
    pages, states = tables.summary().pages, dict[str, TableState]()
    placed = {each.name for page in pages.values() for each in page.proposals}
    by_eye = [Proposal(name) for name in review.case.settings.grades if name not in placed]
    for name, page in pages.items():
        proposals = [Proposal(each.name) if result.void else each for each in page.proposals]
        keys = {panel.key for panel in page.panels}
        kind, cells = tables.kind(name), tables.cells(name)
        states[name] = TableState(
            kind,
            cells,
            page.galleries,
            (*proposals, *([] if states else by_eye)),
            tuple(panel for panel in result.panels if panel.key in keys),
            TablePage(page.galleries, tuple(proposals)).unseen(kind, cells),
        )
    return states
