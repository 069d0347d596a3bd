"""Time a field and memory as a simulated scan grows tenfold."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.commands import smearscan
from benchmarks.memory import PeakMemory
from benchmarks.tables import print_table
from smearscan.app.case.reader import Case

LONGEST_FIELD_S = 10
SLIDES = {
    "dna": ("aneuploid", "8000,2000,32000,18000"),
    "blood": ("healthy", "14000,2000,38000,18000"),
}


def _rows(protocol: str, fields: int, folder: Path) -> list[list[object]]:
    """One scan on the virtual clock, so the time is all computing, the simulator's too."""
    slide, region = SLIDES[protocol]
    case, marks, peaks = folder / protocol, (fields // 10, fields), []
    command = smearscan(
        *("scan", "--instrument", "demo", "--protocol", protocol, "--out", case, "--headless"),
        *("--whole", "--no-refocus", "--fields", fields, "--region", region),
        *("--set", "Simulator.Clock=virtual", "--set", f"Simulator.Slide={slide}"),
    )
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet) as run, PeakMemory(run.pid) as peak:
        for _ in range(60 + marks[0] * LONGEST_FIELD_S):
            if run.poll() is not None or len(list(case.rglob("*.zip"))) >= marks[0]:
                break
            time.sleep(1)
        peaks.append(peak.megabytes)
        run.wait()
    peaks.append(peak.megabytes)
    seconds = [record.seconds for record in Case.open(case).fields().values()]
    if len(seconds) != fields:
        raise RuntimeError(f"The scan ended after {len(seconds)} fields.")
    return [
        [
            protocol,
            mark,
            f"{1000 * sum(seconds[mark - marks[0] : mark]) / marks[0]:.0f} ms",
            f"{held:.0f} MB",
        ]
        for mark, held in zip(marks, peaks, strict=True)
    ]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fields", type=int, default=5000)
    parser.add_argument("--protocols", nargs="*", choices=SLIDES, default=list(SLIDES))
    options = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as folder:
        rows = (
            row for name in options.protocols for row in _rows(name, options.fields, Path(folder))
        )
        print_table(("protocol", "fields", "a field, over the last tenth", "peak memory"), rows)


if __name__ == "__main__":
    main()
