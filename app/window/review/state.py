"""An immutable snapshot of a case under review, which the GUI thread reads without locking."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from smearscan.app.case.annotations import is_annotated
from smearscan.app.case.records import CaseInfo
from smearscan.app.case.report_cells import report_cells
from smearscan.app.case.review import Review
from smearscan.app.case.signatures import Signature
from smearscan.app.exports.charts import Chart, charts_of
from smearscan.app.window.charts.plot import Ranges
from smearscan.app.window.review.selection import is_in
from smearscan.app.window.review.signing_state import SigningState
from smearscan.app.window.review.table_state import TableState, table_states
from smearscan.app.window.wording import REASONS, display_name
from smearscan.configs.protocol import ProtocolSettings
from smearscan.pipelines.protocol import Assessment, Gallery, Ids, Protocol
from smearscan.pipelines.result import Check, Result


@dataclass(frozen=True)
class ReviewState:
    info: CaseInfo
    rules: Protocol[Any]
    settings: ProtocolSettings
    reviewer: str
    status: str
    table: pd.DataFrame
    result: Result
    galleries: tuple[Gallery, ...]
    report_cells: Ids
    unseen: Ids
    unseen_in: frozenset[str]
    """The keys of the galleries that hold any."""
    noted: Ids
    """The objects with a tag or a comment."""
    charts: list[Chart]
    signature: Signature | None
    signing: SigningState
    grades: dict[str, str]
    tables: dict[str, TableState]
    preparation: dict[str, str]
    read_only: bool
    can_undo: bool
    can_redo: bool
    _columns: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, review: Review) -> Self:
        case, assessment, table = review.case, review.assessment, review.table
        table = table.assign(shown=table.index.isin(review.seen))
        galleries, unseen = _deciding_first(assessment, table), review.unseen()
        return cls(
            info=case.info,
            rules=case.rules(),
            settings=review.settings,
            reviewer=review.reviewer,
            status=case.status,
            table=table,
            result=assessment.result,
            galleries=galleries,
            report_cells=report_cells(table, assessment, case.rules()),
            unseen=unseen,
            unseen_in=frozenset(each.key for each in galleries if is_in(each.ids, unseen).any()),
            noted=table.index.to_numpy()[is_annotated(table).to_numpy()],
            charts=charts_of(assessment.result, table),
            signature=case.signature,
            signing=SigningState.of(review),
            grades=case.grades,
            tables=table_states(review),
            preparation=review.preparation,
            read_only=review.read_only,
            can_undo=review.can_undo,
            can_redo=review.can_redo,
        )

    @property
    def locked(self) -> bool:
        return self.read_only or self.signature is not None

    @property
    def failed_preconditions(self) -> list[Check]:
        """The checks that a reviewer may overrule."""
        return [check for check in self.result.checks if check.precondition and check.fails]

    @cached_property
    def main_columns(self) -> list[str]:
        """The measurements that a reviewer looks at first."""
        plotted = [*self._quantity_columns, *self.result.plotted_columns]
        areas = [name for name in self.table if str(name).endswith("area_um2")]
        names = dict.fromkeys([*plotted, "confidence", *map(str, areas)])
        return [name for name in names if name in self.table]

    def value(self, object_id: int, column: str) -> Any:
        # A page asks some hundred times as it is drawn, and pandas is slow to hand out a column.
        if column not in self._columns:
            self._columns[column] = np.asarray(self.table[column].array)
        return self._columns[column][self.table.index.get_loc(object_id)]

    def call(self, object_id: int) -> str:
        """The object's current label or reject reason, with "?" if it is unsure."""
        if reason := self.value(object_id, "reject_reason"):
            return REASONS[reason]
        doubted = self.value(object_id, "unsure") or self.value(object_id, "unclassified")
        doubted = doubted and not self.value(object_id, "corrected")
        name = self.value(object_id, "subtype") or self.value(object_id, "label")
        return display_name(name).lower() + ("?" if doubted else "")

    def caption(self, object_id: int) -> str:
        """The protocol's quantity or its estimate, and the call. A void result gives no figure."""
        call, usual = self.call(object_id), display_name(self.settings.labels[0].name).lower()
        if (quantity := self.rules.quantity) and not self.void:
            for estimated, name in enumerate(self._quantity_columns):
                if name in self.table and not math.isnan(value := self.value(object_id, name)):
                    amount = f"~{value:.1f}" if estimated else f"{value:.2f}"
                    return f"{amount}{quantity.unit} {call.removeprefix(usual)}".rstrip()
        return call

    def blind_caption(self, object_id: int) -> str:
        """The call, or the reviewer's own choice of it as a reference cell. It gives no figure."""
        choices = {1: "chosen", 0: "ruled out"}
        return choices.get(self.value(object_id, "reference")) or self.call(object_id)

    @cached_property
    def void(self) -> bool:
        return self.result.void

    @property
    def _quantity_columns(self) -> tuple[str, ...]:
        quantity = self.rules.quantity
        return (quantity.column, quantity.estimate_column) if quantity else ()

    def within(self, ranges: Ranges) -> Ids:
        """The accepted objects in these ranges, highest first."""
        inside = self.table["accepted"].to_numpy(copy=True)
        for name, (low, high) in ranges.items():
            values = self.table[name].to_numpy()
            inside &= (values >= low) & (values < high)
        return self.sorted(self.table.index.to_numpy()[inside], next(iter(ranges)), falling=True)

    def sorted(self, ids: Ids, column: str, falling: bool) -> Ids:
        values = self.table[column].to_numpy(float)[self.table.index.get_indexer(pd.Index(ids))]
        return ids[np.argsort(-values if falling else values, kind="stable")]


def _deciding_first(assessment: Assessment, table: pd.DataFrame) -> tuple[Gallery, ...]:
    """If only some objects decide, add Deciding and Unsure galleries, and sort those first."""
    deciding, ids = assessment.deciding, table.index.to_numpy()
    others = table["accepted"].to_numpy() & ~is_in(ids, deciding)
    if not others.any():
        return assessment.galleries
    unsure = ids[others & table["unsure"].to_numpy()]
    front = Gallery("deciding", "Deciding", deciding), Gallery("unsure", "Unsure", unsure)
    led = (
        each
        if each.blind
        else replace(each, ids=each.ids[np.argsort(~is_in(each.ids, deciding), kind="stable")])
        for each in assessment.galleries
    )
    return (*front, *led)
