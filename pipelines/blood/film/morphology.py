"""The red cells' shapes and sizes over a case: shares, proposed grades, flags and galleries."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from smearscan.configs.film import RED_CELL_LABELS, SHAPES, STACKS, UNEQUAL, FilmFinding, FilmRules
from smearscan.pipelines.blood.film.shares import Share, ids_of
from smearscan.pipelines.cell_tables import Flags, TableContext
from smearscan.pipelines.panels import Axis, Fact, Figure, FigureTable, Histogram, Panel
from smearscan.pipelines.table_summary import CellGallery, CellIds, Proposal

SIZE, COLOUR = "Red-cell size", "Red-cell colour"
NORMAL_MEDIAN_UM = (6.8, 8.6)
_UNEQUAL = 0.2
_FEWEST_FOR_FIGURES = 100
_OFTEN_MISSED = {"schistocyte", "microcyte", "hypochromic", "echinocyte"}
"""About half of the real ones, or more. So over half of its limit, none is ruled out."""
_EDGES_UM = np.linspace(2, 14, 49)
_STACK_TITLES = {"in_rouleau": "In rouleaux", "agglutinated": "Agglutinated"}
_UNFIT = {
    "thick": "too thick",
    "thin": "in the tail",
    "coarse": "too coarse",
    "blurred": "blurred",
    "empty": "without red cells",
}


class Morphology:
    def __init__(self, cells: pd.DataFrame, known: TableContext, rules: FilmRules) -> None:
        self._cells, self._known, self._rules = cells, known, rules
        self._kept = cells[cells["accepted"]]
        self._sample = self._kept[self._kept["counted"]]
        self._median_um = float(np.median(self._sample["diameter_um"])) if len(self._sample) else 0
        self._findings = rules.all_findings

    @property
    def enough(self) -> bool:
        return len(self._sample) >= self._rules.fewest_red_cells

    @property
    def basis(self) -> Fact:
        totals, count = self._known.totals, len(self._sample)
        unfit = [f"{n:,.0f} {x}" for key, x in _UNFIT.items() if (n := totals.get(f"fields_{key}"))]
        text = f"{count:,} single, sharp cells from {self._sample['field'].nunique():,} fields."
        if not self.enough:
            found = f"{count:,} single, sharp cells" if count else "no single, sharp cell"
            text = f"No grade of size or shape is proposed: {found} in the monolayer, "
            text += f"and {self._rules.fewest_red_cells:,} are needed."
        left_out = f" Fields left out: {', '.join(unfit)}." * bool(unfit)
        return Fact(key="red_cell_basis", title="Red cells", text=text + left_out)

    @cached_property
    def proposals(self) -> tuple[Proposal, ...]:
        listed = tuple(map(self._proposal, self._findings))
        overall = (self._size(listed), self._colour(listed))
        taken = {each.name for each in listed}
        return (
            *(x for x in overall if x.name not in taken),
            *listed,
        )

    @property
    def urgent(self) -> bool:
        return any(each.urgent for each in self._raised)

    def flags(self) -> Iterator[str]:
        for finding in sorted(self._raised, key=lambda each: not each.urgent):
            share = self._share(finding.cells)
            yield (
                f"{finding.name}{', a possible emergency' * finding.urgent}: {share.percent:.1f} % "
                f"of {share.total:,} red cells (flagged above {finding.flag_above:g})."
            )
        if unusual := self._unusual_median:
            yield f"The red cells are {unusual}: their median diameter is {self._median_um:.1f} µm."

    def panels(self) -> Iterator[Panel]:
        if len(self._sample) < _FEWEST_FOR_FIGURES:
            return
        high = {each.cells for each in self._raised}
        titles = {each.name: each.title for each in RED_CELL_LABELS} | _STACK_TITLES
        diameters = self._sample["diameter_um"].to_numpy(float)
        counts, _ = np.histogram(diameters.clip(*_EDGES_UM[[0, -1]]), _EDGES_UM)
        yield Histogram(
            key="red_cell_sizes",
            title="Red cells",
            report_only=True,
            logarithmic=False,
            x=Axis(column="red_cell_diameter_um", title="Diameter (µm)"),
            edges=tuple(_EDGES_UM.tolist()),
            counts=tuple(counts.tolist()),
        )
        spread = float(100 * diameters.std() / diameters.mean())
        median = {"title": "Median diameter", "value": self._median_um, "unit": "um"}
        figures = (
            Figure(key="red_cells", title="Red cells judged", value=len(diameters)),
            Figure(key="red_cell_diameter", decimals=1, **median),
            Figure(key="red_cell_cv", title="CV of diameter", value=spread, unit="%", decimals=1),
            *(
                self._share((name,)).figure(f"red_cell_{name}", title, (name,) in high)
                for name, title in titles.items()
            ),
        )
        yield FigureTable(key="red_cells", title="Red cells", figures=figures)

    def galleries(self) -> Iterator[CellGallery]:
        """Each holds the cells that its figure counts. Schistocytes lead, and normal cells end."""
        order = sorted(RED_CELL_LABELS, key=lambda x: (x.name != "schistocyte", x.name == "normal"))
        flagged = {each.cells for each in self._raised}
        best_first = ids_of(self._sample[["pictured", "confidence"]], "pictured", "confidence")
        for label in order:
            ids = best_first[np.isin(best_first, self._showing((label.name,)))]
            reported = (label.name,) in flagged
            yield CellGallery(label.name, label.title, ids, value=label.name, reported=reported)
        yield CellGallery("rejected", "Rejected", ids_of(self._cells[~self._cells["accepted"]]))

    @cached_property
    def _raised(self) -> list[FilmFinding]:
        """Among too few cells only an emergency is flagged, and only if its whole interval is."""
        raised = []
        for finding in self._findings:
            if finding.flag_above is not None:
                share = self._share(finding.cells)
                sure = finding.urgent and share.total >= _FEWEST_FOR_FIGURES
                least = share.percent if self._judged(finding) else share.interval[0] * sure
                raised += [finding] * (least > finding.flag_above)
        return raised

    def _judged(self, finding: FilmFinding) -> bool:
        """Cells in stacks are not single, so a film of rouleaux is judged without any that are."""
        return self._share(finding.cells).total >= self._rules.fewest_red_cells

    def _showing(self, names: tuple[str, ...]) -> CellIds:
        if names[0] in STACKS:
            return ids_of(self._kept[self._kept[names[0]]])
        showing = np.any([self._among[name] for name in names], axis=0)
        return np.compress(showing, ids_of(self._sample))

    @cached_property
    def _among(self) -> dict[str, Flags]:
        """Which cells of the sample count towards each shape, and towards unequal size."""
        labels, diameters = self._sample["label"], self._sample["diameter_um"].to_numpy(float)
        among = {name: (labels == name).to_numpy(bool) for name in SHAPES}
        return among | {UNEQUAL: abs(diameters - self._median_um) > _UNEQUAL * self._median_um}

    def _share(self, names: tuple[str, ...]) -> Share:
        if names[0] in STACKS:
            totals = self._known.totals
            return Share(int(totals.get(names[0], 0)), int(totals.get("in_monolayer", 0)))
        return Share(len(self._showing(names)), len(self._sample))

    def _proposal(self, finding: FilmFinding) -> Proposal:
        if not finding.cells:
            return Proposal(finding.name, basis="graded by eye")
        share, ids = self._share(finding.cells), self._showing(finding.cells)
        flagged = finding in self._raised
        if not self._judged(finding):
            return Proposal(finding.name, None, "too few cells", flagged, ids)
        passed = [x for x in finding.choices if share.percent > finding.above.get(x, 100)]
        near = share.percent > min(finding.above.values()) / 2
        if near and not (passed or flagged) and _OFTEN_MISSED.issuperset(finding.cells):
            basis = f"{share.text}, and as many may be missed"
            return Proposal(finding.name, None, basis, ids=ids, doubtful=True)
        return Proposal(finding.name, [finding.choices[0], *passed][-1], share.text, flagged, ids)

    @property
    def _unusual_median(self) -> str:
        """Shapes are named against the field's usual cell, so they miss a change in all of them."""
        low, high = NORMAL_MEDIAN_UM
        if not (self.enough and self._known.scale_known) or low <= self._median_um <= high:
            return ""
        return "microcytic" if self._median_um < low else "macrocytic"

    def _size(self, listed: tuple[Proposal, ...]) -> Proposal:
        if not self.enough:
            return Proposal(SIZE, basis="too few cells")
        names = {"Microcytes": "microcytic", "Macrocytes": "macrocytic"}
        found = {names[x.name] for x in listed if x.name in names and x.flagged}
        found |= {self._unusual_median} - {""}
        basis = f"median diameter {self._median_um:.1f} µm"
        if not (found or NORMAL_MEDIAN_UM[0] <= self._median_um <= NORMAL_MEDIAN_UM[1]):
            return Proposal(SIZE, basis=f"{basis}, if the pixel size is right")
        if not found and any(x.doubtful for x in listed if x.name in names):
            return Proposal(SIZE, basis=basis)
        choice = "mixed" if len(found) > 1 else min(found, default="normal")
        ids = self._showing(("microcyte", "macrocyte"))
        return Proposal(SIZE, choice, basis, bool(found), ids)

    def _colour(self, listed: tuple[Proposal, ...]) -> Proposal:
        pale = next((each for each in listed if each.name == "Hypochromia"), Proposal(COLOUR))
        choice = pale.choice and ("hypochromic" if pale.flagged else "normal")
        return Proposal(COLOUR, choice, pale.basis, pale.flagged, pale.ids)
