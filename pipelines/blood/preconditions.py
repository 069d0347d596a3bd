"""The checks that a case's images are of a blood film, at the stated scale, in the monolayer."""

import pandas as pd

from smearscan.pipelines.blood.appearance import Appearance, appearances
from smearscan.pipelines.blood.place import place_check
from smearscan.pipelines.blood.scale import magnification_check, scale_check
from smearscan.pipelines.blood.specimen import foreign_images_check, is_foreign, specimen_check
from smearscan.pipelines.result import Check


def check_film(fields: pd.DataFrame, objects: pd.DataFrame) -> list[Check]:
    """A check that the images cannot decide is left out, as are those after a wrong specimen."""
    if "leukocyte_cover" not in fields:
        return []
    fields = fields[fields["leukocyte_cover"].notna()]
    seen = appearances(fields)
    specimen = specimen_check(fields, seen)
    if specimen is None or not specimen.passed:
        return [specimen] if specimen else []
    films = fields[seen == Appearance.FILM]
    scale = scale_check(films, objects)
    checks = (
        specimen,
        scale,
        foreign_images_check(fields, seen),
        magnification_check(films),
        place_check(fields[~is_foreign(fields, seen)], objects) if scale.passed else None,
    )
    return [check for check in checks if check]
