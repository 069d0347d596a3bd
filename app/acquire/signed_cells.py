"""The laboratory's signed cells, gathered for a new case to keep."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from smearscan.app.case import rows
from smearscan.app.case.attachments import SIGNED_CELLS
from smearscan.app.case.final_calls import pack_signed_cells
from smearscan.app.case.reader import Case
from smearscan.app.case.records import CaseInfo
from smearscan.app.case.stored_model import shares_bundle
from smearscan.app.case.worklist import list_cases
from smearscan.app.models.signed_cells import consulted_folder
from smearscan.configs.errors import UserError
from smearscan.pipelines.final_calls import SignedCell
from smearscan.pipelines.protocol import Protocol

MOST_CASES, MOST_OPENED = 30, 200
"""The cases that are consulted, and those that are opened to find them."""
MOST_OF_A_CASE, MOST_OF_A_CLASS = 20, 60


def signed_cells_attachment(info: CaseInfo, protocol: Protocol[Any]) -> dict[str, bytes]:
    """Empty unless the laboratory chose to consult its signed cells, and has some."""
    folder = consulted_folder()
    if folder is None or not protocol.makes_final_calls:
        return {}
    if not folder.is_dir():
        raise UserError(
            f"New cases consult the signed cells in {folder}, which is not there. Connect it, or "
            "turn that off on the Training page or with `smearscan models signed-cells off`."
        )
    cells, counts = [], Counter[tuple[str, str]]()
    for case in islice(_signed_cases(folder, info, protocol), MOST_CASES):
        for cell in _cells_of(case):
            counts[cell.label, cell.subtype] += 1
            if counts[cell.label, cell.subtype] <= MOST_OF_A_CLASS:
                cells.append(cell)
    return {SIGNED_CELLS: pack_signed_cells(cells)} if cells else {}


def _signed_cases(folder: Path, info: CaseInfo, protocol: Protocol[Any]) -> Iterator[Case]:
    """The newest first, as stains drift. Simulated and real cells never inform each other."""
    wanted = "signed", info.recipe.protocol, info.simulated
    signed = [x for x in list_cases(folder) if (x.status, x.protocol, x.simulated) == wanted]
    for entry in sorted(signed, key=lambda each: each.created, reverse=True)[:MOST_OPENED]:
        case = Case.open(entry.path)
        if shares_bundle(case, protocol) and not case.assess().result.void:
            yield case


def _cells_of(case: Case) -> Iterator[SignedCell]:
    """Those that a person decided come first, as they hold what the machine got wrong."""
    with case.reading() as db:
        found = rows.read_embedded(db)
    objects = case.objects().drop(case.guesses())
    usable = objects[objects["shown"] & objects["accepted"] & objects.index.isin(found)]
    ranked = usable.sort_values("corrected", ascending=False, kind="stable")
    chosen = ranked.groupby(["label", "subtype"]).head(MOST_OF_A_CASE)
    for key, label, subtype in chosen[["label", "subtype"]].itertuples():
        if (embedding := found[key].embedding) is not None:
            yield SignedCell(label, subtype, embedding)
