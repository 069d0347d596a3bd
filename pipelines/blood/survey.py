"""Finding a smear's monolayer, and the order in which its fields are counted.

A smear is drawn along x, the slide's long side, so its thickness changes along x. It is counted
in columns from edge to edge, since large cells gather at the edges.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import fmean

import numpy as np

from smearscan.configs.geometry import Region
from smearscan.pipelines.survey import FieldFeatures, Notify, ScanArea, Stop

SUITABILITY = "suitability"
"""The field feature that says, from 0 to 1, how near the red cells are to a monolayer."""
START_X_UM = "start_x_um"
"""The hint that gives the best column."""

GOOD_SUITABILITY = 0.8
SURE_SUITABILITY = 0.95
"""Asked of a place off the centre, where the first good one is the monolayer's very margin."""
POOR_SUITABILITY = 0.35
PROBES_ALONG = 15
SIDE_ROWS = (0.06, 0.94)
"""As shares of the region's height: where a smear shows that lies off the middle."""
EDGE_RESOLUTION_UM = 600.0
CROSSING_STOPS = 5
CROSSING_FIELDS = 3


def find_monolayer(
    region: Region, suitability_at: Callable[[float, float], float], notify: Notify
) -> ScanArea:
    """The region cut down to the smear's width, with its best column. All of it if none is fit.

    Each probe costs a focus search, so this goes outward from the centre and takes the first
    good place.
    """
    notify("Looking for the best part of the smear.")
    scores, row_y = _search(region, suitability_at)
    if not scores:
        notify(
            "No smear was found, so the whole region is scanned. Check that the slide lies face up."
        )
        return ScanArea(region=region)
    best_x = max(scores, key=scores.__getitem__)
    if scores[best_x] < GOOD_SUITABILITY:
        notify("No monolayer was found in the region, so the count starts at the next best place.")

    def on_smear(y_um: float) -> bool:
        return suitability_at(best_x, y_um) > scores[best_x] / 4

    # The far edge first, so that the stage ends where the scan begins.
    bottom, top = (_edge(row_y, limit, on_smear) for limit in (region.y1_um, region.y0_um))
    smear = Region.between(region.x0_um, top, region.x1_um, bottom)
    return ScanArea(region=smear, along="y", hints={START_X_UM: best_x})


def route_outward(area: ScanArea, grid: Sequence[Stop], stored: FieldFeatures) -> Iterator[Stop]:
    """Columns from edge to edge, nearest to the best first, until each side turns poor."""
    if (start_x_um := area.hints.get(START_X_UM)) is None:
        yield from grid
        return
    columns = [
        sorted(column, key=lambda stop: stop.y_um)
        for _, column in groupby(grid, key=lambda stop: stop.x_um)
    ]
    first, *others = sorted(columns, key=lambda column: abs(column[0].x_um - start_x_um))
    yield from _crossing_first(first)
    latest, downward = {False: first, True: first}, True
    for column in others:
        side = column[0].x_um > first[0].x_um
        poor = min(POOR_SUITABILITY, _mean_suitability(first, stored) / 2)
        if _mean_suitability(latest[side], stored) >= poor:
            yield from column if downward else reversed(column)
            latest[side], downward = column, not downward


def _search(
    region: Region, suitability_at: Callable[[float, float], float]
) -> tuple[dict[float, float], float]:
    """The y of the first row that meets the smear, after the scores above 0 along it by x."""
    centre_x, row_y = region.centre_um
    sides = [region.y0_um + share * (region.y1_um - region.y0_um) for share in SIDE_ROWS]
    along = np.linspace(region.x0_um, region.x1_um, 2 * PROBES_ALONG + 1)[1::2].tolist()
    scores: dict[float, float] = {}
    for index, x_um in sorted(enumerate(along), key=lambda each: abs(each[1] - centre_x)):
        offset = index - PROBES_ALONG // 2
        for y_um in [row_y] if scores or offset % 3 else [row_y, *sides]:
            if score := suitability_at(x_um, y_um):
                scores[x_um], row_y = score, y_um
                break
        if score >= (SURE_SUITABILITY if offset else GOOD_SUITABILITY):
            break
    return scores, row_y


def _edge(inside_um: float, outside_um: float, on_smear: Callable[[float], bool]) -> float:
    """A place just beyond the smear's edge, so that the scan crosses it.

    A usual region lies within the smear, which one probe at its limit shows. Else it is bisected.
    """
    inward_um = math.copysign(EDGE_RESOLUTION_UM / 2, inside_um - outside_um)
    if abs(outside_um - inside_um) > EDGE_RESOLUTION_UM and on_smear(outside_um + inward_um):
        return outside_um
    while abs(outside_um - inside_um) > EDGE_RESOLUTION_UM:
        middle_um = (inside_um + outside_um) / 2
        if on_smear(middle_um):
            inside_um = middle_um
        else:
            outside_um = middle_um
    return outside_um


def _crossing_first(column: list[Stop]) -> Iterator[Stop]:
    """Sample both edges and the centre first: a leukaemic count is full after a dozen fields."""
    starts = np.linspace(0, max(len(column) - CROSSING_FIELDS, 0), CROSSING_STOPS).round()
    crossing = {int(start) + step for start in starts for step in range(CROSSING_FIELDS)}
    yield from (replace(stop, required=True) for at, stop in enumerate(column) if at in crossing)
    yield from (column[at] for at in reversed(range(len(column))) if at not in crossing)


def _mean_suitability(column: list[Stop], stored: FieldFeatures) -> float:
    known = [stored[stop.key][SUITABILITY] for stop in column if stop.key in stored]
    return fmean(known) if known else 1.0
