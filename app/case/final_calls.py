"""The machine's final calls, which it makes once a case's fields have ended.

They are logged in the audit trail beside the stored first calls, so no later release, setting or
signed case changes them.
"""

import io
from collections.abc import Sequence

import numpy as np
import pandas as pd

from smearscan.app.case import rows
from smearscan.app.case.attachments import SIGNED_CELLS
from smearscan.app.case.reader import Case
from smearscan.app.case.table import overlaid
from smearscan.pipelines.final_calls import FinalCall, SignedCell


def work_out(case: Case) -> dict[int, FinalCall]:
    """From the first calls alone, so that neither a review nor a resume has a say."""
    with case.reading() as db:
        cells = rows.read_embedded(db)
    for key in case.decisions().seen_again:
        cells.pop(key, None)
    return case.protocol().final_calls(cells, attached_signed_cells(case)) if cells else {}


def sparing_the_seen(case: Case, calls: dict[int, FinalCall]) -> dict[int, FinalCall]:
    """A cell that a person saw or changed keeps the call that it had then."""
    objects, before = case.objects(), case.decisions().final_calls
    seen = set(objects.index[objects["shown"] | objects["corrected"]])
    unseen = {key: call for key, call in calls.items() if key not in seen}
    return unseen | {key: FinalCall(*call) for key, call in before.items() if key in seen}


def as_called(objects: pd.DataFrame, calls: dict[int, FinalCall]) -> pd.DataFrame:
    """`objects` with these calls, or else their first ones, where no person gave another."""
    columns = {}
    for name in ("label", "subtype"):
        changes = {key: getattr(call, name) for key, call in calls.items()}
        called = overlaid(objects[f"first_{name}"], changes)
        columns[name] = objects[name].where(objects["corrected"], called)
    return objects.assign(**columns)


def pack_signed_cells(cells: Sequence[SignedCell]) -> bytes:
    packed = io.BytesIO()
    np.savez(
        packed,
        classes=np.array([(each.label, each.subtype) for each in cells], str),
        embeddings=np.array([each.embedding for each in cells], rows.EMBEDDING_TYPE),
    )
    return packed.getvalue()


def attached_signed_cells(case: Case) -> list[SignedCell]:
    if (path := case.attachment(SIGNED_CELLS)) is None:
        return []
    with np.load(path) as stored:
        pairs = zip(stored["classes"].tolist(), stored["embeddings"], strict=True)
        return [SignedCell(a, b, vector.astype(np.float32)) for (a, b), vector in pairs]
