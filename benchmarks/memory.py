"""The most memory that a process and its children hold."""

import threading
from contextlib import suppress
from typing import Self

import psutil


class PeakMemory:
    def __init__(self, pid: int | None = None, every_s: float = 0.1) -> None:
        self.megabytes, self._every_s = 0.0, every_s
        self._process, self._done = psutil.Process(pid), threading.Event()
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._watcher.join()

    def _watch(self) -> None:
        while not self._done.wait(self._every_s):
            with suppress(psutil.Error):
                family = [self._process, *self._process.children(recursive=True)]
                held = sum(process.memory_info().rss for process in family)
                self.megabytes = max(self.megabytes, held / 1e6)
