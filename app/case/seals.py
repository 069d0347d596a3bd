"""Digests of what the index holds, by which `check` notices any change to it."""

from smearscan.app.case.database import Database, get_meta
from smearscan.app.case.trail import digest

_OBJECTS = """
    SELECT objects.*, names, shapes.* FROM objects
    LEFT JOIN feature_sets ON feature_sets.id = feature_set
    LEFT JOIN shapes ON object = objects.id
    WHERE {} ORDER BY objects.id
"""
SEALED_META = ("uuid", "created", "info", "attachments", "problems", "ending")


def field_digest(db: Database, field_id: int) -> str:
    """Covers a field's record, its file's checksum, its objects and those that it superseded."""
    queries = (
        "SELECT id, key, record, file_sha256 FROM fields WHERE id = ?",
        _OBJECTS.format("field = ? AND NOT added"),
        "SELECT * FROM superseded WHERE field = ? ORDER BY object",
    )
    return digest(*(db.execute(query, (field_id,)).fetchall() for query in queries))


def object_digest(db: Database, object_id: int) -> str:
    return digest(db.execute(_OBJECTS.format("objects.id = ?"), (object_id,)).fetchall())


def meta_digest(db: Database) -> str:
    return digest(*(get_meta(db, key) for key in SEALED_META))


def fields_digest(db: Database, last_field: int) -> str:
    query = "SELECT id, digest FROM fields WHERE id <= ? ORDER BY id"
    return digest(db.execute(query, (last_field,)).fetchall())
