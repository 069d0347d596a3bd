"""The window's persistent preferences."""

from PyQt6.QtCore import QSettings

from smearscan.configs.settings import user_folder


def read(name: str, default: str = "") -> str:
    return str(_store().value(name, default))


def write(name: str, value: str) -> None:
    _store().setValue(name, value)


def _store() -> QSettings:
    return QSettings(str(user_folder() / "window.ini"), QSettings.Format.IniFormat)
