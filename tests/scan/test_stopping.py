"""A scan of the wrong slide, or of a blank one, stops early and says why."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from smearscan.app.acquire.specimen_search import spread_stops
from smearscan.pipelines.survey import Stop


@given(st.integers(1, 70), st.integers(1, 70))
def test_the_probes_leave_no_large_part_of_a_region_unseen(columns, rows):
    grid = [Stop(f"{x},{y}", 200.0 * x, 200.0 * y) for x in range(columns) for y in range(rows)]
    probes = list(spread_stops(grid))
    assert len({stop.key for stop in probes}) == len(probes) == min(len(grid), 64)
    places, probed = (np.array([(s.x_um, s.y_um) for s in each]) for each in (grid, probes))
    assert cdist(places, probed).min(axis=1).max() <= 200 * (1 + 0.12 * max(columns, rows))
