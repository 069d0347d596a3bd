"""How the profiles fare on diagnosed cases from another cytometer."""

from collections import Counter
from pathlib import Path

import numpy as np

from smearscan.app.ploidy.choosing import FOLDS, RuleFamily
from smearscan.app.ploidy.importing import load_rules, read_dna_c
from smearscan.app.tables import read_table
from smearscan.configs.errors import UserError
from smearscan.pipelines.dna.peaks import Mask, Values
from smearscan.pipelines.dna.ploidy import table_result
from smearscan.pipelines.registry import profile_names
from smearscan.pipelines.statistics import exact_interval

REPEATS = 20
SAMPLE_SIZES = (300, 1000, 5000)


def evaluate_profiles(folder: Path) -> str:
    """Markdown tables for a folder with `cases.csv` (case, diagnosis) and a table for each case."""
    cases, diagnoses = _read_cases(folder)
    carcinoma = diagnoses == "carcinoma"
    known = np.flatnonzero(carcinoma | (diagnoses == "normal"))
    if min(carcinoma.sum(), len(known) - carcinoma.sum()) < FOLDS:
        raise UserError(f"{folder} needs at least {FOLDS} `normal` and {FOLDS} `carcinoma` cases.")
    family = RuleFamily([cases[at] for at in known], carcinoma[known])
    runs = [family.cross_validate(seed) for seed in range(REPEATS)]
    runs.sort(key=lambda called: int((called != family.carcinoma).sum()))
    rule = family.rule()
    lines = [
        f"Chosen on all cases: an aneuploid stemline, or {rule.nuclei} or more nuclei "
        f"(and {rule.percent:g} % of all) {rule.range_text}.\n",
        "| rule | sensitivity | specificity |\n|---|---|---|",
        f"| chosen within each of {FOLDS} folds, median of {REPEATS} shuffles "
        f"| {_rates(runs[REPEATS // 2], family.carcinoma)} |",
        f"| the same, worst shuffle | {_rates(runs[-1], family.carcinoma)} |",
    ]
    verdicts = {name: _verdicts(cases, name) for name in profile_names("dna")}
    for name, calls in verdicts.items():
        lines.append(f"| `{name}` | {_rates(calls[known] == 'suspicious', family.carcinoma)} |")
    random = np.random.default_rng(0)
    for size in SAMPLE_SIZES:
        calls = _verdicts([random.permutation(cases[at])[:size] for at in known], "oral")
        rates = _rates(calls == "suspicious", family.carcinoma)
        lines.append(f"| `oral`, at most {size:,} nuclei a case | {rates} |")
    return "\n".join([*lines, "", *_verdict_table(verdicts, diagnoses)])


def _read_cases(folder: Path) -> tuple[list[Values], np.ndarray]:
    listed = read_table(folder / "cases.csv", {"case": (), "diagnosis": ()})
    files = {path.name.split(".")[0]: path for path in folder.iterdir()}
    if missing := [name for name in listed["case"] if name not in files]:
        raise UserError(f"{folder} has no table for {missing[0]}, which cases.csv lists.")
    cases = [read_dna_c(files[name]) for name in listed["case"]]
    return cases, listed["diagnosis"].str.lower().to_numpy(str)


def _verdicts(cases: list[Values], profile: str) -> np.ndarray:
    rules = load_rules(profile)
    return np.array([table_result(case, *rules).verdict for case in cases])


def _verdict_table(verdicts: dict[str, np.ndarray], diagnoses: np.ndarray) -> list[str]:
    kinds = ("suspicious", "atypical", "negative", "inadequate")
    lines = [f"| profile | diagnosis | {' | '.join(kinds)} |\n|---|---|---|---|---|---|"]
    for name, calls in verdicts.items():
        for diagnosis in np.unique(diagnoses):
            counts = Counter(calls[diagnoses == diagnosis])
            lines.append(
                f"| `{name}` | {diagnosis} | {' | '.join(str(counts[k]) for k in kinds)} |"
            )
    return lines


def _rates(called: Mask, carcinoma: Mask) -> str:
    return f"{_rate(called[carcinoma])} | {_rate(~called[~carcinoma])}"


def _rate(right: Mask) -> str:
    k, n = int(right.sum()), len(right)
    low, high = exact_interval(k, n)
    return f"{k}/{n}, {100 * k / n:.1f} % ({100 * low:.1f} to {100 * high:.1f})"
