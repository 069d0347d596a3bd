"""A folder's entries, remembered so that only the cases that have changed are read again.

Every change to a case writes its index, on whichever computer it is made. So an entry holds for as
long as the index keeps its time and size. A large folder keeps its catalogue in a file, which all
computers share, and which costs only time if it is lost, old or damaged.
"""

import json
import math
import os
import secrets
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

from smearscan.app.case import files
from smearscan.app.case.entry import Entry
from smearscan.app.version import VERSION
from smearscan.configs.durable import PARTIAL
from smearscan.configs.lis import FOLDER as LIS_FOLDER

FILE = ".smearscan-catalogue"
LEAST_CASES, LEAST_CHANGES = 200, 20
"""Below these, reading the cases is quicker than writing the file."""
LONG_READING = 3000
"""A first reading is saved every so many cases, in case the window is closed."""
TICK_S = 2.0
"""The coarsest file system's clock. A second write within it would leave the time as it is."""
Stamp = str
"""A file's time and size, which sort by the time. An empty one matches nothing."""


class Catalogue:
    """Any thread may use it. Those that refresh it at once share the reading."""

    def __init__(self, folder: Path, read: Callable[[Path], Entry], deep: bool = True) -> None:
        self.folder, self._root, self._read, self._deep = folder, str(folder), read, deep
        self._file = folder / FILE
        self._known: dict[str, tuple[Stamp, Entry]] = {}
        self._changes, self._reading = 0, threading.Lock()
        with suppress(OSError, ValueError):
            self._load()

    def remembered(self) -> list[Entry]:
        """As they were last seen, without a look at any case."""
        return _ranked([entry for _, entry in list(self._known.values())])

    def refresh(
        self, settled: Callable[[Entry], bool] | None = None, seconds: float = math.inf
    ) -> tuple[list[Entry], dict[str, Stamp]]:
        """The entries, and by name the cases that were not read within `seconds`.

        The latest to change are read first. Entries that are `settled` are taken on trust, which
        spares a share a request for each.
        """
        known, before, present, changed = self._known, set(self._known), {}, []
        for name, stamp in self._stamps("", settled):
            if (old := known.get(name)) and old[0] == stamp:
                present[name] = old
            else:
                changed.append((stamp, name))
        changed.sort()
        deadline = time.monotonic() + seconds
        while changed:
            stamp, name = changed.pop()
            with self._reading:
                old = known.get(name)
                known[name] = present[name] = (
                    old if old and old[0] == stamp else self._entry(name, stamp)
                )
            if present[name][0] and time.monotonic() > deadline:  # Else it would never get on.
                break
        unread = {name: stamp for stamp, name in changed}
        present |= {name: old for name in unread if (old := known.get(name))}
        if present or self.folder.is_dir():
            for gone in before - present.keys():
                known.pop(gone, None)
        least_changes = LONG_READING if changed else LEAST_CHANGES
        if self._changes >= least_changes and len(present) >= LEAST_CASES:
            self._save()
        return _ranked([entry for _, entry in present.values()]), unread

    def _entry(self, name: str, stamp: Stamp) -> tuple[Stamp, Entry]:
        fresh = abs(time.time() - int(stamp.partition(" ")[0]) / 1e6) < TICK_S
        entry = self._read(Path(self._root, name))._replace(root=self._root, name=name)
        if (old := self._known.get(name)) and old[1] == entry:
            entry = old[1]
        # A scan that dies, or a share that comes back, changes no file.
        if fresh or entry.status in ("scanning", "unreadable"):
            return "", entry
        self._changes += 1
        return stamp, entry

    def _stamps(
        self, folder: str, settled: Callable[[Entry], bool] | None
    ) -> Iterator[tuple[str, Stamp]]:
        """Each case's name from the root. No folder of a case is listed: that is the slow part."""
        place = f"{self._root}/{folder}"
        if not folder and self._deep and (own := _stamp(place)):
            yield "", own
            return
        try:
            with os.scandir(place) as listing:
                children = [each.name for each in listing if each.is_dir(follow_symlinks=False)]
        except OSError:
            return
        for child in children:
            name = folder + child
            if settled and (old := self._known.get(name)) and old[0] and settled(old[1]):
                yield name, old[0]
            elif child == LIS_FOLDER or child.endswith(PARTIAL):
                continue
            elif stamp := _stamp(f"{place}{child}/"):
                yield name, stamp
            elif self._deep:
                yield from self._stamps(f"{name}/", settled)

    def _load(self) -> None:
        header, _, body = self._file.read_bytes().partition(b"\n")
        if header == _header(body):
            stamps, *columns = map(json.loads, body.splitlines())
            entries = map(Entry._make, zip([self._root] * len(stamps), *columns, strict=True))
            self._known = dict(zip(columns[0], zip(stamps, entries, strict=True), strict=True))

    def _save(self) -> None:
        ranked = sorted(self._known.copy().values(), key=lambda at: at[1].rank)
        stamps, entries = zip(*ranked, strict=True)
        columns = list(zip(*entries, strict=True))[1:]
        # A line for each column: one long call of `json` would keep a window's thread waiting.
        lines = (json.dumps(each, separators=(",", ":")) for each in (stamps, *columns))
        body, self._changes = "\n".join(lines).encode(), 0
        partial = self._file.with_name(f"{FILE}.{secrets.token_hex(4)}{PARTIAL}")
        with suppress(OSError):
            try:
                partial.write_bytes(_header(body) + b"\n" + body)
                partial.replace(self._file)
            finally:
                partial.unlink(missing_ok=True)


def _stamp(folder: str) -> Stamp:
    """Empty unless the folder, given with its closing slash, is a case or an archived one."""
    for name in (files.INDEX, files.ARCHIVED):
        try:
            found = os.stat(folder + name)  # noqa: PTH116  A Path costs more than the call.
        except OSError:
            continue
        return f"{found.st_mtime_ns // 1000:016d} {found.st_size}"
    return ""


def _header(body: bytes) -> bytes:
    return json.dumps([VERSION, *Entry._fields, zlib.crc32(body)]).encode()


def _ranked(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=attrgetter("rank"))
