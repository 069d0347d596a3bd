"""Each wait but a scan's, at the usual size and at ten times that, by command and in Python.

Times are the processor's. A command runs in a new process, and counts whole. A call runs in this
one, with its libraries loaded. Peak memory is the command's.
"""

import argparse
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.commands import smearscan
from benchmarks.memory import PeakMemory
from benchmarks.tables import print_table
from benchmarks.waiting_inputs import Place
from benchmarks.waiting_tasks import TASKS, Task, laboratory_system
from smearscan.app.case.worklist import catalogue_of

TIMES = 10
COLUMNS = ("command, s", "Python, s", "memory, MB")


@contextmanager
def trial(task: Task, size: int, kept: Path, data: Path) -> Iterator[tuple[Any, Path]]:
    """The input and a path for the output, with settings of their own."""
    with TemporaryDirectory(dir=kept) as scratch:
        os.environ["SMEARSCAN_HOME"] = str(Path(scratch, "home"))
        given = task.make(Place(kept, Path(scratch), data), size)
        catalogue_of.cache_clear()
        yield given, Path(scratch, "out")


def command_cost(task: Task, given: Any, out: Path) -> tuple[float, float]:
    """Seconds and megabytes."""
    with laboratory_system() as system:
        words = task.command.format(input=given, out=out, system=system).split()
        begun = sum(os.times()[2:4])
        with (
            subprocess.Popen(smearscan(*words), stdout=subprocess.DEVNULL) as process,
            PeakMemory(process.pid) as peak,
        ):
            if process.wait():
                raise subprocess.CalledProcessError(process.returncode, words)
    return sum(os.times()[2:4]) - begun, peak.megabytes


def row(task: Task, usual: int, kept: Path, data: Path) -> list[str]:
    commands, calls = [], []
    for size in (usual, TIMES * usual) if task.command else ():
        with trial(task, size, kept, data) as (given, out):
            commands.append(command_cost(task, given, out))
    for size in (usual, usual, TIMES * usual) if task.call else ():  # The first loads libraries.
        with trial(task, size, kept, data) as (given, out):
            begun = time.process_time()
            ending = task.call(given, out)
            calls.append(time.process_time() - begun)
            if isinstance(ending, ExitStack):
                ending.close()
    seconds, megabytes = ([each[at] for each in commands] for at in (0, 1))
    return [task.title, _pair(seconds, 1), _pair(calls[1:], 2), _pair(megabytes, 0)]


def _pair(values: list[float], decimals: int) -> str:
    if not values:
        return ""
    usual, large = values
    return f"{usual:.{decimals}f} → {large:.{decimals}f} ({large / usual:.1f}×)"


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", default="", help="a pattern for the titles of rows or tables")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the inputs for later runs")
    options = parser.parse_args(argv)
    with TemporaryDirectory() as folder:
        kept = (options.keep or Path(folder)).absolute()
        for (usual, counted), tasks in TASKS.items():
            if chosen := [x for x in tasks if re.search(options.only, f"{counted}: {x.title}")]:
                print_table(
                    (f"{usual:,} → {TIMES * usual:,} {counted}", *COLUMNS),
                    (row(task, usual, kept, options.data) for task in chosen),
                )


if __name__ == "__main__":
    main()
