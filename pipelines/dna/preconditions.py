"""The checks that the images are what the `dna` protocol assumes."""

import pandas as pd

from smearscan.configs.dna_protocol import ReferenceRules
from smearscan.pipelines.dna.scale import other_magnification, scale_check
from smearscan.pipelines.dna.specimen import foreign_fields, specimen_check
from smearscan.pipelines.result import Check

REMEDY = "Analyse the slide again without them."


def check_preconditions(
    fields: pd.DataFrame, objects: pd.DataFrame, rules: ReferenceRules
) -> list[Check]:
    """After a wrong specimen only the scale is checked, in case that failure is overruled."""
    if "ovals" not in fields:
        return []
    fields = fields[fields["ovals"].notna()]
    specimen = specimen_check(fields, objects)
    if not specimen.passed:
        return [specimen, scale_check(fields, rules.area_um2)]
    foreign = foreign_fields(fields)
    own = fields[~foreign]
    if own.empty:
        return [specimen]
    checks = [specimen, scale_check(own, rules.area_um2)]
    if foreign.any():
        found = "Some images do not show stained nuclei on a clear ground, as the rest do."
        checks.append(_strays("all_images_feulgen", "All images Feulgen", found, fields[foreign]))
    if checks[1].passed and (others := other_magnification(own, rules.area_um2)).any():
        found = "The nuclei in some images are at another magnification than in the rest."
        checks.append(_strays("one_magnification", "One magnification", found, own[others]))
    return checks


def _strays(key: str, title: str, found: str, fields: pd.DataFrame) -> Check:
    return Check(
        key=key,
        title=title,
        precondition="files",
        passed=False,
        detail=f"{found} {REMEDY}",
        images=tuple(dict.fromkeys(fields["image"])),
        conclusive=False,
    )
