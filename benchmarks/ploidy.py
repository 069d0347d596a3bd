"""The time that a ploidy result takes, by the number of nuclei: `python -m benchmarks.ploidy`.

Each table is timed beside `pandas.read_csv`, which only reads it. "Command" is the whole of
`smearscan ploidy` in a new process. "Scanned case" is the result and ranking of a case's objects.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tables import print_table
from smearscan.app.studies.ploidy.cytometer_table import ploidy
from smearscan.pipelines.registry import build_protocol, choose_recipe


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _objects(count: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    index = rng.choice([1, 1.5, 2, 3], count, p=[0.7, 0.24, 0.03, 0.03]) * rng.normal(
        1, 0.03, count
    )
    reason = rng.choice(["", "defocused", "overlapping"], count, p=[0.86, 0.1, 0.04])
    columns = {
        "dna_index": index.round(4),
        "iod": (17 * index).round(3),
        "area_um2": (56 * index * rng.lognormal(0, 0.2, count)).round(1),
        "label": "epithelial",
        "accepted": reason == "",
        "reject_reason": reason,
    }
    return pd.DataFrame(columns).assign(shown=False, corrected=False, reference=-1)


def _rows(count: int, folder: Path) -> Iterator[tuple[object, ...]]:
    objects = _objects(count)
    tables = {
        "one-column.csv": ["dna_index"],
        "one-column.csv.gz": ["dna_index"],
        "three-columns.csv": ["area_um2", "iod", "dna_index"],
    }
    for name, columns in tables.items():
        path = folder / name
        objects[columns].to_csv(path, index=False)
        ours = _seconds(partial(ploidy, path, "oral"))
        ratio = ours / _seconds(partial(pd.read_csv, path))
        command = [sys.executable, "-m", "smearscan.app", "ploidy", path, "--profile", "oral"]
        whole = _seconds(partial(subprocess.run, command, check=True, capture_output=True))
        yield f"{count:,}", name, f"{ours:.2f}", f"{ratio:.1f}", f"{whole:.2f}"
    protocol = build_protocol(choose_recipe("dna", "oral"))
    yield f"{count:,}", "scanned case", f"{_seconds(partial(protocol.assess, objects)):.2f}", "", ""


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nuclei", type=int, nargs="+", default=[100_000, 1_000_000])
    sizes = parser.parse_args(argv).nuclei
    with tempfile.TemporaryDirectory() as folder:
        rows = (row for count in sizes for row in _rows(count, Path(folder)))
        print_table(("nuclei", "source", "result, s", "× read_csv", "command, s"), rows)


if __name__ == "__main__":
    main()
