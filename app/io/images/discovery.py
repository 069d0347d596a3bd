"""The image files under the paths that a user gave."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from smearscan.configs.errors import UserError

SUFFIXES = frozenset(
    {".tif", ".tiff", ".btf", ".tf8", ".svs", ".ndpi", ".scn", ".png", ".bmp", ".webp", ".avif"}
    | {".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".j2k", ".ppm", ".pgm"}
)
# Listed so that they are named as unreadable, and never silently left out of a case.
UNSUPPORTED_SUFFIXES = frozenset(
    {".heic", ".heif", ".jxl", ".gif", ".dcm", ".czi", ".zvi", ".nd2", ".lif", ".vsi", ".oir"}
    | {".mrxs", ".bif", ".qptiff", ".isyntax", ".kfb", ".mds", ".mdsx"}
)
MOST_FILES = 1_000_000


def find_images(paths: Iterable[Path]) -> list[Path]:
    """Each image once, in a fixed order. Folders are searched in depth, without stray files."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist. Check the path.")
        files = sorted(_walk(path)) if path.is_dir() else [path]
        if not files:
            raise UserError(f"{path} holds no images. Give a folder of PNG, JPEG, BMP or TIFF.")
        for file in files:
            if not _is_stray(file.name):
                found.setdefault(file.resolve(), file.absolute())
    if len(found) > MOST_FILES:
        raise UserError(f"More than {MOST_FILES:,} images were given. Analyse one slide a case.")
    return list(found.values())


def hold_at_least(paths: Iterable[Path], images: int) -> bool:
    """A quick look, which stops counting there."""
    files = (file for path in paths for file in (_walk(path) if path.is_dir() else [path]))
    return len(list(islice(files, images))) == images


def display_names(files: list[Path]) -> list[str]:
    """Each file's name, with as many of its folders as it takes to tell equal names apart."""
    names = [file.name for file in files]
    for depth in range(2, max((len(file.parts) for file in files), default=0) + 1):
        counts = Counter(names)
        if len(counts) == len(names):
            break
        names = [
            name if counts[name] == 1 else "/".join(file.parts[-depth:])
            for name, file in zip(names, files, strict=True)
        ]
    # A name in a legacy encoding cannot be stored as text.
    return [name.encode(errors="backslashreplace").decode() for name in names]


def namesakes(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    """For each path, the images beside it whose names differ from its own in the suffix alone."""
    paths = list(paths)
    by_stem = defaultdict(list)
    for folder in {path.parent for path in paths}:
        for file in sorted(folder.glob("*")):
            if file.suffix.lower() in SUFFIXES:
                by_stem[_stem(file)].append(file)
    return {path: [file for file in by_stem[_stem(path)] if file != path] for path in paths}


def _stem(path: Path) -> tuple[Path, str]:
    return path.parent, path.stem.removesuffix(".ome")


def _walk(folder: Path) -> Iterable[Path]:
    visited: set[Path] = set()
    for parent, folders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [
            name
            for name in folders
            if not _is_stray(name) and Path(parent, name).resolve() not in visited
        ]
        for name in files:
            if Path(name).suffix.lower() in SUFFIXES | UNSUPPORTED_SUFFIXES:
                yield Path(parent, name)


def _is_stray(name: str) -> bool:
    return name.startswith(".") or name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


def _refuse(error: OSError) -> None:
    raise UserError(f"Cannot list {error.filename}: {error.strerror}.")
