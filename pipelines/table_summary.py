"""What a protocol makes of a case's cell tables, and what that does to the case's result."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from smearscan.pipelines.cell_tables import TableKind
from smearscan.pipelines.panels import Panel
from smearscan.pipelines.result import Result

CellIds = NDArray[np.int64]
BASIS_SUFFIX = "_table_basis"
"""Ends the key of a table of facts that HL7 carries as notes."""


@dataclass(frozen=True)
class CellGallery:
    key: str
    title: str
    ids: CellIds
    """In the order in which the reviewer should see them."""
    mark: str = "label"
    """The column that the reviewer sets here."""
    value: str | None = None
    """What a cell's `mark` becomes when it is dropped here."""
    reported: bool = False
    """It shows a flagged finding, so the report pictures its first cells."""


@dataclass(frozen=True)
class Proposal:
    """One grade, as the machine would give it. It is no grade until a person accepts it."""

    name: str
    choice: str | None = None
    """None where the machine cannot say, as for what is graded by eye alone."""
    basis: str = ""
    """The figure behind the choice, or why there is none."""
    flagged: bool = False
    ids: CellIds = field(default_factory=lambda: np.empty(0, np.int64))
    """The cells that show the finding."""
    doubtful: bool = False
    """Under the limit, but by less than the machine is known to miss. It has no choice."""

    @property
    def needs_grade(self) -> bool:
        """Before the case can be signed as normal."""
        return self.flagged or self.doubtful


@dataclass(frozen=True)
class TablePage:
    """One table's part of the review."""

    galleries: tuple[CellGallery, ...] = ()
    proposals: tuple[Proposal, ...] = ()
    panels: tuple[Panel, ...] = ()
    """They are in the case's result too."""

    def unseen(self, kind: TableKind, cells: pd.DataFrame) -> dict[str, CellIds]:
        """By gallery, the shortlisted cells not yet shown, of rankings and findings to grade."""
        sizes, unseen = {each.key: each.size for each in kind.shortlists}, {}
        found = joined(each.ids for each in self.proposals if each.needs_grade)
        for gallery in self.galleries:
            ids = gallery.ids[: sizes.get(gallery.key, 0)]
            ids = ids[np.isin(ids, found)] if gallery.mark == "label" else ids
            if len(ids := ids[~cells["shown"].loc[pd.Index(ids)].to_numpy(bool)]):
                unseen[gallery.key] = ids
        return unseen


@dataclass(frozen=True)
class TableSummary:
    pages: Mapping[str, TablePage] = field(default_factory=dict)
    """By the name of the table."""
    flags: tuple[str, ...] = ()
    """Sentences on what makes a negative case atypical, the most important first."""
    urgent: bool = False
    """One of the flags is an emergency."""
    remarks: tuple[str, ...] = ()
    """Further reasons, which change no verdict."""
    red_cells: int = 0
    """In all fields of a blood film, listed or not."""

    @property
    def proposed_grades(self) -> dict[str, str]:
        proposals = (each for page in self.pages.values() for each in page.proposals)
        return {each.name: each.choice for each in proposals if each.choice}


def joined(parts: Iterable[CellIds]) -> CellIds:
    return np.concatenate([np.empty(0, np.int64), *parts])


def with_tables(result: Result, summary: TableSummary) -> Result:
    """An inadequate case stays inadequate, whatever its tables show."""
    if result.void or not summary.pages:
        return result
    verdict, reasons = result.verdict, (*result.reasons, *summary.flags)
    if summary.flags and verdict == "negative":
        # The first reason said why the case was negative.
        verdict, reasons = "atypical", (*summary.flags, *result.reasons[1:])
    elif summary.urgent and verdict == "atypical":
        reasons = (*summary.flags, *result.reasons)
    panels = (panel for page in summary.pages.values() for panel in page.panels)
    changes = {
        "verdict": verdict,
        "reasons": (*reasons, *summary.remarks),
        "urgent": result.urgent or (summary.urgent and verdict == "inadequate"),
        "panels": (*result.panels, *panels),
    }
    return result.model_copy(update=changes)
