"""Finding the part of a slide that suits a protocol, such as a smear's monolayer."""

from collections.abc import Callable

import numpy as np

from smearscan.configs.geometry import Region

Probe = Callable[[float, float], float]
"""The suitability, from 0 to 1, of the field at a place."""

GOOD = 0.8
PROBES_ALONG = 15
EDGE_RESOLUTION_UM = 600.0


def survey(region: Region, probe: Probe) -> tuple[Region, float | None]:
    """The region cut down to the smear's width, and the x of its best column, if any is fit.

    A smear is drawn along x, the slide's long side. Each probe costs a focus search, so the
    survey goes outward from the centre and takes the first good place.
    """
    centre_x, centre_y = region.centre_um
    along = np.linspace(region.x0_um, region.x1_um, 2 * PROBES_ALONG + 1)[1::2]
    scores: dict[float, float] = {}
    for x_um in sorted(map(float, along), key=lambda x: abs(x - centre_x)):
        scores[x_um] = probe(x_um, centre_y)
        if scores[x_um] >= GOOD:
            break
    best_x = max(scores, key=scores.__getitem__)
    if not scores[best_x]:
        return region, None

    def on_smear(y_um: float) -> bool:
        return probe(best_x, y_um) > scores[best_x] / 4

    # The far edge first, so that the stage ends where the scan begins.
    bottom, top = (_edge(centre_y, limit, on_smear) for limit in (region.y1_um, region.y0_um))
    return Region.between(region.x0_um, top, region.x1_um, bottom), best_x


def _edge(inside_um: float, outside_um: float, on_smear: Callable[[float], bool]) -> float:
    """By bisection: a place just beyond the smear's edge, so that the scan crosses it."""
    while abs(outside_um - inside_um) > EDGE_RESOLUTION_UM:
        middle_um = (inside_um + outside_um) / 2
        if on_smear(middle_um):
            inside_um = middle_um
        else:
            outside_um = middle_um
    return outside_um
