"""How soon the window is ready, and the longest stall of its thread in each kind of work.

It needs a display, and everything in it is simulated. The large cases repeat a few scanned fields
through the real writer, and take 3 GB of disk. Keys and clicks are real events.
`--only keystrokes` scans whole slides and signs them, which takes long.
"""

import argparse
import gc
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil

from benchmarks.heartbeat import Step
from benchmarks.tables import print_table
from benchmarks.tray_bench import write_instrument
from benchmarks.waiting_inputs import (
    Place,
    blood_case,
    catalogued_folder,
    dna_case,
    order_list,
    training_case,
)
from benchmarks.window_tours import LARGE_SCREEN
from benchmarks.window_user import SMALL_SCREEN, User, until, wait
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.acquire.scan import scan
from smearscan.app.engine.events import Event, FieldStored, Progress
from smearscan.app.window.scan.event_buffer import EventBuffer
from smearscan.configs.geometry import Region

Row = tuple[object, ...]
SMEAR = Region.between(20_000, 7_000, 26_000, 13_000)
SLIDES = {"healthy": "blood", "leukaemic": "blood", "diploid": "dna", "aneuploid": "dna"}
OBJECTS = {"blood": 200, "dna": 10_000}
FIELDS = {"blood": 20, "dna": 40}
CASES, ORDERS = 3650, 200
"""The usual sizes, like `OBJECTS`."""
SCANNED = {"blood": {"Simulator.Slide": "healthy"}, "dna": {"Simulator.Density": "4"}}
STARTS = 3
HEADLESS = """
import sys, time, pathlib
from smearscan.app.acquire.scan import ScanRequest, instrument_for, open_microscope, scan
request = ScanRequest.model_validate_json(pathlib.Path(sys.argv[1]).read_bytes())
with open_microscope(instrument_for(request), request.seed, request.properties) as microscope:
    microscope.snap()
    begun = time.perf_counter()
    scan(request, microscope=microscope)
    print(time.perf_counter() - begun)
"""


def run(*arguments: object) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def tour(name: str, path: Path, size: int = 0) -> dict[str, Step]:
    printed = run("-m", "benchmarks.window_tours", name, path, size)
    return {title: Step(**step) for title, step in json.loads(printed).items()}


def rows(what: str, steps: dict[str, Step]) -> Iterator[Row]:
    for title, step in steps.items():
        yield what, title, f"{step.stall_ms:.0f}", f"{step.own_ms:.0f}", f"{step.seconds:.2f}"


def start(place: Place, times: int) -> Iterator[Row]:
    commands = {"": (), "demo": ("demo",), "review": ("review",)} if times == 1 else {}
    for what, case in cases(place, times):
        commands[f"review CASE ({what})"] = "review", case
    for title, arguments in commands.items():
        seconds = []
        for _ in range(STARTS):
            begun = time.perf_counter()
            run("-m", "benchmarks.window_start", *arguments)
            seconds.append(time.perf_counter() - begun)
        yield f"smearscan {title}", f"{statistics.median(seconds):.1f}", f"{max(seconds):.1f}"


def cases(place: Place, times: int) -> Iterator[tuple[str, Path]]:
    for protocol, make in (("blood", blood_case), ("dna", dna_case)):
        own, objects = replace(place, scratch=place.scratch / protocol), times * OBJECTS[protocol]
        own.scratch.mkdir()
        yield f"{protocol}, {objects:,} objects", make(own, objects)


def review(place: Place, times: int) -> Iterator[Row]:
    for what, case in cases(place, times):
        yield from rows(what, tour("review", case))


def scans(place: Place, times: int) -> Iterator[Row]:
    """On the real clock. The same scan follows without a window, on a microscope that is open."""
    for protocol in OBJECTS:
        files = {way: place.scratch / f"{protocol}-{way}.json" for way in ("window", "headless")}
        limits = {"region": SMEAR, "fields": times * FIELDS[protocol], "whole": True, "seed": 1}
        limits["properties"] = SCANNED[protocol]
        for file in files.values():
            out = file.with_suffix("")
            request = ScanRequest(instrument="demo", protocol=protocol, out=out, **limits)
            file.write_text(request.model_dump_json(), encoding="utf-8")
        what = f"{protocol}, {times * FIELDS[protocol]} fields"
        yield from rows(what, tour("scan", files["window"]))
        yield what, "scan, headless", "", "", f"{float(run('-c', HEADLESS, files['headless'])):.2f}"


def laboratory(place: Place, times: int) -> Iterator[Row]:
    """The worklist, the laboratory system, the daily check and a tray, beside stored cases."""
    folder = catalogued_folder(place, times * CASES)
    what = f"{times * CASES:,} cases, {times * ORDERS:,} orders"
    write_instrument()
    with patch.dict(os.environ, SMEARSCAN_CASES=str(folder)):
        yield from rows(what, tour("worklist", folder, times * CASES))
        yield from rows(what, tour("orders", order_list(place, times * ORDERS), times * ORDERS))
        yield from rows(what, tour("bench", folder))


def training(place: Place, times: int) -> Iterator[Row]:
    case = training_case(place, cells := times * OBJECTS["blood"])
    yield from rows(f"{cells:,} cells", tour("training", case.parent))


def keystrokes(out: Path, slide: str) -> tuple[object, ...]:
    """On the small screen, from the open case to the signature. Typed text is not counted."""
    protocol = SLIDES[slide]
    request = ScanRequest(
        instrument="demo",
        protocol=protocol,
        profile="oral" if protocol == "dna" else None,
        out=out,
        properties={"Simulator.Clock": "virtual", "Simulator.Slide": slide},
    )
    user = User(SMALL_SCREEN, review=scan(request))
    state = until(lambda: user.window.review).session.state
    user.view_all_unseen()
    user.sign("Reviewer A", "Verified")
    user.close()
    return f"{protocol}, {slide}", len(state.table), len(state.unseen), user.keystrokes


def memory(folder: Path, fields: int) -> Iterator[tuple[str, str]]:
    """The window's own share: it is fed two scanned fields, over and over, at ever new places."""
    events: list[Event] = []
    request = ScanRequest(
        instrument="demo", protocol="blood", out=folder / "fed", region=SMEAR, fields=2, whole=True
    )
    scan(request, events.append)
    stored = cycle(event for event in events if isinstance(event, FieldStored))
    user = User(LARGE_SCREEN)
    page = user.window.scan
    page.run.events = buffer = EventBuffer(page.form.settings.thumbnail_um)
    page.run.phase = "scanning"
    page.run.changed.emit()
    for number in range(1, fields + 1):
        event, (row, column) = next(stored), divmod(number, 100)
        moved = event.record.model_copy(update={"x_um": 290.0 * column, "y_um": 210.0 * row})
        buffer(replace(event, record=moved, preview=event.preview.copy()))
        buffer(Progress(number, fields, 15 * number, number, None))
        if number % 10 == 0:
            page.monitor.refresh()
            wait(1)
        if number in (fields // 10, fields // 2, fields):
            gc.collect()
            yield f"{number:,}", f"{psutil.Process().memory_info().rss / 1e6:.0f}"
    user.close()


def main(argv: list[str] | None = None) -> None:
    watched = {"review": review, "scan": scans, "laboratory": laboratory, "training": training}
    parts = ("start", *watched, "memory", "keystrokes")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts[:-1])
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10], help="The usual size.")
    parser.add_argument("--memory-fields", type=int, default=5000)
    parser.add_argument("--slides", choices=SLIDES, nargs="+", default=SLIDES)
    options = parser.parse_args(argv)
    with TemporaryDirectory() as name:
        folder = Path(name)

        def measured(part: Callable[[Place, int], Iterator[Row]]) -> Iterator[Row]:
            for times in options.times:
                (scratch := folder / f"{part.__name__}-{times}").mkdir()
                os.environ["SMEARSCAN_HOME"] = str(scratch / "home")
                yield from part(Place(folder, scratch, data=folder), times)

        if "start" in options.only:
            print_table(("command", "ready after, s", "slowest"), measured(start))
        for part in filter(watched.__contains__, options.only):
            header = part, "step", "longest stall, ms", "its own CPU time, ms", "done after, s"
            print_table(header, measured(watched[part]))
        os.environ["SMEARSCAN_HOME"] = name
        if "memory" in options.only:
            print_table(("fields shown", "MB held"), memory(folder, options.memory_fields))
        if "keystrokes" in options.only:
            print_table(
                ("case", "objects", "must be shown", "keystrokes"),
                (keystrokes(folder / slide, slide) for slide in options.slides),
            )


if __name__ == "__main__":
    main()
