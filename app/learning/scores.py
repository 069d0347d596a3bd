"""The machine's call beside the true one for each object of a case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from smearscan.app.case.attachments import MODEL
from smearscan.app.case.reader import Case
from smearscan.app.case.stored_model import shares_bundle
from smearscan.app.learning.label_table import NO_OBJECT
from smearscan.app.learning.labels import MISSED, REASONS
from smearscan.app.learning.stored_objects import stored_fingerprint, stored_object
from smearscan.app.models.simulator import is_drawn, refuse_simulator_model
from smearscan.configs.errors import UserError
from smearscan.pipelines.field import Finding
from smearscan.pipelines.final_calls import FinalCall
from smearscan.pipelines.model import SHIPPED
from smearscan.pipelines.model_file import read_model
from smearscan.pipelines.registry import build_protocol


@dataclass(frozen=True)
class Scored:
    case: Case
    model: dict[str, str]
    calls: pd.DataFrame
    """`object`, `truth`, `call`, `true_subtype`, `subtype`, and whether that call is `unsure`."""
    guessed: int
    """How many objects the machine rejected, and are scored by its best guess all the same."""


def reviewers_truths(case: Case) -> pd.DataFrame:
    """Only what a person was shown is a reference, and no guess that they left undecided."""
    objects = case.objects().drop(case.guesses())
    shown = objects[objects["shown"]]
    truths = shown["reject_reason"].where(~shown["accepted"], shown["label"])
    subtypes = shown["subtype"].where(shown["accepted"], "")
    return pd.DataFrame({"truth": truths, "true_subtype": subtypes}).reset_index(names="object")


def score(case: Case, truths: pd.DataFrame, model: Path | None, reasons: set[str]) -> Scored:
    """The stored calls, or those of `model`. Rejections count if their reason is in `reasons`."""
    file = case.attachment(MODEL) if model is None else None if _is_shipped(model) else model
    if model and file and not is_drawn(case.info.simulated, case.info.model):
        refuse_simulator_model(file)
    protocol = case.protocol() if model is None else build_protocol(case.info.recipe, file)
    identity = case.info.model if model is None else protocol.model_identity()
    known = protocol.learner().shipped_fingerprints()
    known = known.union(read_model(file).origin.fingerprints if file else ())
    objects = case.objects()
    added = set(objects.index[objects["added"]])
    findings, same_bundle = {}, shares_bundle(case, protocol)
    for object_id in truths["object"].tolist():
        stored = None if object_id == NO_OBJECT else stored_object(case, object_id)
        if stored and stored_fingerprint(case, object_id, *stored) in known:
            raise UserError(
                f"The model {identity.get('name', SHIPPED)} was trained on cells of {case.path}, "
                "so a score on that case would flatter it. Evaluate it on other cases."
            )
        if stored is None or object_id in added:
            continue
        crop, found = stored
        if model is not None:
            found = found if same_bundle else protocol.remeasure(crop, found)
            found = protocol.reclassify(crop, found)
        findings[object_id] = found
    final: Mapping[int, Sequence[Any]] = case.decisions().final_calls
    if model is not None:
        embedded = {key: each for key, each in findings.items() if each.embedding is not None}
        final = protocol.final_calls(embedded, [])
    for key in final.keys() & findings.keys():
        findings[key] = replace(findings[key], **FinalCall(*final[key])._asdict())
    return Scored(case, identity, *_calls(truths, findings, reasons))


def _calls(
    truths: pd.DataFrame, findings: Mapping[int, Finding], reasons: set[str]
) -> tuple[pd.DataFrame, int]:
    """`Scored.calls` and `Scored.guessed`."""
    rows, guessed = [], 0
    for object_id, *truth in truths.itertuples(index=False):
        if (found := findings.get(object_id)) is None:
            rows.append((object_id, *truth, MISSED, "", False))
            continue
        call = found.reject_reason if found.reject_reason in reasons else found.label
        guessed += not found.accepted and call == found.label
        subtype = found.subtype if call == found.label else ""
        rows.append((object_id, *truth, call, subtype, found.unsure))
    calls = pd.DataFrame(rows, columns=[*truths, "call", "subtype", "unsure"])
    # Whether a cell lies on the edge of a field is no call of the classifier's.
    return calls[(calls["truth"] != "cut") | (calls["call"] != "cut")], guessed


def differentials(scored: Scored) -> pd.DataFrame:
    """The protocol's own differential of the scored cells: `label`, `reference`, `machine`."""
    objects, protocol = scored.case.objects(), scored.case.rules()
    if objects.empty or not scored.case.assess().result.differential:
        return pd.DataFrame(columns=["label", "reference", "machine"])
    sides = {}
    for side, column in (("reference", "truth"), ("machine", "call")):
        labels = scored.calls.loc[~scored.calls[column].isin((*REASONS, MISSED)), column]
        # A differential rests on labels alone, so any row can stand in for a missed cell.
        cells = objects.iloc[[0] * len(labels)].reset_index(drop=True)
        cells = cells.assign(label=labels.to_numpy(), subtype="", accepted=True, reject_reason="")
        cells = cells.assign(unclassified=False)
        sides[side] = {f.key: f.value for f in protocol.assess(cells).result.differential}
    return pd.DataFrame(sides, dtype=float).dropna().reset_index(names="label")


def _is_shipped(model: Path) -> bool:
    return str(model) == SHIPPED
