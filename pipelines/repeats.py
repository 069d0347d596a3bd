"""The pictures of a set that show the same place: copies, and the planes of a focal stack."""

from collections.abc import Callable, Collection, Sequence
from enum import IntEnum

from scipy.cluster.hierarchy import DisjointSet

from smearscan.pipelines.field import Floats, Image
from smearscan.pipelines.likeness import Likeness, likeness
from smearscan.pipelines.thumbnails import SimilarPair, Thumbnail, candidates

UNMOVED = 0.025
ALIKE, CROPS_ALIKE, SAME_EXPOSURE = 0.75, 0.9, 0.96
SAME_TEXTURE = 0.4
LEAST_CONTEXT = 0.1
OBJECTS_UNMOVED, OBJECTS_MOVED = 3, 5
"""Fewer round nuclei on bare glass can lie alike by chance, among thousands of fields."""
ALWAYS_COMPARED = 0.98
MISSES, PICTURES_A_MISS = 4, 200
"""Below `ALWAYS_COMPARED`, the search ends after so many pairs that proved to differ."""
TOLERATED_SHARE = 0.25


class Match(IntEnum):
    NONE = 0
    REVISIT = 1
    """One place again, but moved or with nothing counted, as happens now and then by hand."""
    REPEAT = 2


def find_repeats(
    thumbnails: Sequence[Thumbnail],
    counted: Collection[int],
    load: Callable[[int], tuple[Image, Sequence[Floats]]],
    single_cell: bool = False,
) -> list[list[int]]:
    """Groups of indices. Revisits count once they concern over a quarter of the pictures.

    `counted` are the pictures with a counted object. `load` gives a picture and its objects'
    outlines, as `likeness` takes them. It is called for few pictures, unless many are repeats.
    """
    count = len(thumbnails)
    repeats, places = DisjointSet(range(count)), DisjointSet(range(count))
    # Bare fields look alike by their dust, and must not use up the others' share.
    misses_left = dict.fromkeys((True, False), MISSES + count // PICTURES_A_MISS)
    tried = set()
    for pair in sorted(candidates(thumbnails), key=lambda each: each.first not in counted):
        both, counts = (pair.first, pair.second), pair.first in counted
        affordable = misses_left[counts] > 0 or (counts and pair.correlation > ALWAYS_COMPARED)
        if not affordable or places.connected(*both) or (frozenset(both), counts) in tried:
            continue
        tried.add((frozenset(both), counts))
        pixels, outlines = load(pair.first)
        found = likeness(pixels, load(pair.second)[0], outlines, pair)
        match = _match(found, pair, single_cell) if found else Match.NONE
        misses_left[counts] -= not match
        if match:
            places.merge(*both)
        if match is Match.REPEAT and any(each in counted for each in both):
            repeats.merge(*both)
    shared = [sorted(group) for group in places.subsets() if len(group) > 1]
    if sum(map(len, shared)) > TOLERATED_SHARE * count:
        return sorted(shared)
    return sorted(group for group in shared if any(repeats.subset_size(i) > 1 for i in group))


def _match(found: Likeness, pair: SimilarPair, single_cell: bool) -> Match:
    least = CROPS_ALIKE if single_cell else ALIKE
    objects = sum(each > least for each in found.objects)
    if found.coarse < least or objects < 0.75 * len(found.objects):
        return Match.NONE
    unmoved, crowded = found.moved < UNMOVED, found.context > LEAST_CONTEXT
    textured = found.texture is not None and found.texture > SAME_TEXTURE
    copied = found.fine > SAME_EXPOSURE and (textured or crowded or objects >= OBJECTS_UNMOVED)
    if copied or objects >= OBJECTS_MOVED:
        return Match.REPEAT
    if not unmoved:
        return Match.REVISIT if crowded else Match.NONE
    upright = pair.orientation == 0
    sparse_copy = found.texture is None and found.fine > SAME_EXPOSURE
    if crowded or textured or sparse_copy or (upright and objects >= OBJECTS_UNMOVED):
        return Match.REPEAT
    return Match.REVISIT if upright and objects > 1 else Match.NONE
