"""How the profiles fare on diagnosed cases from another cytometer."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from smearscan.app.io.markdown import markdown
from smearscan.app.io.tables.reader import read_table
from smearscan.app.io.tables.sheet import Layout
from smearscan.app.studies.ploidy.cytometer_table import LAYOUT, load_rules, table_dna_c
from smearscan.app.studies.ploidy.rule_family import FOLDS, RuleFamily
from smearscan.configs.dna_protocol import DnaSettings
from smearscan.configs.errors import UserError
from smearscan.pipelines.dna.peaks import Mask, Values, whole_peaks
from smearscan.pipelines.dna.ploidy import table_result
from smearscan.pipelines.registry import choose_recipe, profile_names
from smearscan.pipelines.statistics import share_text

REPEATS = 20
VERDICTS = ("suspicious", "atypical", "negative", "inadequate")
SAMPLE_SIZES = (300, 500, 1000, 5000, 10_000, 20_000)


def evaluate_profiles(folder: Path) -> str:
    """Markdown tables for a folder with `cases.csv` (case, diagnosis) and a table for each case."""
    cases, diagnoses, notes = read_cases(folder)
    carcinoma = diagnoses == "carcinoma"
    known = np.flatnonzero(carcinoma | (diagnoses == "normal"))
    if min(carcinoma.sum(), len(known) - carcinoma.sum()) < FOLDS:
        raise UserError(f"{folder} needs at least {FOLDS} `normal` and {FOLDS} `carcinoma` cases.")
    family = RuleFamily([cases[at] for at in known], carcinoma[known])
    runs = [family.cross_validate(seed) for seed in range(REPEATS)]
    runs.sort(key=lambda called: int((called != family.carcinoma).sum()))
    rule = family.rule()
    calls = {
        f"chosen within each of {FOLDS} folds, median of {REPEATS} shuffles": runs[REPEATS // 2],
        "the same, worst shuffle": runs[-1],
    }
    verdicts = {name: _verdicts(cases, name) for name in profile_names("dna")}
    calls |= {f"`{name}`": found[known] == "suspicious" for name, found in verdicts.items()}
    rates = [(name, *_rates(called, family.carcinoma)) for name, called in calls.items()]
    parts = (
        f"Chosen on all cases: an aneuploid stemline, or {rule.nuclei} or more nuclei "
        f"(and {rule.percent:g} % of all) {rule.range_text}.",
        markdown(("rule", "sensitivity", "specificity"), rates),
        _sample_size_table([cases[at] for at in np.flatnonzero(carcinoma)]),
        _verdict_table(verdicts, diagnoses),
        "CV of the tallest peak: median {:.1f} %, from {:.1f} to {:.1f} %.".format(
            *np.percentile([_peak_cv_percent(case) for case in cases], (50, 0, 100))
        ),
        _cv_table(cases, diagnoses),
        *notes,
    )
    return "\n\n".join(parts)


def read_cases(folder: Path) -> tuple[list[Values], np.ndarray, list[str]]:
    """Each case's DNA contents and diagnosis, and an account of the rows that were left out."""
    listing = read_table(folder / "cases.csv", Layout({"case": (), "diagnosis": ()}))
    listed, files = listing.cells, {path.name.split(".")[0]: path for path in folder.iterdir()}
    repeated = listed["case"].duplicated()
    for line, name, diagnosis in listed.itertuples():
        if name not in files:
            raise listing.fault(line, f"{folder} has no table for {name!r}. Add it.")
        if repeated[line] or not diagnosis:
            raise listing.fault(line, f"give {name} one row, with its diagnosis.")
    cases, notes = [], [f"cases.csv: {each}" for each in listing.account()]
    for name in listed["case"]:
        cases.append(table_dna_c(table := read_table(files[name], LAYOUT)))
        notes += [f"{table.path.name}: {each}" for each in table.account()]
    return cases, listed["diagnosis"].str.lower().to_numpy(str), notes


def _peak_cv_percent(dna_c: Values) -> float:
    return max(whole_peaks(dna_c), key=lambda peak: peak.count).cv_percent


def _cv_table(cases: list[Values], diagnoses: np.ndarray) -> str:
    limit = DnaSettings.model_validate(choose_recipe("dna").settings).reference.max_cv_percent
    narrow = np.array([_peak_cv_percent(case) <= limit for case in cases])
    groups = ((name, narrow[diagnoses == name]) for name in np.unique(diagnoses))
    rows = [(name, share_text(int(group.sum()), len(group))) for name, group in groups]
    return markdown(("diagnosis", f"tallest peak's CV at most {limit:g} %"), rows)


def _sample_size_table(carcinomas: list[Values]) -> str:
    """Means over many draws, since one draw can be off by several cases."""
    random, rows = np.random.default_rng(0), []
    for size in SAMPLE_SIZES:
        draws = (random.permutation(case)[:size] for _ in range(REPEATS) for case in carcinomas)
        found = _verdicts(draws, "oral")
        means = (f"{np.sum(found == kind) / REPEATS:.1f}" for kind in VERDICTS)
        rows.append((f"{size:,}", *means))
    return markdown((f"`oral`, {len(carcinomas)} carcinomas: nuclei at most", *VERDICTS), rows)


def _verdicts(cases: Iterable[Values], profile: str) -> np.ndarray:
    rules = load_rules(profile)
    return np.array([table_result(case, *rules).verdict for case in cases])


def _verdict_table(verdicts: dict[str, np.ndarray], diagnoses: np.ndarray) -> str:
    rows = [
        (f"`{name}`", diagnosis, *(np.sum(found[diagnoses == diagnosis] == k) for k in VERDICTS))
        for name, found in verdicts.items()
        for diagnosis in np.unique(diagnoses)
    ]
    return markdown(("profile", "diagnosis", *VERDICTS), rows)


def _rates(called: Mask, carcinoma: Mask) -> list[str]:
    rights = called[carcinoma], ~called[~carcinoma]
    return [share_text(int(right.sum()), len(right)) for right in rights]
