"""Another cytometer's table, read as one DNA content a nucleus."""

from pathlib import Path

import numpy as np
import pandas as pd

from smearscan.app.io.tables import numbers, read_table, truths
from smearscan.configs.dna_profile import DnaProfile
from smearscan.configs.dna_protocol import DnaSettings, StemlineRules
from smearscan.configs.errors import UserError
from smearscan.pipelines.dna.peaks import Values
from smearscan.pipelines.dna.ploidy import table_result
from smearscan.pipelines.registry import choose_recipe
from smearscan.pipelines.result import Check, Result

CONTENT = {
    "dna_index": ("di", "dna index (di)", "dna indices"),
    "dna_c": ("c", "c value", "dna content (c)", "dna content", "ploidy (c)", "ploidy"),
}
SELECTION = {"accepted": (), "label": (), "adequate": ()}
HIGHEST_C = 256
LOWEST_2C = 1.4
INADEQUATE = Check(
    key="exported_case",
    title="Exported case",
    passed=False,
    detail="The table is of a case that is incomplete or failed a quality check: see its summary.",
)


def load_rules(profile: str) -> tuple[DnaProfile, StemlineRules]:
    recipe = choose_recipe("dna", profile)
    settings = DnaSettings.model_validate(recipe.settings)
    return DnaProfile.model_validate(recipe.profile), settings.stemlines


def ploidy(path: Path | str, profile: str) -> Result:
    """The result of a table with a `dna_index` or a `c` column, by a profile's name or file."""
    return file_result(Path(path), *load_rules(profile))


def file_result(path: Path, profile: DnaProfile, rules: StemlineRules) -> Result:
    table = read_table(path, CONTENT, optional=CONTENT, extra=SELECTION)
    adequate = "adequate" not in table or truths(path, table["adequate"]).all()
    return table_result(_dna_c(path, table), profile, rules, () if adequate else (INADEQUATE,))


def read_dna_c(path: Path) -> Values:
    return _dna_c(path, read_table(path, CONTENT, optional=CONTENT, extra=SELECTION))


def _dna_c(path: Path, table: pd.DataFrame) -> Values:
    """Rows with no value are left out, as are the rejects and leukocytes of our own export."""
    column = "dna_index" if "dna_index" in table else "dna_c"
    if "accepted" in table:
        table = table[table[column] != ""]
        table = table[truths(path, table["accepted"])]
    if "label" in table:
        table = table[table["label"].str.lower() != "leukocyte"]
    dna_c = numbers(path, table[column]) * (2 if column == "dna_index" else 1)
    wrong = np.flatnonzero((dna_c < 0) | (dna_c > HIGHEST_C))
    if len(wrong):
        raise UserError(
            f"{path}, line {table.index[wrong[0]]}: {table[column].iloc[wrong[0]]} cannot be a "
            f"nucleus's {column}. Give calibrated values, one nucleus a row."
        )
    dna_c = dna_c[dna_c > 0]
    if not len(dna_c):
        raise UserError(f"{path} has no values under {column}. Export it again, with its nuclei.")
    if column == "dna_c" and _looks_like_indices(dna_c):
        raise UserError(
            f"{path}: many nuclei lie near 1c, half of what normal ones hold. "
            "If the values are DNA indices, name the column dna_index."
        )
    return dna_c


def _looks_like_indices(dna_c: Values) -> bool:
    """Read as c, a tumour's indices would pass for normal. Its normal cells still heap up at 1."""
    near_1, above = np.histogram(dna_c, (0.9, 1.1, 1.3))[0]
    heap = near_1 >= max(15, 0.02 * len(dna_c), 2 * above)
    return bool(heap or np.median(dna_c) < LOWEST_2C)
