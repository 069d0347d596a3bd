"""Time a field and memory as a simulated scan grows tenfold."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.commands import smearscan
from benchmarks.memory import PeakMemory
from benchmarks.tables import print_table
from smearscan.app.case.files import FIELDS
from smearscan.app.case.reader import Case

LONGEST_FIELD_S, POLL_S = 10, 4
SLIDES = {
    "dna": ("aneuploid", "8000,2000,32000,18000"),
    "blood": ("healthy", "18000,2000,26000,18000"),
}
SMALL = {
    "dna": {"Width": 384, "Height": 320, "Density": 8},
    "blood": {"Width": 512, "Height": 384, "Density": 20},
}
"""Cameras that take far less time. A denser slide makes up for some of the smaller field."""


def _rows(protocol: str, fields: int, small: bool, folder: Path) -> list[list[object]]:
    """One scan on the virtual clock, so the time is all computing, the simulator's too."""
    slide, region = SLIDES[protocol]
    case = folder / protocol
    chosen = {"Clock": "virtual", "Slide": slide, **(SMALL[protocol] if small else {})}
    command = smearscan(
        *("scan", "--instrument", "demo", "--protocol", protocol, "--out", case, "--headless"),
        *("--whole", "--no-refocus", "--fields", fields, "--region", region),
        *(f"--set=Simulator.{name}={value}" for name, value in chosen.items()),
    )
    log, samples = folder / f"{protocol}.log", []
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as run,
        PeakMemory(run.pid, every_s=1) as peak,
    ):
        for _ in range(fields * LONGEST_FIELD_S // POLL_S):
            time.sleep(POLL_S)
            if run.poll() is not None:
                break
            stored = len(list((case / FIELDS).glob("*.zip")))
            family = psutil.Process(run.pid), *psutil.Process(run.pid).children()
            spent_s = sum(sum(process.cpu_times()[:2]) for process in family)
            samples.append((stored, spent_s, peak.megabytes))
    if not case.exists():
        raise RuntimeError(log.read_text(errors="replace"))
    if (stored := len(Case.open(case).fields())) != fields:
        raise RuntimeError(f"The scan ended after {stored} fields.")
    objects = Case.open(case).objects()["field"]
    counts, spent_s, peaks = np.array([each for each in samples if each[0]]).T
    return [
        [
            protocol,
            mark,
            int((objects <= mark).sum()),
            f"{1000 * _slope(counts, spent_s, mark, fields / 10):.0f} ms",
            f"{peak.megabytes if mark == fields else np.interp(mark, counts, peaks):.0f} MB",
        ]
        for mark in (fields // 10, fields // 2, fields)
    ]


def _slope(counts: np.ndarray, spent_s: np.ndarray, mark: int, span: float) -> float:
    """Seconds a field, over the `span` fields before `mark`."""
    near = (counts > mark - span) & (counts < mark)
    return float(np.polyfit(counts[near], spent_s[near], 1)[0])


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fields", type=int, default=5000)
    parser.add_argument("--protocols", nargs="*", choices=SLIDES, default=list(SLIDES))
    parser.add_argument("--small", action="store_true", help="use a small camera")
    options = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as folder:
        rows = (
            row
            for name in options.protocols
            for row in _rows(name, options.fields, options.small, Path(folder))
        )
        print_table(
            ("protocol", "fields", "objects", "processor time a field", "peak memory"), rows
        )


if __name__ == "__main__":
    main()
