"""Changing the settings that a laboratory keeps in its folder of cases."""

from pathlib import Path
from typing import Any

import tomlkit

from smearscan.app.accounts.login import accounts_of, current_user
from smearscan.app.case.files import writing
from smearscan.configs.durable import make_folder, write_durably
from smearscan.configs.errors import UserError
from smearscan.configs.laboratory import (
    EXAMPLE_RANGES,
    RANGES_FILE,
    SETTINGS_FILE,
    Laboratory,
    laboratory_of,
)
from smearscan.configs.settings import nearest_file, validate


def change_settings(folder: Path, **changes: Any) -> None:
    current_user(accounts_of(folder, folder)).require("manage")
    new = validate(Laboratory, dict(laboratory_of(folder)) | changes, "The laboratory")
    path = nearest_file(SETTINGS_FILE, folder) or folder / SETTINGS_FILE
    _write(path, tomlkit.dumps(new.model_dump(exclude_none=True)).encode())


def copy_example_ranges(folder: Path) -> Path:
    """Gives the copy, which new cases in `folder` then use."""
    current_user(accounts_of(folder, folder)).require("manage")
    if own := nearest_file(RANGES_FILE, folder):
        raise UserError(f"This laboratory has its own ranges already. Edit {own}.")
    _write(folder / RANGES_FILE, EXAMPLE_RANGES.read_bytes())
    return folder / RANGES_FILE


def _write(path: Path, content: bytes) -> None:
    with writing(path):
        make_folder(path.parent)
        write_durably(path, content)
