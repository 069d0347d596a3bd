"""Another cytometer's table, read as one DNA content a nucleus."""

from pathlib import Path

import numpy as np

from smearscan.app.io.tables.cells import is_number, numbers, truths
from smearscan.app.io.tables.reader import read_table
from smearscan.app.io.tables.sheet import Layout
from smearscan.app.io.tables.summaries import leave_out_summaries
from smearscan.app.io.tables.table import Table
from smearscan.app.studies.ploidy.cytometer_units import unit_doubt
from smearscan.configs.dna_profile import DnaProfile
from smearscan.configs.dna_protocol import DnaSettings, StemlineRules
from smearscan.configs.errors import UserError
from smearscan.pipelines.dna.peaks import Mask, Values
from smearscan.pipelines.dna.ploidy import table_result
from smearscan.pipelines.registry import choose_recipe
from smearscan.pipelines.result import Check, Result

CONTENT = {
    "dna_index": ("di", "dna index (di)", "dna indices"),
    "dna_c": ("c", "c value", "dna content (c)", "dna content", "ploidy (c)", "ploidy"),
}
SELECTION = {"accepted": (), "label": (), "adequate": (), "provisional": ()}
LAYOUT = Layout(CONTENT, SELECTION, measured=True)
HIGHEST_C = 256
COMPARED_ROWS = 100
INADEQUATE = Check(
    key="exported_case",
    title="Exported case",
    passed=False,
    detail="The table is of a case that is incomplete or failed a quality check: see its summary.",
)
UNVERIFIED = "The table is of a case whose result was still provisional: see its summary."


def load_rules(profile: str) -> tuple[DnaProfile, StemlineRules]:
    recipe = choose_recipe("dna", profile)
    settings = DnaSettings.model_validate(recipe.settings)
    return DnaProfile.model_validate(recipe.profile), settings.stemlines


def ploidy(path: Path | str, profile: str) -> Result:
    """The result of a table with a `dna_index` or a `c` column, by a profile's name or file."""
    return file_result(Path(path), *load_rules(profile))


def file_result(path: Path, profile: DnaProfile, rules: StemlineRules) -> Result:
    """Its reasons end with an account of the rows that were left out."""
    table = read_table(path, LAYOUT)
    adequate, provisional = _stated(table, "adequate").all(), _stated(table, "provisional").any()
    result = table_result(table_dna_c(table), profile, rules, () if adequate else (INADEQUATE,))
    caveats = [UNVERIFIED] if provisional and result.verdict != "inadequate" else []
    reasons = (*result.reasons, *caveats, *table.account())
    return result.model_copy(update={"reasons": reasons, "provisional": bool(caveats)})


def _stated(table: Table, column: str) -> Mask:
    """What our own export says of its case in each row. Other tables say nothing."""
    cells = table.cells.get(column)
    return np.zeros(0, bool) if cells is None else truths(table.path, cells[cells != ""])


def read_dna_c(path: Path) -> Values:
    return table_dna_c(read_table(path, LAYOUT))


def table_dna_c(table: Table) -> Values:
    """Rows with no value are left out, as are the rejects and leukocytes of our own export."""
    column = "dna_index" if "dna_index" in table.cells else "dna_c"
    values = _nuclei(table, column)
    dna_c = values * (2 if column == "dna_index" else 1)
    _refuse_values(table, column, dna_c > HIGHEST_C)
    if not len(dna_c):
        raise UserError(
            f"{table.path} has no values under {column}. Export it again, with its nuclei."
        )
    if not _confirmed(table, dna_c) and (doubt := unit_doubt(values, column == "dna_index")):
        raise UserError(f"{table.path}, from line {table.cells.index[0]}: {doubt}")
    return dna_c


def _nuclei(table: Table, column: str) -> Values:
    _leave_out_empty(table, column, np.asarray(table.cells[column]) == "")
    if "accepted" in table.cells:
        table.leave_out(~truths(table.path, table.cells["accepted"]), "not accepted")
    if "label" in table.cells:
        table.leave_out(table.cells["label"].str.lower() == "leukocyte", "labelled leukocyte")
    values = numbers(table.path, table.cells[column])
    _refuse_values(table, column, (values < 0) | np.isinf(values))
    _leave_out_empty(table, column, ~(values > 0))
    return leave_out_summaries(table, column, values[values > 0])


def _leave_out_empty(table: Table, column: str, empty: Mask) -> None:
    if column == "dna_index" and "dna_c" in table.cells:
        for line, cell in table.cells["dna_c"][empty].items():
            if is_number(cell) and cell.strip("0.,"):
                raise table.fault(line, f"it has {cell} under c, but no DNA index. Fill that in.")
    table.leave_out(empty, "with no value")


def _refuse_values(table: Table, column: str, wrong: Mask) -> None:
    for line, cell in table.cells[column][wrong].items():
        raise table.fault(
            line,
            f"{cell} cannot be a nucleus's {column}. Give calibrated values, one nucleus a row.",
        )


def _confirmed(table: Table, dna_c: Values) -> bool:
    """Our own export is in c, and a column of c beside the indices proves their unit."""
    if "dna_index" not in table.cells:
        return "accepted" in table.cells and "adequate" in table.cells
    if "dna_c" not in table.cells or not is_number(table.cells["dna_c"].iloc[0]):
        return False
    first = table.cells["dna_c"].iloc[:COMPARED_ROWS]
    ratios = numbers(table.path, first) / dna_c[:COMPARED_ROWS]
    return bool(abs(np.nanmedian(ratios) - 1) < 0.05)
