"""How the window answers: in review of a very large case, and beside a full-size scan.

It needs a display, and everything in it is simulated. The large case repeats a few scanned fields
through the real writer, and takes 1.5 GB of disk. Keys and clicks are real events, and a time ends
when the window has drawn. `--only keystrokes` scans whole slides and signs them, which takes long.
"""

import argparse
import gc
import os
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QApplication

from benchmarks.store import CROWDED, repeated, scanned
from benchmarks.tables import print_table
from benchmarks.window_user import SMALL_SCREEN, User, until, wait
from smearscan.app.acquire.request import ScanRequest
from smearscan.app.acquire.scan import scan
from smearscan.app.engine.events import Event, FieldStored, Progress
from smearscan.app.window.review.page import ReviewPage
from smearscan.app.window.scan.canvas import FieldCanvas
from smearscan.app.window.scan.event_buffer import EventBuffer
from smearscan.app.window.scan.monitor import REDRAW_MS
from smearscan.configs.geometry import Region

Clock = Callable[[], float]
LARGE_SCREEN = 1920, 1080
SMEAR = Region.between(20_000, 7_000, 23_000, 13_000)
REPEATS = 10
SLIDES = {"healthy": "blood", "leukaemic": "blood", "diploid": "dna", "aneuploid": "dna"}


def reviewing(case: Path, clock: Clock) -> Iterator[tuple[str, ...]]:
    user = User(LARGE_SCREEN, worklist=True)

    def timed(act: Callable[[], object], done: Callable[[], object] = lambda: True) -> float:
        begun = clock()
        act()
        until(done, every_ms=1)
        QApplication.processEvents()
        return 1000 * (clock() - begun)

    def pictured() -> bool:
        view = user.window.review and user.window.review.browser.view
        return bool(view and all(map(view.thumbnails.get, view.page())))

    def row(title: str, act: Callable[[], object], done: Callable[[], object]) -> tuple[str, ...]:
        answers, ends = [], []
        for _ in range(REPEATS):
            user.review()
            wait(300)
            answers.append(timed(act))
            ends.append(answers[-1] + timed(lambda: None, done))
        return title, _spread(answers), _spread(ends)

    opened = timed(lambda: user.window.open_case(case), lambda: user.window.review)
    yield "open", f"{opened:.0f}", f"{opened + timed(lambda: None, pictured):.0f}"
    page = user.review()
    browser, session = page.browser, page.session
    browser.open(max(browser.galleries.values(), key=lambda each: len(each.ids)).key)
    browser.view.go(len(browser.view.tiles.ids) // 2)
    labels = cycle(label.key for label in session.state.settings.labels)
    yield row("scroll a page", lambda: user.press("PgDown"), pictured)
    yield row("reclassify", lambda: user.press(next(labels)), lambda: not session.busy)
    yield row("undo", lambda: user.press("Z"), lambda: not session.busy)
    yield row("sort", lambda: _next_order(page), pictured)
    user.close()


def _next_order(page: ReviewPage) -> None:
    order = page.browser.order
    order.setCurrentIndex(order.currentIndex() % (order.count() - 1) + 1)
    order.activated.emit(order.currentIndex())


def _spread(milliseconds: list[float]) -> str:
    return f"{statistics.median(milliseconds):.0f} ({max(milliseconds):.0f})"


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


@contextmanager
def heartbeat(clock: Clock) -> Iterator[list[float]]:
    """Yields the times at which the window's thread was free."""
    beats, timer = [], QTimer()
    timer.setTimerType(Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append(clock()))
    timer.start(10)
    yield beats
    timer.stop()


def scanning(
    folder: Path, fields: int, clock: Clock, own_clock: Clock
) -> Iterator[tuple[str, ...]]:
    """One scan: alone, beside a bare napari canvas that draws its fields, and in the window."""

    def request(name: str, fields: int = fields) -> ScanRequest:
        limits = {"region": SMEAR, "fields": fields, "whole": True, "refocus": False}
        return ScanRequest(instrument="demo", protocol="blood", out=folder / name, **limits)

    scan(request("warming", 2))
    begun = clock()
    scan(request("alone"))
    alone_s = clock() - begun
    user = User(LARGE_SCREEN)
    page = user.window.scan
    until(lambda: page.monitor.meter.value)
    size = page.monitor.canvas.widget.size()
    user.close()

    bare, buffer, timer = FieldCanvas(), EventBuffer(1), QTimer()
    bare.widget.resize(size)
    bare.widget.show()
    timer.timeout.connect(
        lambda: (field := buffer.take(FieldStored)) and bare.show(field.preview, 1)
    )
    timer.start(REDRAW_MS)
    wait(500)
    begun, worker = clock(), threading.Thread(target=scan, args=(request("rendered"), buffer))
    worker.start()
    until(lambda: not worker.is_alive(), 3000)
    rendered_s = clock() - begun
    timer.stop()
    bare.close()

    user = User(LARGE_SCREEN)
    page = user.window.scan
    until(lambda: page.monitor.meter.value)
    with heartbeat(own_clock) as beats:
        begun = clock()
        page.start(request("window").model_copy(update={"seed": 0}))
        until(lambda: not page.run.active, 3000)
        window_s = clock() - begun
    assert page.run.phase == "finished", page.banner.sentence.text()
    user.close()
    stalls = sorted(1000 * (later - earlier) for earlier, later in pairwise(beats))
    yield "without a window", f"{alone_s:.1f} s"
    yield "with software rendering alone", f"{rendered_s:.1f} s"
    yield "in the window", f"{window_s:.1f} s"
    yield "window ÷ rendering alone", f"{window_s / rendered_s:.2f}"
    yield (
        "longest stalls of the window's thread",
        ", ".join(f"{ms:.0f} ms" for ms in stalls[:-4:-1]),
    )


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
    parts = ("review", "scan", "memory", "keystrokes")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts[:3])
    parser.add_argument("--objects", type=int, default=100_000)
    parser.add_argument("--case", type=Path, help="Review this case, and change it.")
    parser.add_argument("--fields", type=int, default=40, help="Of each timed scan.")
    parser.add_argument("--memory-fields", type=int, default=5000)
    parser.add_argument("--slides", choices=SLIDES, nargs="+", default=SLIDES)
    parser.add_argument("--cpu", action="store_true", help="Count CPU time, on a busy machine.")
    options = parser.parse_args(argv)
    clock = time.process_time if options.cpu else time.perf_counter
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["SMEARSCAN_HOME"] = name
        if "review" in options.only:
            case = options.case or repeated(
                scanned(folder / "seed", "dna", 12, CROWDED), folder / "large", options.objects
            )
            header = "review, in ms: median (worst)", "window answers", "all is saved and drawn"
            print_table(header, reviewing(case, clock))
        if "scan" in options.only:
            own_clock = time.thread_time if options.cpu else clock
            title = f"{options.fields} fields of 4080×3072"
            print_table((title, ""), scanning(folder, options.fields, clock, own_clock))
        if "memory" in options.only:
            print_table(("fields shown", "MB held"), memory(folder, options.memory_fields))
        if "keystrokes" in options.only:
            print_table(
                ("case", "objects", "must be shown", "keystrokes"),
                (keystrokes(folder / slide, slide) for slide in options.slides),
            )


if __name__ == "__main__":
    main()
