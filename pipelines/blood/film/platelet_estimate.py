"""The platelets of a case: their number against red cells, their size, and clumps."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import pandas as pd

from smearscan.configs.film import PLATELET_LABELS, STACKS, FilmRules
from smearscan.pipelines.blood.film.shares import Share, ids_of
from smearscan.pipelines.blood.film.tables import fields_tabulated
from smearscan.pipelines.cell_tables import TableContext
from smearscan.pipelines.panels import FROM_ANALYSER, Fact, Figure, FigureTable, Panel
from smearscan.pipelines.statistics import count_interval
from smearscan.pipelines.table_summary import CellGallery, Proposal

NUMBER, SIZE = "Platelet number", "Platelet size"
HIGH_POWER_FIELD_UM2 = math.pi * 100**2
_ANY_RBC = (2.0, 6.0)
"""In 10¹²/L. Without the patient's own, a number is graded only if it holds for all of these."""
_FEWEST_RED_CELLS, _FEWEST_SIZED = 1000, 50
_STACKED_SHARE, _MOST_OVERCOUNT = 0.05, 1.3
"""Stacks hide red cells, which raises the estimate by up to this factor."""
_LARGE_CLUMP, _FEWEST_CLUMPS, _CLUMPED_PERCENT = 10, 2, 5.0


class PlateletEstimate:
    def __init__(self, cells: pd.DataFrame, known: TableContext, rules: FilmRules) -> None:
        self._cells, self._known, self._rules = cells, known, rules
        # A clump stands or falls with its central platelet, which is what the reviewer sees.
        clump = cells["field"] * 2**15 + cells["clump"]
        central = cells[cells["clump_size"] > 0]
        gone = clump.isin(clump[central.index[~central["accepted"]]])
        kept = cells[cells["accepted"] & ~gone]
        clumped = kept[kept["label"] == "clumped"]
        self._clumps = clumped[
            (clumped["clump_size"] > 0) | clumped["corrected"] & (clumped["clump"] == 0)
        ]
        self._counted = kept[kept["counted"]]
        self._single = self._counted[self._counted["label"] != "clumped"]
        self._red_cells = int(known.totals.get("beside_platelets", 0))

    @cached_property
    def clumped(self) -> bool:
        sizes = self._clumps["clump_size"]
        share = Share(int(sizes.sum()), int(self._known.totals.get("platelets", 0)))
        many = len(sizes) >= _FEWEST_CLUMPS and share.percent > _CLUMPED_PERCENT
        return bool(many or (sizes >= _LARGE_CLUMP).any() or self._clumps["corrected"].any())

    @property
    def basis(self) -> Fact:
        totals = self._known.totals
        text = f"{len(self._counted):,} against {self._red_cells:,} red cells in the monolayer. "
        if not self._enough:
            text = f"No estimate: {self._red_cells:,} red cells lie in the monolayer, and "
            text += f"{_FEWEST_RED_CELLS:,} are needed. "
        sought = fields_tabulated(totals) - totals.get("fields_coarse", 0)
        outside = sought - totals.get("fields_fit", 0)
        text += f"Fields searched for clumps: {sought:,.0f} ({outside:,.0f} outside it)."
        return Fact(key="platelet_basis", title="Platelets", text=text)

    @cached_property
    def proposals(self) -> tuple[Proposal, ...]:
        return self._number(), self._size()

    def flags(self) -> Iterator[str]:
        number, size = self.proposals
        if number.choice == "clumped":
            yield f"Platelet clumps: {len(self._clumps):,}. They make an automated count too low."
        elif number.flagged:
            yield f"Platelets are {number.choice}: {self._ratio().text} red cells."
        if size.flagged:
            yield f"{str(size.choice).capitalize()} platelets: {size.basis} of those counted."

    def remarks(self) -> Iterator[str]:
        if (estimate := self._estimate()) and (way := self._disagreement(estimate)):
            yield (
                f"{FROM_ANALYSER}platelet count of {self._known.analyser['platelets']:g} disagrees "
                f"with the film, which shows {'more' if way == 'H' else 'fewer'}: {estimate.text} "
                f"({estimate.interval_text})."
            )

    def panels(self) -> Iterator[Panel]:
        clumps = Figure(key="platelet_clumps", title="Platelet clumps", value=len(self._clumps))
        figures = [clumps.model_copy(update={"flag": "H" * self.clumped})]
        if self._enough:
            figures.insert(0, self._ratio())
            if len(self._single):
                large = self._large("large", "giant")
                figures.append(
                    large.figure("large_platelets", "Large platelets", self.proposals[1].flagged)
                )
        if self._enough or len(self._clumps):
            yield FigureTable(key="platelets", title="Platelets", figures=tuple(figures))
        if estimate := self._estimate():
            flagged = estimate.model_copy(update={"flag": self._outside(estimate)})
            by = "RBC" if "rbc" in self._known.analyser else "factor"
            yield FigureTable(
                key="blood_count_estimate", title=f"Estimated by the {by}", figures=(flagged,)
            )

    def galleries(self) -> Iterator[CellGallery]:
        flagged = {each.choice for each in self.proposals if each.flagged}
        for label in reversed(PLATELET_LABELS):
            cells = self._single[self._single["label"] == label.name]
            cells = self._clumps if label.name == "clumped" else cells
            ids = ids_of(cells, "pictured", "clump_size", "diameter_um")
            reported = label.name in flagged and bool(len(ids))
            yield CellGallery(label.name, label.title, ids, value=label.name, reported=reported)
        yield CellGallery("rejected", "Rejected", ids_of(self._cells[~self._cells["accepted"]]))

    @property
    def _enough(self) -> bool:
        return self._red_cells >= _FEWEST_RED_CELLS

    @property
    def _stacked(self) -> bool:
        totals = self._known.totals
        stacked = sum(totals.get(name, 0) for name in STACKS)
        return stacked > _STACKED_SHARE * totals.get("in_monolayer", 0)

    def _ratio(self) -> Figure:
        title = "Platelets against red cells"
        return self._scaled("platelet_ratio", title, "per 1000", 1000 / self._red_cells, 1)

    def _estimate(self) -> Figure | None:
        rbc, factor = self._known.analyser.get("rbc"), self._rules.platelet_factor
        if not self._enough:
            return None
        if rbc:
            each = 1000 * rbc / self._red_cells
        elif factor:
            each = factor * HIGH_POWER_FIELD_UM2 / self._known.totals["platelet_area_um2"]
        else:
            return None
        return self._scaled("platelet_estimate", "Platelets, from the film", "10*9/L", each, 0)

    def _scaled(self, key: str, title: str, unit: str, each: float, decimals: int) -> Figure:
        low, high = count_interval(count := len(self._counted))
        return Figure(
            key=key,
            title=title,
            value=count * each,
            unit=unit,
            decimals=decimals,
            interval=(low * each, high * each),
            count=count,
        )

    def _outside(self, estimate: Figure) -> Literal["", "L", "H"]:
        (low, high), value = self._rules.platelet_range, round(estimate.value or 0)
        return "L" if value < low else "H" if value > high else ""

    def _disagreement(self, estimate: Figure) -> Literal["", "L", "H"]:
        """Whether the film shows fewer or more than the analyser counted."""
        counted, tolerance = self._known.analyser.get("platelets"), self._rules.platelet_tolerance
        if not (counted and estimate.interval):
            return ""
        low, high = estimate.interval
        return "L" if counted > high * tolerance else "H" if counted < low / tolerance else ""

    def _number(self) -> Proposal:
        if self.clumped:
            clumped = self._cells[self._cells["accepted"] & (self._cells["label"] == "clumped")]
            return Proposal(
                NUMBER, "clumped", f"clumps: {len(self._clumps):,}", True, ids_of(clumped)
            )
        if not self._enough:
            return Proposal(NUMBER, basis="too few cells")
        ids, ratio, (low, high) = ids_of(self._counted), self._ratio(), self._rules.platelet_range
        if estimate := self._estimate():
            way, basis = self._outside(estimate), f"{estimate.text} ({estimate.interval_text})"
            if not way and self._stacked and (estimate.value or 0) < low * _MOST_OVERCOUNT:
                basis += ", among stacks that hide red cells"
                return Proposal(NUMBER, None, basis, ids=ids, doubtful=True)
        else:
            least, most = (a * b for a, b in zip(ratio.interval or (), _ANY_RBC, strict=True))
            way, basis = (
                "L" if most < low else "H" if least > high else "",
                f"{ratio.text} red cells",
            )
            if not way:
                return Proposal(NUMBER, None, f"{basis}; give the red-cell count", ids=ids)
        choice = {"L": "decreased", "H": "increased", "": "normal"}[way]
        return Proposal(NUMBER, choice, basis, bool(way), ids)

    def _large(self, *labels: str) -> Share:
        return Share(int(self._single["label"].isin(labels).sum()), len(self._single))

    def _size(self) -> Proposal:
        """Among few platelets, a size is proposed only if its whole interval is past the limit."""
        ids = ids_of(self._single[self._single["label"] != "platelet"])
        large, sized = self._large("large", "giant"), len(self._single) >= _FEWEST_SIZED
        for choice, share, limit in (
            ("giant", self._large("giant"), self._rules.giant_platelets_percent),
            ("large", large, self._rules.large_platelets_percent),
        ):
            if self._enough and (share.percent if sized else share.interval[0]) > limit:
                return Proposal(SIZE, choice, share.text, True, ids)
        if self._enough and sized:
            return Proposal(SIZE, "normal", f"large: {large.text}", False, ids)
        return Proposal(SIZE, basis="too few cells", ids=ids)
