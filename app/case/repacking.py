"""A stored field with new calls on its objects, ready to go into another case."""

from collections.abc import Sequence

from smearscan.app.case.crop_codec import EncodedCrop
from smearscan.app.case.packed_field import PackedField
from smearscan.app.case.reader import Case
from smearscan.app.case.stored_tables import encoded_tables
from smearscan.pipelines.field import Finding


def machine_findings(case: Case, field_id: int) -> dict[int, Finding]:
    """Cells that a person added are left out, as are their other decisions: those stay behind."""
    added = case.objects()["added"]
    return {key: each for key, each in case.findings_in(field_id).items() if not added[key]}


def pack_again(case: Case, field_id: int, findings: Sequence[Finding]) -> PackedField:
    """`findings` are in the order of `machine_findings`. Images and tables stay as they are."""
    stored = case.field_members(field_id)
    places = [case.crop_place(object_id) for object_id in machine_findings(case, field_id)]
    boxes = [box for _, _, box in places]
    crops = [EncodedCrop.named(name, stored[name]) for _, name, _ in places]
    images = {name: each for name, each in stored.items() if not name.startswith("crop-")}
    preview = case.preview(field_id)
    with case.reading() as db:
        tables = encoded_tables(db, field_id)
    record = case.field(field_id)
    return PackedField(record, list(findings), preview, images, boxes, crops, tables=tables)
