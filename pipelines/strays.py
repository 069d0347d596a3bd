"""The check that names the images which do not belong with the rest of a case."""

import pandas as pd

from smearscan.pipelines.result import Check

FILES_REMEDY = "Take them out, and analyse the rest as a new case."
SCAN_REMEDY = "Scan the slide again, and change neither it nor the objective meanwhile."


def is_scan(fields: pd.DataFrame) -> bool:
    """Only a scan judges its fields' focus."""
    return bool((fields["focus"] != "unknown").any())


def stray_check(key: str, title: str, found: str, strays: pd.DataFrame) -> Check:
    """Always a failure: that no stray was seen does not verify that there is none."""
    return Check(
        key=key,
        title=title,
        precondition="files",
        passed=False,
        detail=f"{found} {SCAN_REMEDY if is_scan(strays) else FILES_REMEDY}",
        images=tuple(strays["image"].dropna().unique()),
        conclusive=False,
    )
