"""Validate a method in a laboratory, from signed cases or from a table of labels."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd

from smearscan.app.case.files import writing
from smearscan.app.case.reader import Case
from smearscan.app.learning.label_table import NO_OBJECT, table_truths
from smearscan.app.learning.labels import REASONS, counted
from smearscan.app.learning.scores import reviewers_truths, score
from smearscan.app.learning.stored_objects import cases_in, with_valid_images
from smearscan.app.learning.validation import Validation
from smearscan.app.learning.validation_pdf import validation_pdf
from smearscan.configs.durable import write_durably
from smearscan.configs.errors import UserError

WRITERS: dict[str, Callable[[Validation], bytes]] = {
    ".pdf": validation_pdf,
    ".json": lambda found: found.to_json().encode(),
}
REVIEWERS = "the reviewers, who saw the machine's calls"


def evaluate(
    paths: Iterable[Path],
    out: Path | None = None,
    labels: Path | None = None,
    model: Path | None = None,
    overwrite: bool = False,
) -> Validation:
    """Score the cases' stored calls, or those of `model`, and write the report to `out`."""
    if out and out.suffix.lower() not in WRITERS:
        raise UserError(f"{out}: end the report's name in {' or '.join(WRITERS)}.")
    if out and out.exists() and not overwrite:
        raise UserError(f"{out} exists. Choose another name, or give --overwrite.")
    validation = _validate(cases_in(paths), labels, model)
    if out:
        with writing(out):
            out.parent.mkdir(parents=True, exist_ok=True)
            write_durably(out, WRITERS[out.suffix.lower()](validation))
    return validation


def _validate(cases: Sequence[Case], labels: Path | None, model: Path | None) -> Validation:
    protocols = sorted({case.info.recipe.protocol for case in cases})
    if len(protocols) != 1:
        raise UserError(f"Give cases of one protocol, not of {' and '.join(protocols) or 'none'}.")
    notes: list[str] = []
    if labels:
        truths = table_truths(labels, cases, notes)
        # A table that rejects nothing as blurred is compared with the best guess for such cells.
        reasons = set(REASONS) & {truth for each in truths for truth in each["truth"]}
    else:
        cases = _signed(cases, notes)
        truths, reasons = list(map(reviewers_truths, cases)), set(REASONS)
    every = (score(case, each, model, reasons) for case, each in zip(cases, truths, strict=True))
    scored = [each for each in every if len(each.calls)]
    if not scored:
        raise UserError("No object of these cases has a reference label. Review them first.")
    if unscored := sum(len(case.objects()) for case in cases) - _objects_in(truths):
        notes.append(f"Not scored: {counted(unscored, 'object')} without a reference label.")
    if guessed := sum(each.guessed for each in scored):
        notes.append(
            f"The machine rejected {counted(guessed, 'labelled object')}, which no result would "
            "count. Here its best guess is scored."
        )
    return Validation(scored, f"the table {labels.name}" if labels else REVIEWERS, notes)


def _objects_in(truths: Sequence[pd.DataFrame]) -> int:
    return sum(int((each["object"] != NO_OBJECT).sum()) for each in truths)


def _signed(cases: Sequence[Case], notes: list[str]) -> list[Case]:
    signed = [case for case in cases if case.status == "signed"]
    if not signed:
        raise UserError(
            f"{cases[0].path} is not signed, so it has no reference labels. "
            "Review and sign it, or give --labels TABLE."
        )
    if len(signed) < len(cases):
        notes.append(f"Not scored: {counted(len(cases) - len(signed), 'unsigned case')}.")
    return with_valid_images(signed, notes)
