"""The order in which fields are visited."""

import math
from typing import Literal

from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region

MOST_FIELDS = 1_000_000
"""A whole slide at 100× is about 150,000."""


def meander(
    region: Region,
    field_um: tuple[float, float],
    overlap_um: tuple[float, float],
    along: Literal["x", "y"] = "x",
) -> list[tuple[float, float]]:
    """Centres of fields that cover `region`, to and fro along one axis. All lie inside it."""
    spans = region.x1_um - region.x0_um, region.y1_um - region.y0_um
    steps = [side - overlap for side, overlap in zip(field_um, overlap_um, strict=True)]
    if min(steps) <= 0:
        raise UserError("The overlap is as wide as the field. Reduce the protocol's overlap.")
    counts = [
        max(1, math.ceil(min((span - overlap) / step, MOST_FIELDS + 1) - 1e-9))
        for span, overlap, step in zip(spans, overlap_um, steps, strict=True)
    ]
    if counts[0] * counts[1] > MOST_FIELDS:
        raise UserError(f"The region {region} is over {MOST_FIELDS:,} fields. Give it in µm.")
    xs, ys = (
        [middle + (index - (count - 1) / 2) * step for index in range(count)]
        for middle, count, step in zip(region.centre_um, counts, steps, strict=True)
    )
    if along == "x":
        return [(x, y) for row, y in enumerate(ys) for x in xs[:: -1 if row % 2 else 1]]
    return [(x, y) for column, x in enumerate(xs) for y in ys[:: -1 if column % 2 else 1]]
