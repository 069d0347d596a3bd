"""The audit trail: who did what and when. Each entry's hash covers all the entries before it."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from smearscan.app.case.database import Database, get_meta, set_meta

MACHINE = "smearscan"
"""Who the trail names for what the program did by itself."""
COLUMNS = "number, time, who, action, details, hash"


@dataclass(frozen=True)
class LogEntry:
    number: int
    time: datetime
    who: str
    action: str
    details: dict[str, Any]
    hash: str


def digest(*values: Any) -> str:
    """The SHA-256 of values as compact JSON, with bytes in hexadecimal."""
    text = json.dumps(values, separators=(",", ":"), default=bytes.hex)
    return hashlib.sha256(text.encode()).hexdigest()


def head(db: Database) -> tuple[int, str]:
    """The last entry's number and hash, kept apart so that a shortened trail is noticed."""
    number, last_hash = get_meta(db, "trail_head")
    return number, last_hash


def append(db: Database, who: str, action: str, /, **details: Any) -> None:
    number, previous = head(db)
    time = datetime.now().astimezone().isoformat(timespec="seconds")
    row = (number + 1, time, who, action, json.dumps(details))
    new_hash = digest(previous, *row)
    db.execute(f"INSERT INTO trail ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", (*row, new_hash))
    set_meta(db, "trail_head", (number + 1, new_hash))


def read(db: Database, after: int = 0) -> list[LogEntry]:
    rows = db.execute(f"SELECT {COLUMNS} FROM trail WHERE number > ? ORDER BY number", (after,))
    return [
        LogEntry(number, datetime.fromisoformat(time), who, action, json.loads(details), own_hash)
        for number, time, who, action, details, own_hash in rows
    ]


def is_signed(db: Database) -> bool:
    last = "SELECT action FROM trail WHERE action IN ('sign', 'amend') ORDER BY number DESC"
    return bool(db.execute(last).fetchone() == ("sign",))
