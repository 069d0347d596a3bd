"""What the pictures showed of the stage and the pixel size, as a quality check of the case."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from smearscan.app.case.reader import Case
from smearscan.configs.geometry import StageGeometry, pixel_size_um
from smearscan.drivers.mosaic.examination import NOTABLE_SCALE, SCALE_TOLERANCE
from smearscan.pipelines.result import Check

KEY, TITLE = "stage_geometry", "Stage and pixel size"
MOST_DISPLACED = 0.01
SAME_PLACE_UM = 3.0
LEAST_REPEATED = 10


def is_off_scale(geometry: StageGeometry, stated_um: float) -> bool:
    return abs(pixel_size_um(geometry.pixel_to_um) / stated_um - 1) > NOTABLE_SCALE


def off_scale_check(geometry: StageGeometry, stated_um: float) -> Check:
    """It passes: every object is counted once, and all are measured by one scale."""
    measured_um = pixel_size_um(geometry.pixel_to_um)
    detail = (
        f"By the stage, a pixel measures {measured_um:.4g} µm, which is "
        f"{100 * abs(measured_um / stated_um - 1):.0f} % from the stated {stated_um:.4g} µm. "
        "Objects are placed by the first and measured by the second. "
        "Run `smearscan calibrate --step geometry`."
    )
    return Check(key=KEY, title=TITLE, passed=True, detail=detail)


def rescaled_check(calibrated_um: float, configured_um: float) -> Check | None:
    """None unless the two differ widely. It passes, since the calibration may be the right one."""
    if abs(calibrated_um / configured_um - 1) <= SCALE_TOLERANCE:
        return None
    detail = (
        f"Objects are measured by the calibration's {calibrated_um:.3g} µm a pixel, though "
        f"{configured_um:.3g} µm is configured. If the stage does not travel what it reports, the "
        "calibration and every size are wrong. Check the pixel size with a stage micrometer."
    )
    return Check(key=KEY, title=TITLE, passed=True, detail=detail)


def unverified_check() -> Check:
    detail = (
        "The picture was never seen to follow the stage, so objects may be misplaced, missed or "
        "counted twice. Run `smearscan doctor` with cells in focus."
    )
    return Check(key=KEY, title=TITLE, passed=False, detail=detail, precondition="instrument")


def displaced_check(case: Case, keys: Collection[str]) -> Check | None:
    """None unless the fields with these keys hold a notable share of the objects.

    As with a file that is given twice, it voids the figures: doubled cells must flag no case.
    """
    if not keys:
        return None
    fields = [field_id for field_id, record in case.read_fields() if record.key in keys]
    doubtful = case.objects().query("accepted")["field"].isin(fields)
    if doubtful.sum() <= MOST_DISPLACED * len(doubtful):
        return None
    detail = (
        f"{doubtful.sum()} of {len(doubtful)} objects were found just before the stage or the "
        "camera was seen to be at fault, and may be counted twice. Scan into a new case."
    )
    return Check(key=KEY, title=TITLE, passed=False, detail=detail, precondition="instrument")


def repeated_check(case: Case, pixel_um: float) -> Check | None:
    """None unless most objects lie where one lay in the frame before.

    It needs no focus. Under a great depth of field, the probe cannot tell cells from dust.
    """
    fields = [field_id for field_id, record in case.read_fields() if record.kind == "field"]
    objects = case.objects().query("accepted")
    frames = [
        np.asarray(found[["x_px", "y_px"]]) * pixel_um
        for _, found in objects[objects["field"].isin(fields)].groupby("field")
    ]
    repeated = sum(
        int((KDTree(before).query(now)[0] < SAME_PLACE_UM).sum())
        for before, now in pairwise(frames)
    )
    count = sum(map(len, frames[1:]))
    if repeated < LEAST_REPEATED or repeated <= count / 2:
        return None
    detail = (
        f"The stage reports moves, but the picture stays where it is: {repeated} of {count} "
        "objects lie just where one lay in the field before."
    )
    return Check(key=KEY, title=TITLE, passed=False, detail=detail, precondition="instrument")
