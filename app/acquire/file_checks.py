"""Whether a case's image files show one slide, and each place once.

Everything comes from the stored case, so it does not matter how the work was split or ordered.
"""

from base64 import b64decode
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from smearscan.app.acquire.file_overlaps import seen_again
from smearscan.app.acquire.overlay_check import check_overlays
from smearscan.app.case.reader import Case
from smearscan.app.case.records import FieldRecord
from smearscan.pipelines.field import Floats, Image
from smearscan.pipelines.repeats import find_repeats
from smearscan.pipelines.result import Check
from smearscan.pipelines.thumbnails import SIDE_PX, Thumbnail, thumbnail

TOLERANCE = 0.03
"""Sizes and scales within this share are the same. Some cameras trim a few rows."""
FIELDS_FOR_A_SLIP = 200
AFRESH = "Analyse one slide's original images into a new case."


def check_files(case: Case, single_cell: bool) -> tuple[list[Check], dict[int, int]]:
    """With what `seen_again` leaves out. Copies that fail the check keep their cells."""
    records = dict(sorted(case.fields().items(), key=lambda item: item[1].key))
    if not records:
        return [], {}
    groups = _repeats(case, records, single_cell)
    again = {field_id for group in groups for field_id in group[1:]}
    repeats = _check_repeats(
        [[records[field_id].image for field_id in group] for group in groups],
        negligible=not single_cell and _is_one_slip(case, again, len(records)),
    )
    surplus = {} if single_cell else seen_again(case, set(repeats.images if repeats.fails else ()))
    if surplus and repeats.passed:
        cells = len(set(surplus.values()))
        detail = f"Cells that several images show are counted once: {cells:,}."
        repeats = repeats.model_copy(update={"detail": detail})
    sizes = [] if single_cell else [_check_sizes(list(records.values()))]
    scales = _check_scales(list(records.values()))
    return [*sizes, scales, repeats, check_overlays(case, records, again, single_cell)], surplus


def overridden_scale(stated_and_used_um: Iterable[tuple[float | None, float]]) -> str:
    """A sentence, if the pixel size that was given contradicts one that a file states."""
    for stated_um, used_um in stated_and_used_um:
        if stated_um and abs(np.log(stated_um / used_um)) > TOLERANCE:
            return (
                f"The pixel size of {used_um:.3g} µm that was given is used, though a file "
                f"states {stated_um:.3g} µm."
            )
    return ""


def _check_sizes(records: Sequence[FieldRecord]) -> Check:
    extents: dict[str, tuple[int, int]] = defaultdict(lambda: (0, 0))
    for record in records:
        (left, top), (width, height) = record.origin_px, extents[record.image]
        extents[record.image] = (
            max(width, left + record.width_px),
            max(height, top + record.height_px),
        )
    sizes = {image: (max(extent), min(extent)) for image, extent in extents.items()}
    usual, others = _usual_and_others(sizes)
    one_file = len({record.image.rpartition("#")[0] or record.image for record in records}) == 1
    if one_file and all(record.key != record.image for record in records):
        others = []  # The regions of one whole-slide image.
    detail = "The images are of one size."
    if others:
        detail = (
            "{} of {} images are not of the usual size, {:.0f} × {:.0f} pixels: ".format(
                len(others), len(sizes), *usual
            )
            + f"previews, exports or another camera's pictures are mixed in. {AFRESH}"
        )
    return _check("one_image_size", "One image size", detail, others)


def _check_scales(records: Sequence[FieldRecord]) -> Check:
    """A user may correct what every file states, but files that disagree are not one series."""
    scales = {each.image: (each.stated_pixel_um or each.pixel_um,) for each in records}
    (usual_um,), others = _usual_and_others(scales)
    note = overridden_scale((each.stated_pixel_um, each.pixel_um) for each in records)
    detail = note or "No image states another pixel size."
    if others:
        detail = (
            f"{len(others)} of {len(scales)} images have another pixel size than the rest, such "
            f"as {scales[others[0]][0]:.3g} µm against {usual_um:.3g} µm: exports or another "
            f"objective's pictures are mixed in. {note} {AFRESH}".replace("  ", " ")
        )
    return _check("one_stated_scale", "One stated pixel size", detail, others)


def _usual_and_others(values: Mapping[str, Sequence[float]]) -> tuple[Sequence[float], list[str]]:
    """The value that most images are near (the largest among equals), and the other images."""
    logs = np.log(list(values.values()))
    distinct = np.unique(logs, axis=0)
    near = KDTree(logs).query_ball_point(distinct, TOLERANCE, np.inf, return_length=True)
    usual = distinct[::-1][near[::-1].argmax()]
    far = np.abs(logs - usual).max(axis=1) > TOLERANCE
    return np.exp(usual).tolist(), [image for image, off in zip(values, far, strict=True) if off]


def _repeats(case: Case, records: Mapping[int, FieldRecord], single_cell: bool) -> list[list[int]]:
    """Groups of field ids."""
    ids, objects = list(records), case.objects()
    counted = set(objects.loc[objects["machine_reject_reason"] == "", "field"])

    @lru_cache(4)
    def load(index: int) -> tuple[Image, list[Floats]]:
        record, findings = records[ids[index]], case.findings_in(ids[index]).values()
        size = np.array([record.width_px, record.height_px], np.float32)
        whole = [each for each in findings if each.reject_reason in ("", "defocused")]
        return case.preview(ids[index]), [each.outline_px / size for each in whole]

    thumbnails = [_thumbnail(case, field_id, records[field_id]) for field_id in ids]
    counting = {index for index, field_id in enumerate(ids) if field_id in counted}
    groups = find_repeats(thumbnails, counting, load, single_cell)
    return [[ids[index] for index in group] for group in groups]


def _thumbnail(case: Case, field_id: int, record: FieldRecord) -> Thumbnail:
    if not record.thumbnail:  # Release 0.1.0 stored none.
        return thumbnail(case.preview(field_id))
    return np.frombuffer(b64decode(record.thumbnail), np.uint8).reshape(SIDE_PX, SIDE_PX)


def _is_one_slip(case: Case, again: Collection[int], fields: int) -> bool:
    """Whether, in a long series, the shutter was pressed twice on a field with one cell at most."""
    objects = case.objects()
    twice = (objects["field"].isin(again) & (objects["machine_reject_reason"] == "")).sum()
    return fields >= FIELDS_FOR_A_SLIP and len(again) == 1 and bool(twice <= 1)


def _check_repeats(groups: Sequence[Sequence[str]], negligible: bool) -> Check:
    # The tiles of one image are merged where they overlap.
    groups = [group for group in groups if len(set(group)) > 1]
    images = list(dict.fromkeys(image for group in groups for image in group))
    detail = "No image repeats another's cells."
    if images and negligible:
        detail = "Two images show one place, but no more than one cell counts twice."
    elif images:
        detail = (
            f"{len(images):,} images repeat one another: they are copies, or planes of a focal "
            "stack, so the same cells count more than once. Keep the sharpest image of each "
            "place, and analyse those into a new case."
        )
    check = _check("no_repeated_images", "Each place once", detail, images)
    return check.model_copy(update={"passed": check.passed or negligible})


def _check(key: str, title: str, detail: str, at_fault: Sequence[str]) -> Check:
    images = tuple(at_fault)
    return Check(
        key=key, title=title, passed=not images, detail=detail, precondition="files", images=images
    )
