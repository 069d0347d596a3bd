"""Findings as rows of the index, and back."""

import json
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from smearscan.app.case.database import Database, scalar
from smearscan.app.case.packed_field import Box
from smearscan.app.case.records import FieldRecord
from smearscan.pipelines.field import Finding, Floats

FEATURE_TYPE = np.dtype("<f8")
CORNER_TYPE = np.dtype("<f4")
EMBEDDING_TYPE = np.dtype("<f2")
_CORNER_BYTES = 2 * CORNER_TYPE.itemsize

_NEW_OBJECT = """
    INSERT INTO objects (field, added, x_px, y_px, x_um, y_um, label, confidence, unsure,
        reject_reason, feature_set, features, subtype, embedding)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
"""
_NEW_SHAPE = """
    INSERT INTO shapes (object, crop, x0_px, y0_px, x1_px, y1_px, ring_lengths, corners)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)
"""
_FINDINGS = """
    SELECT objects.id, x_px, y_px, label, confidence, unsure, reject_reason,
        names, features, ring_lengths, corners, subtype, embedding
    FROM objects JOIN shapes ON object = objects.id
    JOIN feature_sets ON feature_sets.id = feature_set
    WHERE {} = ? ORDER BY objects.id
"""


def insert_object(
    db: Database, field_id: int, record: FieldRecord, finding: Finding, box: Box, crop: str
) -> int:
    """Store a finding and give its id. One with no `crop` is one that a person added."""
    names = json.dumps(list(finding.features))
    db.execute("INSERT OR IGNORE INTO feature_sets (names) VALUES (?)", (names,))
    place_px = float(finding.x_px), float(finding.y_px)
    values = (
        *(field_id, not crop, *place_px, *record.to_um(*place_px)),
        *(finding.label, float(finding.confidence), bool(finding.unsure), finding.reject_reason),
        scalar(db, "SELECT id FROM feature_sets WHERE names = ?", names),
        np.array(list(finding.features.values()), FEATURE_TYPE).tobytes(),
        finding.subtype or None,
        None if finding.embedding is None else finding.embedding.astype(EMBEDDING_TYPE).tobytes(),
    )
    object_id = db.execute(_NEW_OBJECT, values).lastrowid
    rings = [ring.reshape(-1, 2) for ring in (finding.outline_px, *finding.nucleus_outlines_px)]
    lengths = json.dumps([len(ring) for ring in rings])
    corners = _encoded(np.vstack(rings).astype(CORNER_TYPE))
    db.execute(_NEW_SHAPE, (object_id, crop, *box, lengths, corners))
    assert object_id is not None
    return object_id


def read_findings(db: Database, column: str, value: int) -> dict[int, Finding]:
    rows = db.execute(_FINDINGS.format(column), (int(value),))
    return {object_id: _finding(*row) for object_id, *row in rows}


def read_embedded(db: Database) -> dict[int, Finding]:
    """What the machine found and nothing replaced, where it has an embedding."""
    replaced = "objects.id IN (SELECT object FROM superseded)"
    return read_findings(db, f"(embedding IS NULL OR added OR {replaced})", False)


def read_corners(db: Database, first_id: int, last_id: int) -> dict[int, tuple[Any, Floats]]:
    """For a range of objects, the lengths of each one's rings and all their (N, 2) corners."""
    query = "SELECT object, ring_lengths, corners FROM shapes WHERE object BETWEEN ? AND ?"
    rows = db.execute(query, (first_id, last_id))
    return {key: (_listed(lengths), _decoded(corners, lengths)) for key, lengths, corners in rows}


def _encoded(corners: Floats) -> bytes:
    """Outlines on the pixel grid take a quarter of the room as a first corner and steps from it."""
    whole, steps = corners.tobytes(), corners[1:] - corners[:-1]
    if len(steps) and np.abs(steps).max() < 128:
        stepped = corners[:1].tobytes() + steps.astype(np.int8).tobytes()
        if _walked(stepped).tobytes() == whole:
            return stepped
    return whole


def _decoded(corners: bytes, lengths: str) -> Floats:
    if len(corners) == sum(_listed(lengths)) * _CORNER_BYTES:
        return np.frombuffer(corners, CORNER_TYPE).reshape(-1, 2).astype(np.float32)
    return _walked(corners)


def _walked(stepped: bytes) -> Floats:
    first = np.frombuffer(stepped, CORNER_TYPE, 2)
    steps = np.frombuffer(stepped, np.int8, offset=_CORNER_BYTES)
    return np.concatenate([first, steps]).reshape(-1, 2).cumsum(axis=0)


def _finding(*row: Any) -> Finding:
    x_px, y_px, label, confidence, unsure, reason, names, features, lengths, corners = row[:-2]
    subtype, embedding = row[-2:]
    points = _decoded(corners, lengths)
    outline, *nucleus = (points[a:b] for a, b in pairwise([0, *accumulate(_listed(lengths))]))
    values = np.frombuffer(features, FEATURE_TYPE).tolist()
    return Finding(
        x_px=x_px,
        y_px=y_px,
        outline_px=outline,
        label=label,
        confidence=np.nan if confidence is None else confidence,
        unsure=bool(unsure),
        reject_reason=reason,
        nucleus_outlines_px=tuple(nucleus),
        features=dict(zip(_listed(names), values, strict=True)),
        subtype=subtype or "",
        embedding=None if embedding is None else _vector(embedding),
    )


@lru_cache(maxsize=1024)
def _listed(text: str) -> tuple[Any, ...]:
    """Many objects share one list of names, or of lengths."""
    return tuple(json.loads(text))


def _vector(stored: bytes) -> Floats:
    return np.frombuffer(stored, EMBEDDING_TYPE).astype(np.float32)
