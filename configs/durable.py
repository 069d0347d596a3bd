"""Writes that survive a power cut."""

import errno
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

PARTIAL = ".partial"
RENAME_PAUSES_S = (0.01, 0.05, 0.2, 0.5, 1.0, 2.0)


def write_durably(path: Path, content: bytes) -> None:
    """Once this returns, the whole file is on the disk. Until then, the old one is."""
    partial = path.with_name(path.name + PARTIAL)
    try:
        partial.unlink(missing_ok=True)
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        rename(partial, path)
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(path.parent)


def rename(source: Path, target: Path) -> None:
    """On Windows, a virus scanner or an indexer holds a new file for a moment, and bars this."""
    for pause_s in RENAME_PAUSES_S:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause_s)
    source.replace(target)


def sync_folder(folder: Path) -> None:
    if sys.platform != "win32":  # Windows cannot open a folder, and NTFS journals renames itself.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some shares cannot, nor need to.
                raise
        finally:
            os.close(descriptor)


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)
