"""A case's red cells and platelets, summed up as two pages of the review."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import pandas as pd

from smearscan.configs.film import STACKS, FilmRules
from smearscan.configs.reporting import NORMAL_CHOICES
from smearscan.pipelines.blood.film.inclusions import Inclusions
from smearscan.pipelines.blood.film.morphology import Morphology
from smearscan.pipelines.blood.film.platelet_estimate import PlateletEstimate
from smearscan.pipelines.blood.film.tables import PLATELETS, RED_CELLS
from smearscan.pipelines.cell_tables import TableContext, Totals
from smearscan.pipelines.panels import Fact, FactTable
from smearscan.pipelines.table_summary import BASIS_SUFFIX, Proposal, TablePage, TableSummary

_MOST_FIELDS = 20
"""A scan that has its leukocytes goes on for red cells up to this field, and no further."""
_EMPTY = {
    **dict.fromkeys(("counted", *STACKS), bool),
    **dict.fromkeys(("diameter_um", "inclusion_score", "confidence"), float),
    **dict.fromkeys(("clump", "clump_size"), int),
}


def sampled_enough(totals: Totals, fields: int, rules: FilmRules) -> bool:
    """Also where fields like those so far would not yield enough in time."""
    sampled = totals.get("sampled", 0)
    return not sampled < rules.fewest_red_cells <= sampled * _MOST_FIELDS / max(fields, 1)


def sum_up_film(
    tables: Mapping[str, pd.DataFrame], known: TableContext, rules: FilmRules
) -> TableSummary:
    """Nothing for a case whose fields were not tabulated, such as single cells."""
    if not known.totals:
        return TableSummary()
    red_cells, found = (_with_columns(tables[kind.name]) for kind in (RED_CELLS, PLATELETS))
    shapes, inclusions = Morphology(red_cells, known, rules), Inclusions(red_cells, known, rules)
    platelets = PlateletEstimate(found, known, rules)
    red_proposals = _gradable((*shapes.proposals, inclusions.proposal), known)
    platelet_proposals = _gradable(platelets.proposals, known)
    red_facts = shapes.basis, inclusions.basis, *_proposed("red_cell", red_proposals)
    platelet_facts = platelets.basis, *_proposed("platelet", platelet_proposals)
    pages = {
        RED_CELLS.name: TablePage(
            (*inclusions.galleries(), *shapes.galleries()),
            red_proposals,
            (*shapes.panels(), *inclusions.panels(), _facts("red_cell", "red cells", red_facts)),
        ),
        PLATELETS.name: TablePage(
            tuple(platelets.galleries()),
            platelet_proposals,
            (*platelets.panels(), _facts("platelet", "platelets", platelet_facts)),
        ),
    }
    first, second = (inclusions, shapes) if inclusions.urgent else (shapes, inclusions)
    flags = (*first.flags(), *second.flags(), *platelets.flags())
    urgent, found_in_all = shapes.urgent or inclusions.urgent, int(known.totals.get("red_cells", 0))
    return TableSummary(pages, flags, urgent, (*platelets.remarks(),), found_in_all)


def _with_columns(cells: pd.DataFrame) -> pd.DataFrame:
    if len(cells):
        return cells
    return cells.assign(**{name: pd.Series(dtype=kind) for name, kind in _EMPTY.items()})


def _gradable(proposals: Iterable[Proposal], known: TableContext) -> tuple[Proposal, ...]:
    """A laboratory may have given a grade other choices than those that the machine knows."""
    return tuple(
        each if each.choice in known.grades[each.name] else replace(each, choice=None)
        for each in proposals
        if each.name in known.grades
    )


def _proposed(key: str, proposals: Iterable[Proposal]) -> list[Fact]:
    given = [each for each in proposals if each.choice or each.doubtful]
    # A long list is cut down to its findings.
    named = [each for each in given if len(given) <= 2 or each.choice not in NORMAL_CHOICES]
    text = "; ".join(f"{each.name} {each.choice or 'near the limit'}" for each in named)
    text = f"{text or 'Nothing abnormal in size, shape or pallor'}."
    return [Fact(key=f"{key}_grades", title="Grades proposed", text=text)] * bool(given)


def _facts(key: str, cells: str, facts: tuple[Fact, ...]) -> FactTable:
    return FactTable(key=key + BASIS_SUFFIX, title=f"Basis of the {cells}' figures", facts=facts)
