"""A stored field with new calls on its objects, ready to go into another case."""

from collections.abc import Sequence

from smearscan.app.case import pictures
from smearscan.app.case.packed_field import PackedField
from smearscan.app.case.reader import Case
from smearscan.pipelines.field import Finding


def pack_again(case: Case, field_id: int, findings: Sequence[Finding]) -> PackedField:
    """`findings` are in the order of `case.findings_in`. The stored images are reused unchanged.

    Cells that a person added are left out, as are their other decisions: those stay in `case`.
    """
    stored = case.field_members(field_id)
    kept, boxes, crops = [], [], []
    for object_id, finding in zip(case.findings_in(field_id), findings, strict=True):
        _, name, box = case.crop_place(object_id)
        if name:
            kept.append(finding)
            boxes.append(box)
            crops.append(stored[name])
    images = {name: stored[name] for name in (pictures.REDUCED, pictures.WHOLE) if name in stored}
    preview = pictures.decode(pictures.REDUCED, images[pictures.REDUCED])
    return PackedField(case.field(field_id), kept, preview, images, boxes, crops)
