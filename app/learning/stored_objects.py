"""Cases and their objects, as training and validation read them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from smearscan.app.case.crop_codec import fingerprint_in
from smearscan.app.case.reader import Case
from smearscan.app.case.worklist import list_cases
from smearscan.app.learning.labels import counted
from smearscan.configs.errors import UserError
from smearscan.pipelines.field import Field, Finding
from smearscan.pipelines.learner import fingerprint


def cases_in(paths: Iterable[Path]) -> list[Case]:
    """Each case once, but for void ones. A path is a case, or a folder with cases at any depth."""
    found: dict[Path, Path] = {}
    for path in paths:
        for each in sorted(entry.path for entry in list_cases(path)) or [path]:
            found.setdefault(each.resolve(), each)
    cases = [Case.open(path) for path in found.values()]
    if not (kept := [case for case in cases if not case.voiding]) and cases:
        cases[0].refuse_void()
    return kept


def with_valid_images(signed: Sequence[Case], notes: list[str]) -> list[Case]:
    """Signing a wrong slide as inadequate confirms none of the machine's calls on it."""
    valid = [case for case in signed if not case.assess().result.void]
    if not valid:
        raise UserError(
            f"{signed[0].path} failed a check of its specimen, scale or files, so its calls are "
            "no reference. Use other cases, or amend it and overrule the check if that is wrong."
        )
    if left := len(signed) - len(valid):
        notes.append(f"Left out: {counted(left, 'case')} with the wrong specimen, scale or files.")
    return valid


def stored_object(case: Case, object_id: int) -> tuple[Field, Finding] | None:
    """The object's crop, and the machine's finding in its pixels. None if it has no own crop."""
    crop, finding = case.crop(object_id), case.finding(object_id)
    if crop.enlarged:
        return None
    corner = np.array([crop.x0_px, crop.y0_px], np.float32)
    return Field(crop.pixels, crop.pixel_um, crop.white_level), replace(
        finding,
        x_px=finding.x_px - crop.x0_px,
        y_px=finding.y_px - crop.y0_px,
        outline_px=finding.outline_px - corner,
        nucleus_outlines_px=tuple(piece - corner for piece in finding.nucleus_outlines_px),
    )


def stored_fingerprint(case: Case, object_id: int, crop: Field, finding: Finding) -> str:
    """Of what `stored_object` gave. A near-lossless crop's was taken before it was encoded."""
    name = case.crop_place(object_id)[1]
    return (name and fingerprint_in(name)) or fingerprint(crop, finding)
