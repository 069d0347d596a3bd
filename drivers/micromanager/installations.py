"""The folders of device adapters on this computer, and the interface that each was built for."""

import ctypes
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import mm_test_adapters

PREFIX = "mmgr_dal_"


@dataclass(frozen=True)
class Installation:
    folder: Path
    interface: int
    """A core loads only the adapters of its own device interface version."""
    adapters: frozenset[str]


def installations(folders: Iterable[str]) -> list[Installation]:
    """In their order, but with the demo adapters last, so that they hide no Micro-Manager."""
    demo = Path(mm_test_adapters.device_adapter_path()).resolve()
    found = (_installation(Path(folder)) for folder in folders)
    return sorted(filter(None, found), key=lambda each: each.folder == demo)


def _installation(folder: Path) -> Installation | None:
    libraries = sorted(folder.glob(f"*{PREFIX}*"))
    names = frozenset(path.name.partition(PREFIX)[2].partition(".")[0] for path in libraries)
    interface = _interface(tuple(libraries))
    return None if interface is None else Installation(folder, interface, names)


@cache
def _interface(libraries: tuple[Path, ...]) -> int | None:
    """Of the first that loads. Many need a maker's driver, which may be absent."""
    for path in libraries:
        with suppress(OSError, AttributeError):
            return int(ctypes.CDLL(str(path)).GetDeviceInterfaceVersion())
    return None
