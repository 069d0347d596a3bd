"""Another cytometer's table, read as one DNA content a nucleus."""

from pathlib import Path

import numpy as np

from smearscan.app.tables import numbers, read_table
from smearscan.configs.dna_profile import DnaProfile
from smearscan.configs.dna_protocol import DnaSettings, StemlineRules
from smearscan.configs.errors import UserError
from smearscan.pipelines.dna.peaks import Values
from smearscan.pipelines.dna.ploidy import table_result
from smearscan.pipelines.registry import choose_recipe
from smearscan.pipelines.result import Result

CONTENT = {
    "dna_index": ("di", "dna index (di)", "dna indices"),
    "dna_c": ("c", "c value", "dna content (c)", "dna content", "ploidy (c)", "ploidy"),
}
SELECTION = {"accepted": (), "label": ()}
HIGHEST_C = 256
LOWEST_2C = 1.4


def load_rules(profile: str) -> tuple[DnaProfile, StemlineRules]:
    recipe = choose_recipe("dna", profile)
    settings = DnaSettings.model_validate(recipe.settings)
    return DnaProfile.model_validate(recipe.profile), settings.stemlines


def ploidy(path: Path | str, profile: str) -> Result:
    """The result of a table with a `dna_index` or a `c` column, by a profile's name or file."""
    rules = load_rules(profile)
    return table_result(read_dna_c(Path(path)), *rules)


def read_dna_c(path: Path) -> Values:
    """Rows with no value are left out, as are the rejects and leukocytes of our own export."""
    table = read_table(path, CONTENT, optional=CONTENT, extra=SELECTION)
    column = "dna_index" if "dna_index" in table else "dna_c"
    if "accepted" in table:
        table = table[table["accepted"].str.lower() != "false"]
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
    if np.median(dna_c) < LOWEST_2C and column == "dna_c":
        raise UserError(
            f"{path}: most nuclei are below {LOWEST_2C}c. "
            "If the values are DNA indices, name the column dna_index."
        )
    return dna_c
