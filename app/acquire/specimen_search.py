"""Where the first fields show no specimen, looking over the region before going on."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial.distance import cdist

from smearscan.pipelines.survey import Stop

MOST_PROBES = 64
FEWEST_PROBES = 9
"""However slow the stand is, these are visited before a slide is called blank."""
LONGEST_SEARCH_S = 24.0
"""Of moving and focusing since the scan began. With the last probe and its analysis, under 30 s."""


def spread_stops(grid: Sequence[Stop]) -> Iterator[Stop]:
    """The centre, then always the stop that lies farthest from the edge and from those before."""
    places = np.array([(stop.x_um, stop.y_um) for stop in grid])
    to_edge = np.minimum(places - places.min(axis=0), places.max(axis=0) - places)
    # A region one field wide has no inside across it. An edge counts as half-way to a probe.
    room = 2 * np.where(np.ptp(places, axis=0) > 0, to_edge, np.inf).min(axis=1) + 1
    for _ in range(min(MOST_PROBES, len(grid))):
        yield grid[best := int(room.argmax())]
        room = np.minimum(room, cdist(places, places[[best]])[:, 0])
