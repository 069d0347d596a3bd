"""A running scan or analysis, shown in a terminal."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

from smearscan.app.engine.events import Event, Listener, LiveView, Notice, Progress, ScanControl

LINE_EVERY_S = 10.0


@contextmanager
def watching() -> Iterator[tuple[Listener, ScanControl]]:
    """A progress bar on stderr. Ctrl+C stops in good order; a second one stops at once."""
    console, control = Console(stderr=True, markup=False, highlight=False), ScanControl()
    columns = BarColumn(20), TextColumn("{task.description}", markup=False)
    bar = Bar(
        *columns, console=console, refresh_per_second=4, transient=True, redirect_stdout=False
    )
    task, printed_at, advice = bar.add_task("starting", total=None), -LINE_EVERY_S, ""

    def listen(event: Event) -> None:
        nonlocal printed_at, advice
        if isinstance(event, Notice):
            console.print(event.text, soft_wrap=True)
        elif isinstance(event, LiveView) and event.advice != advice:
            advice = event.advice
            bar.update(task, description=advice)
        elif isinstance(event, Progress):
            text = event.text
            bar.update(task, description=text, completed=event.fields, total=event.fields_planned)
            if not console.is_terminal and time.monotonic() - printed_at > LINE_EVERY_S:
                printed_at = time.monotonic()
                console.print(text, soft_wrap=True)

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, before)
        control.stop()

    before = signal.signal(signal.SIGINT, stop)
    try:
        with bar:
            yield listen, control
    finally:
        signal.signal(signal.SIGINT, before)
