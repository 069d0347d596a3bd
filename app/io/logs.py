"""A small log of device faults and crashes. It holds nothing that a user typed."""

import logging
import traceback
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from smearscan.configs.errors import UserError
from smearscan.configs.settings import user_folder

MOST_BYTES = 1_000_000
_log = logging.getLogger("smearscan")


def log_file() -> Path:
    return user_folder() / "smearscan.log"


def start_logging() -> None:
    logging.raiseExceptions = False  # Windows cannot rotate a log that another process holds
    logging.getLogger("tifffile").addHandler(logging.NullHandler())
    with suppress(OSError):
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_file(), "a", MOST_BYTES, 2, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        for old in _log.handlers:
            old.close()
        _log.handlers, _log.propagate = [handler], False
        _log.setLevel(logging.INFO)


def sentence_for(error: BaseException) -> str:
    """What to tell the user. A fault of ours is logged by place: its text may name a patient."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'A file'}: {error.strerror}."
    places = (
        f"{Path(frame.filename).name}:{frame.lineno} in {frame.name}"
        for frame in traceback.extract_tb(error.__traceback__)
    )
    _log.error("%s at %s", type(error).__name__, " > ".join(places))
    what = ": ".join(filter(None, (type(error).__name__, str(error))))
    return (
        f"Something went wrong that should not have ({what}). "
        f"What was stored is safe. Please report it, with the log {log_file()}."
    )
