"""A copy of an instrument's files for the user to edit."""

import re
from pathlib import Path

from smearscan.configs.errors import UserError
from smearscan.configs.instrument import load_instrument
from smearscan.configs.settings import SHIPPED, user_folder

CFG_LINE = re.compile(r"""^(\s*cfg\s*=\s*)(["'])(.+?)\2""", re.MULTILINE)


def copy_instrument(source: str, name: str | None = None, folder: Path | None = None) -> list[Path]:
    """Write the TOML file and each `.cfg` that it names. Nothing is overwritten.

    In the user's own folder the copy is found by its name, before a shipped one of that name.
    """
    instrument = load_instrument(source)
    name, folder = name or instrument.name, folder or user_folder() / "instruments"
    if not re.fullmatch(r"\w[\w .-]*", name):
        raise UserError(f"{name!r} cannot name a file. Use letters, digits and hyphens.")
    if instrument.bare:
        shipped = (SHIPPED / "instruments" / "motic-ba400.toml").read_text(encoding="utf-8")
        text = f'cfg = "{instrument.cfg.name}"\n\n' + shipped.partition("\n\n")[2]
    else:
        text = instrument.file.read_text(encoding="utf-8-sig")
    files: dict[Path, bytes] = {}

    def bring(line: re.Match[str]) -> str:
        cfg = instrument.file.parent / Path(line[3].replace("\\\\", "\\")).expanduser()
        copy = folder / f"{name}{cfg.stem.removeprefix(instrument.name)}.cfg"
        files[copy] = cfg.read_bytes()
        return f'{line[1]}"{copy.name}"'

    try:
        files[folder / f"{name}.toml"] = CFG_LINE.sub(bring, text).encode()
        if taken := next((path for path in files if path.exists()), None):
            raise UserError(f"{taken} exists. Edit it, or give the copy another name.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, contents in files.items():
            path.write_bytes(contents)
    except OSError as error:
        raise UserError(f"Cannot copy to {folder}: {error}.") from error
    return list(files)
