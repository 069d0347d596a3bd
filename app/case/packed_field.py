"""Turning a field into what a case stores. It is pure, so any thread or process can do it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from smearscan.app.case import crop_codec, pictures
from smearscan.app.case.crop_codec import EncodedCrop
from smearscan.app.case.packed_table import PackedTable
from smearscan.app.case.records import FieldRecord
from smearscan.pipelines.field import Field, Finding, Image

Box = tuple[int, int, int, int]
"""Left, top, right and bottom in a field's pixels. The last two lie just outside."""
LosslessMargin = Callable[[Finding], float | None]
"""As `Protocol.lossless_margin_um`."""
COARSEST_RIM_UM = 0.6
"""A reduced field with larger pixels is too blurred to stand in for the rim of a crop."""


@dataclass(frozen=True)
class PackedField:
    record: FieldRecord
    findings: list[Finding]
    preview: Image
    """The reduced field, as 8-bit RGB."""
    images: dict[str, bytes]
    """The encoded pictures of the whole field, by their names in its file."""
    boxes: list[Box]
    crops: list[EncodedCrop]
    """With `boxes`, one for each finding."""
    drafts: dict[str, PackedTable] = field(default_factory=dict)
    """Its cell tables by name, before the engine has chosen what to keep of them."""
    tables: dict[str, bytes] = field(default_factory=dict)
    """What it has chosen, encoded. The cells' pictures are then among `images`."""


def pack_field(
    record: FieldRecord,
    pixels: Image,
    findings: Sequence[Finding],
    margin_um: float,
    keep_whole: bool,
    lossless_margin_um: LosslessMargin | None = None,
    coarse: bool = False,
) -> PackedField:
    """Without `lossless_margin_um`, each crop is lossless all over."""
    preview = pictures.reduce_field(pixels, record.white_level)
    if coarse:
        reduced = pictures.encode_coarse(preview, record.width_px * record.pixel_um)
    else:
        reduced = pictures.encode_reduced(preview)
    images = {pictures.REDUCED: reduced}
    if keep_whole:
        images[pictures.WHOLE] = pictures.encode_lossless(pixels)
    boxes = [crop_box(record, finding, margin_um) for finding in findings]
    crops = []
    for finding, box in zip(findings, boxes, strict=True):
        exact_um = lossless_margin_um(finding) if lossless_margin_um else margin_um
        if exact_um is None:
            crops.append(_near_lossless(record, pixels, box, finding))
        elif exact_um < margin_um and not coarse and _reduced_um(record) <= COARSEST_RIM_UM:
            crops.append(_middle(record, pixels, box, crop_box(record, finding, exact_um)))
        else:
            crops.append(crop_codec.lossless(_within(pixels, box)))
    return PackedField(record, list(findings), preview, images, boxes, crops)


def gains_by_coarsening(record: FieldRecord) -> bool:
    """Not where the reduced field is the camera's own picture, or nearly that coarse already."""
    reduced_um = _reduced_um(record)
    return record.pixel_um < reduced_um < 0.9 * pictures.COARSE_PIXEL_UM


def _reduced_um(record: FieldRecord) -> float:
    return record.pixel_um * pictures.reduction(record.width_px, record.height_px)


def _near_lossless(record: FieldRecord, pixels: Image, box: Box, finding: Finding) -> EncodedCrop:
    crop = _within(pixels, box)
    if crop.ndim == 3 and crop_codec.is_well_exposed(crop, record.white_level):
        field = Field(crop, record.pixel_um, record.white_level)
        return crop_codec.near_lossless(field, finding.shifted(-box[0], -box[1]))
    return crop_codec.lossless(crop)


def _middle(record: FieldRecord, pixels: Image, box: Box, inner: Box) -> EncodedCrop:
    """The rest of the box is read from the reduced field."""
    if not crop_codec.is_well_exposed(whole := _within(pixels, box), record.white_level):
        return crop_codec.lossless(whole)
    return crop_codec.lossless(_within(pixels, inner), (inner[0] - box[0], inner[1] - box[1]))


def _within(pixels: Image, box: Box) -> Image:
    return pixels[box[1] : box[3], box[0] : box[2]]


def crop_box(record: FieldRecord, finding: Finding, margin_um: float) -> Box:
    """The object and its margin, within the field and never empty."""
    xs, ys = finding.outline_px.reshape(-1, 2).T.tolist()  # A few corners are quicker as lists.
    margin_px = margin_um / record.pixel_um
    left, right = _span([*xs, finding.x_px], margin_px, record.width_px)
    top, bottom = _span([*ys, finding.y_px], margin_px, record.height_px)
    return left, top, right, bottom


def _span(places_px: list[float], margin_px: float, size_px: int) -> tuple[int, int]:
    start = min(max(math.floor(min(places_px) - margin_px), 0), size_px - 1)
    return start, min(max(math.ceil(max(places_px) + margin_px) + 1, start + 1), size_px)
