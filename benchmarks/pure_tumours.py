"""Verdicts on tumours with almost no normal cells, and on healthy slides with almost no leukocytes.

python -m benchmarks.pure_tumours --data DATA

The objects are made-up tables, with no images. Only the last row has real DNA contents.
"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tables import print_table
from smearscan.app.studies.ploidy.evaluation import read_cases
from smearscan.pipelines.registry import build_rules, choose_recipe

NUCLEI = 5000
VERDICTS = ("suspicious", "atypical", "inadequate", "negative")
Rng = np.random.Generator


def _cells(rng: Rng, dna_c: np.ndarray, area_um2: float, spread: float) -> pd.DataFrame:
    """Whatever is as small as a leukocyte is called one, as the sorter may."""
    areas = area_um2 * rng.lognormal(0, spread, len(dna_c))
    label = np.where(areas < 30, "leukocyte", "epithelial")
    return pd.DataFrame({"iod": 8.5 * dna_c, "area_um2": areas, "label": label})


def _table(*parts: pd.DataFrame) -> pd.DataFrame:
    table = pd.concat(parts, ignore_index=True)
    table = table.assign(machine_label=table["label"], machine_reject_reason="", reject_reason="")
    return table.assign(field=0, accepted=True, shown=False, corrected=False, reference=-1)


def made_up(rng: Rng, stemline_c: float, normal: int, white: int, doubled: float) -> pd.DataFrame:
    """All epithelial nuclei are of normal size. A few have lost up to 65 % of their DNA."""
    cv, spread = rng.uniform(0.02, 0.06), rng.uniform(0.15, 0.3)
    cycle = 1 + (rng.random(NUCLEI + 500) < doubled)
    main = stemline_c * cycle * rng.lognormal(0, cv, len(cycle))
    strays = stemline_c * (1 - 0.65 * rng.random(rng.choice([0, 3, 10, 50])) ** 1.5)
    return _table(
        _cells(rng, np.r_[main, strays, 2 * rng.lognormal(0, cv, normal)], 55, spread),
        _cells(rng, 2 * rng.lognormal(0, cv, white), 25, 0.1),
    )


def groups(rng: Rng, count: int, data: Path) -> Iterator[tuple[str, Iterable[pd.DataFrame]]]:
    def tumours(others: range, doubled: tuple[float, float]) -> Iterator[pd.DataFrame]:
        for _ in range(count):
            white = rng.binomial(cells := rng.choice(others), 0.5)
            yield made_up(rng, rng.uniform(2.5, 4), cells - white, white, rng.uniform(*doubled))

    def healthy(white: range) -> Iterator[pd.DataFrame]:
        for _ in range(count):
            yield made_up(rng, 2, 0, rng.choice(white), rng.uniform(0, 0.03))

    yield "tumour, 5 to 10 % doubled, 0 to 14 normal cells", tumours(range(15), (0.05, 0.1))
    yield "tumour, under 3 % doubled, 3 to 14 normal cells", tumours(range(3, 15), (0, 0.03))
    yield "tumour, under 3 % doubled, 0 to 2 normal cells", tumours(range(3), (0, 0.03))
    yield "healthy, 0 to 7 leukocytes", healthy(range(8))
    yield "healthy, 8 to 300 leukocytes", healthy(range(8, 301))
    cases, diagnoses, _ = read_cases(data / "dna-index-oral")
    normal = (each for each, known in zip(cases, diagnoses, strict=True) if known == "normal")
    yield "real normal cases, no leukocytes", (_table(_cells(rng, x, 55, 0.15)) for x in normal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--tables", type=int, default=200, help="of each made-up kind")
    parser.add_argument("--seed", type=int, default=7000)
    options = parser.parse_args()
    rules, rows = build_rules(choose_recipe("dna", "oral")), []
    for name, tables in groups(np.random.default_rng(options.seed), options.tables, options.data):
        results = [rules.assess(table).result for table in tables]
        counts = [sum(each.verdict == verdict for each in results) for verdict in VERDICTS]
        final = sum(each.verdict == "negative" and not each.provisional for each in results)
        rows.append((name, *counts, final))
    print_table(("tables", *VERDICTS, "negative and not provisional"), rows)


if __name__ == "__main__":
    main()
