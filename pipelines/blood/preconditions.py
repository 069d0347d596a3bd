"""The checks that a case's images are of a blood film, at the stated scale, in the monolayer."""

import pandas as pd

from smearscan.pipelines.blood.appearance import Appearance, appearances, shows_red_cells
from smearscan.pipelines.blood.place import place_check
from smearscan.pipelines.blood.scale import magnification_check, scale_check
from smearscan.pipelines.blood.specimen import foreign_images_check, is_foreign, specimen_check
from smearscan.pipelines.result import Check


def check_film(fields: pd.DataFrame, objects: pd.DataFrame) -> list[Check]:
    """A check that the images cannot decide is left out.

    Red cells of the wrong colour still show the scale and the place, in case that is overruled.
    """
    if "leukocyte_cover" not in fields:
        return []
    fields = fields[fields["leukocyte_cover"].notna()]
    seen = appearances(fields)
    specimen = specimen_check(fields, seen)
    if specimen is None:
        return []
    if not specimen.passed:
        films = fields[shows_red_cells(fields)]
        rest = [scale_check(films, objects), place_check(films, objects)] if len(films) else []
        return [specimen, *filter(None, rest)]
    films = fields[seen == Appearance.FILM]
    checks = (
        specimen,
        scale_check(films, objects),
        foreign_images_check(fields, seen),
        magnification_check(films),
        place_check(fields[~is_foreign(fields, seen)], objects),
    )
    return [check for check in checks if check]
