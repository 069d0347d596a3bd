from itertools import count
from math import hypot

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from smearscan.app.engine.merging import (
    BLURRED,
    CUT,
    QUALITY,
    SINGLE,
    Observation,
    ObservationIndex,
)


def disc(x_um, y_um, quality=SINGLE, radius_um=4.0, sheet=""):
    return Observation(sheet, x_um, y_um, radius_um, radius_um, quality)


class Tally:
    def __init__(self):
        self.observations, self.kept, self._ids = ObservationIndex(match_um=4.0), {}, count(1)

    def see(self, seen, retaken=None):
        merge = self.observations.merge(seen, retaken)
        for old in merge.supersedes:
            self.observations.remove(old)
            del self.kept[old]
        for index, key in zip(merge.keep, self._ids, strict=False):
            self.observations.add(key, seen[index])
            self.kept[key] = seen[index]
        return list(self.kept.values())


def view(cells, left, top, side, error_um):
    """What a square field shows of discs of radius 4 µm, labelled with a stage error."""
    seen = []
    for x, y in cells:
        x0, x1 = max(x - 4, left), min(x + 4, left + side)
        y0, y1 = max(y - 4, top), min(y + 4, top + side)
        if x1 - x0 > 1 and y1 - y0 > 1:
            whole = min(x1 - x0, y1 - y0) > 7.999
            place = (x0 + x1) / 2 + error_um[0], (y0 + y1) / 2 + error_um[1]
            radius = ((x1 - x0) * (y1 - y0)) ** 0.5 / 2
            reach = min(4, hypot(x1 - x0, y1 - y0) / 2)
            seen.append(Observation("", *place, radius, reach, SINGLE if whole else CUT))
    return seen


@given(st.integers(0, 10_000))
def test_each_cell_is_counted_once_in_any_order_of_fields(seed):
    random = np.random.default_rng(seed)
    lattice = np.mgrid[10:250:16, 10:250:16].reshape(2, -1).T
    cells = (lattice + random.uniform(-3, 3, lattice.shape))[random.random(len(lattice)) < 0.5]
    tally = Tally()
    for left, top in random.permutation(np.mgrid[0:180:85, 0:180:85].reshape(2, -1).T):
        kept = tally.see(view(cells, left, top, 100, random.uniform(-1, 1, 2)))
    places = np.array([(one.x_um, one.y_um) for one in kept if one.quality == SINGLE])
    near = np.linalg.norm(cells[:, None] - places, axis=2) < 2
    assert (near.sum(axis=1) == 1).all()
    assert len(kept) == len(cells)


def test_touching_cells_stay_two():
    tally = Tally()
    tally.see([disc(0, 0), disc(8, 0)])
    assert len(tally.see([disc(1, 0), disc(9, 0)])) == 2


def test_a_sharp_observation_replaces_a_blurred_one_and_not_the_reverse():
    tally = Tally()
    tally.see([disc(0, 0, BLURRED)])
    assert tally.see([disc(1, 0)]) == [disc(1, 0)]
    assert tally.see([disc(0, 1, BLURRED)]) == [disc(1, 0)]


def test_a_retake_adds_only_what_lay_inside_the_blur():
    tally = Tally()
    tally.see([disc(0, 0, BLURRED, radius_um=8)])
    kept = tally.see([disc(-4, 0), disc(4, 0), disc(60, 0)], retaken=1)
    assert sorted(one.x_um for one in kept) == [-4, 4]


def test_a_blurred_pair_that_a_neighbours_retake_mends_gives_both_cells():
    tally = Tally()
    tally.see([disc(60, 0, BLURRED), disc(0, 0, BLURRED, radius_um=8)])
    kept = tally.see([disc(-4, 0), disc(4, 0), disc(60, 0), disc(30, 0)], retaken=1)
    assert sorted(one.x_um for one in kept) == [-4, 4, 60]


def test_a_sharp_second_image_decides_and_a_blurred_one_does_not():
    tally, doublet = Tally(), disc(0.5, 0, QUALITY["overlapping"])
    tally.see([disc(0, 0)])
    assert tally.see([disc(0.5, 0, BLURRED)], retaken=1) == [disc(0, 0)]
    assert tally.see([doublet], retaken=1) == [doublet]


def test_separate_files_share_no_objects():
    tally = Tally()
    tally.see([disc(0, 0, sheet="a.png")])
    assert len(tally.see([disc(0, 0, sheet="b.png")])) == 2


def test_a_cell_is_taken_from_the_field_whose_edge_does_not_graze_it():
    tally = Tally()
    tally.see([Observation("", 0, 0, 4, 4, SINGLE, at_edge=True)])
    assert tally.see([disc(0.5, 0)]) == [disc(0.5, 0)]
