"""The record of the bare glass that a route left out, as a quality check of the case."""

import numpy as np

from smearscan.app.acquire.route import Plan
from smearscan.app.case.reader import Case
from smearscan.pipelines.result import Check

KEY, TITLE = "coverage", "Area scanned"


def skipped_check(plan: Plan, skipped: int) -> Check:
    """It passes, and goes into the report, so that nobody takes the slide for wholly scanned."""
    area_mm2 = skipped * np.prod(np.subtract(plan.field_um, plan.overlap_um)) / 1e6
    detail = (
        f"{skipped:,} of the region's {len(plan.grid()):,} fields, or {area_mm2:.3g} mm², were "
        "left out, as the fields among and around them showed bare glass. A few cells may lie "
        "there unseen. Scan more takes those fields too."
    )
    return Check(key=KEY, title=TITLE, passed=True, detail=detail)


def made_up_check(case: Case, plan: Plan) -> Check | None:
    """For a plan that is all scanned. None unless it has made up for what was left out before."""
    region, first = plan.area.region, plan.around if plan.extension else plan.area.region
    if first is None or not any(check.key == KEY for check in case.precondition_checks()):
        return None
    if not (
        region.contains(first.x0_um, first.y0_um) and region.contains(first.x1_um, first.y1_um)
    ):
        return None
    return Check(key=KEY, title=TITLE, passed=True, detail="No field of the region was left out.")
