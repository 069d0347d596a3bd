"""Where the first fields show no specimen, looking over the region before going on."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from smearscan.app.acquire.navigator import Navigator
from smearscan.pipelines.survey import Stop

MOST_PROBES = 64
FEWEST_PROBES = 5
"""However slow the stand is, this many places are seen before a slide is called blank."""
FEWEST_FIELDS = 2
"""Of those, stored for the protocol to judge."""
LONGEST_SEARCH_S = 19.0
"""Of moving and focusing since the scan began. With the last fields and a focus sweep, 30 s."""


def looks_blank(navigator: Navigator) -> bool:
    return navigator.only_empty and navigator.captures >= FEWEST_PROBES


def out_of_time(navigator: Navigator) -> bool:
    return navigator.busy_s > LONGEST_SEARCH_S


def spread_stops(grid: Sequence[Stop]) -> Iterator[Stop]:
    """The centre, then always the stop that lies farthest from those before."""
    places = np.array([(stop.x_um, stop.y_um) for stop in grid])
    to_edge = np.minimum(places - places.min(axis=0), places.max(axis=0) - places).min(axis=1)
    # Specimens seldom lie at the region's edge, so that comes last.
    room = 2 * to_edge + np.ptp(places, axis=0).max() / 8 + 1
    best = int(cdist(places, [places.mean(axis=0)]).argmin())
    for _ in range(min(MOST_PROBES, len(grid))):
        yield grid[best]
        room = np.minimum(room, cdist(places, places[[best]])[:, 0])
        best = int(room.argmax())
