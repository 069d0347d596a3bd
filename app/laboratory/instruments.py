"""A copy of an instrument's files for the user to edit."""

import os
import re
import shutil
from pathlib import Path

from smearscan.configs.calibration import save_calibration, stored_calibrations
from smearscan.configs.durable import make_folder, write_durably
from smearscan.configs.errors import UserError
from smearscan.configs.instrument import Instrument, load_instrument
from smearscan.configs.settings import SHIPPED, named_files, user_folder

CFG_LINE = re.compile(r"""^(\s*cfg\s*=\s*)(["'])(.+?)\2""", re.MULTILINE)


def copy_instrument(source: str, name: str | None = None, folder: Path | None = None) -> list[Path]:
    """Write the TOML file and each `.cfg` that it names. Nothing is overwritten.

    In the user's own folder the copy is found by its name, before a shipped one of that name.
    """
    instrument = load_instrument(source)
    name, folder = name or instrument.name, folder or user_folder() / "instruments"
    if not re.fullmatch(r"\w[\w .-]*", name):
        raise UserError(f"{name!r} cannot name a file. Use letters, digits and hyphens.")
    text = own_text(instrument)
    files: dict[Path, bytes] = {}
    originals: dict[Path, os.stat_result] = {}

    def bring(line: re.Match[str]) -> str:
        cfg = instrument.file.parent / Path(line[3].replace("\\\\", "\\")).expanduser()
        copy = folder / f"{name}{cfg.stem.removeprefix(instrument.name)}.cfg"
        files[copy], originals[copy] = cfg.read_bytes(), cfg.stat()
        return f'{line[1]}"{copy.name}"'

    try:
        files[folder / f"{name}.toml"] = CFG_LINE.sub(bring, text).encode()
        if taken := next((path for path in files if path.exists()), None):
            raise UserError(f"{taken} exists. Edit it, or give the copy another name.")
        make_folder(folder)
        for path, contents in files.items():
            write_durably(path, contents)
        for path, original in originals.items():  # The doctor compares it with the calibration's.
            os.utime(path, (original.st_atime, original.st_mtime))
    except OSError as error:
        raise UserError(f"Cannot copy to {folder}: {error}.") from error
    return list(files)


def own_text(instrument: Instrument) -> str:
    """The text of its TOML file. For a bare `.cfg`, that of a new one with no limits."""
    if not instrument.bare:
        return instrument.file.read_text(encoding="utf-8-sig")
    shipped = (SHIPPED / "instruments" / "motic-ba400.toml").read_text(encoding="utf-8")
    return f'cfg = "{instrument.cfg.name}"\n\n' + shipped.partition("\n\n")[2]


def add_stand(source: str, name: str) -> str:
    """Copy an instrument under a name that is free, and return the name that finds it.

    A `.cfg` describes one stand, so what was measured under it comes along.
    """
    original, name = load_instrument(source), name.strip()
    if not name:
        raise UserError("Give the stand a name.")
    if name.lower() in named_files("instruments"):
        raise UserError(f"There is already a stand named {name}. Add this one under another name.")
    copy_instrument(source, name)
    if original.bare:
        _copy_history(original, load_instrument(name))
    return name.lower()


def own_instrument(source: str) -> str:
    """A name for `source` whose TOML file may be changed, after copying it if need be."""
    instrument = load_instrument(source)
    if instrument.bare:
        return add_stand(source, instrument.name)
    # File by file, since some installers link each one to another folder.
    if instrument.file not in {path.resolve() for path in SHIPPED.glob("instruments/*")}:
        return source
    copy_instrument(source)  # Under the same name it keeps its key, and so its history.
    return instrument.name


def _copy_history(original: Instrument, copy: Instrument) -> None:
    daily = user_folder() / "daily"
    try:
        for calibration in stored_calibrations(original).values():
            save_calibration(copy, calibration)
        if (daily / original.key).is_dir():
            shutil.copytree(daily / original.key, daily / copy.key, dirs_exist_ok=True)
    except OSError as error:
        raise UserError(f"{copy.name} was added, but not its history: {error}.") from error
