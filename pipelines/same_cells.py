"""The cells that several pictures show, since these overlap or are turned copies.

Two cells that look alike propose how their pictures lie. The pictures' other cells then have to
agree and, where those are few, the pixels too. Places are x + iy, in µm from the top left corner.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet

from smearscan.pipelines.cell_looks import AROUND_UM, Looks, correlations, look_alikes, looks_of
from smearscan.pipelines.field import Floats, Image
from smearscan.pipelines.likeness import ECC_STOP, Mask, band, correlation, eroded, grain_of
from smearscan.pipelines.thumbnails import Indices

PITCH_UM = 0.3
ALIKE, MATCH_UM = 0.5, 2.0
SLACKS = (0.1, 0.04, 0.02)
"""As the angle is fitted, a cell may lie further off by these shares of its distance."""
LEVER_UM = 10.0
"""The proposed angle weighs as much as a cell at this distance."""
EDGE_UM, AGREEING = 9.0, 0.5
"""Of the cells that lie this far inside both pictures, over this share must be paired."""
ENOUGH_CELLS = 4
PATCH_UM, RIM_UM = 16.0, 1.5
NEAR_UM, HALO_UM = 6.0, 3.0
"""A cell's surroundings begin this far from its centre, and from its nucleus."""
SAME_PATCH, SAME_SURROUNDINGS, SAME_GRAIN = 0.95, 0.9, 0.65
OUTLINE_UM, LEAST_INSIDE_UM2 = 0.9, 10.0
"""Grain is compared this far inside the outline, which smooth nuclei of one shape share."""
MISSES, MISSES_A_PICTURE, PIXEL_MISS = 40, 0.25, 5
"""The search ends after so many wrong proposals in a row. Comparing pixels counts for more."""

Places = NDArray[np.complex128]


@dataclass(frozen=True)
class Picture:
    source: str
    """The tiles of one image share it, and are not compared."""
    size_um: complex
    ids: Indices
    places_um: Places
    load: Callable[[], Image]
    """(H, W, 3) uint8, at any scale."""

    def light(self, at_um: Places) -> Floats:
        """The logarithm of the green channel at these (N, M) places."""
        green = cv2.extractChannel(self.load(), 1)
        while self.size_um.real / green.shape[1] < 0.7 * PITCH_UM:
            green = cv2.resize(green, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        x = (at_um.real * green.shape[1] / self.size_um.real - 0.5).astype(np.float32)
        y = (at_um.imag * green.shape[0] / self.size_um.imag - 0.5).astype(np.float32)
        sampled = cv2.remap(green, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(np.log(sampled + np.float32(16)), np.float32)

    def looks(self) -> Looks:
        return looks_of(self.light(self.places_um[:, None] + AROUND_UM))

    def room_um(self, places_um: Places) -> NDArray[np.float64]:
        """To the nearest edge. It is negative outside."""
        rest = self.size_um - places_um
        return np.asarray(np.min([places_um.real, places_um.imag, rest.real, rest.imag], axis=0))


@dataclass(frozen=True)
class Placement:
    """How one picture lies on another, about a cell that both show."""

    first: Picture
    second: Picture
    first_um: complex
    second_um: complex
    turn: complex
    mirrored: bool

    def offsets_um(self, places_um: Places) -> Places:
        return (places_um - self.first_um).conj() if self.mirrored else places_um - self.first_um

    def on_second_um(self, places_um: Places) -> Places:
        return self.second_um + self.turn * self.offsets_um(places_um)

    def inverse(self) -> "Placement":
        turn = self.turn if self.mirrored else self.turn.conjugate()
        return Placement(
            self.second, self.first, self.second_um, self.first_um, turn, self.mirrored
        )

    def unpaired(self, paired: Indices) -> int:
        """How many further cells of the first picture the second would have to show."""
        rest_um = np.delete(self.first.places_um, paired)
        margin_um = EDGE_UM + SLACKS[-1] * np.abs(self.offsets_um(rest_um))
        return int((self.second.room_um(self.on_second_um(rest_um)) > margin_um).sum())


def find_same_cells(pictures: Sequence[Picture]) -> list[set[int]]:
    """Groups of ids, each of one cell. Every picture holds a cell."""
    sources = np.unique([each.source for each in pictures], return_inverse=True)[1]
    if not sources.any():
        return []
    with ThreadPoolExecutor() as threads:
        looks = list(threads.map(Picture.looks, pictures))
    owners = np.repeat(np.arange(len(pictures)), [len(each) for each in looks])
    places_um = np.concatenate([each.places_um for each in pictures])
    same, placed, misses = DisjointSet(), set(), 0
    for cells, turn, mirrored in look_alikes(np.concatenate(looks), sources[owners]):
        (a, b), (first_um, second_um) = owners[cells].tolist(), places_um[cells].tolist()
        if misses > MISSES + MISSES_A_PICTURE * len(pictures):
            break
        if (a, b) in placed:
            continue
        guess = Placement(pictures[a], pictures[b], first_um, second_um, turn, mirrored)
        placement, pairs = _fitted(guess, looks[a], looks[b])
        if not _cells_agree(placement, pairs):
            misses += 1
        elif len(pairs) < ENOUGH_CELLS and not _pixels_agree(placement, lone=len(pairs) == 1):
            misses += PIXEL_MISS
        else:
            misses = 0
            placed.add((a, b))
            for one, other in pairs:
                ids = int(pictures[a].ids[one]), int(pictures[b].ids[other])
                same.add(ids[0])
                same.add(ids[1])
                same.merge(*ids)
    return list(same.subsets())


def _fitted(placement: Placement, looks: Looks, other_looks: Looks) -> tuple[Placement, Indices]:
    """At its best angle, with the (N, 2) rows of the cells that it lays on their likes."""
    places_um, others_um = placement.first.places_um, placement.second.places_um
    offsets_um = placement.offsets_um(places_um)
    for slack in SLACKS:
        apart_um = np.abs(placement.on_second_um(places_um)[:, None] - others_um)
        pairs = np.argwhere(apart_um < MATCH_UM + slack * np.abs(offsets_um)[:, None])
        both, turn = (looks[pairs[:, 0]], other_looks[pairs[:, 1]]), placement.turn
        pairs = pairs[correlations(*both, np.array([turn]), placement.mirrored)[:, 0] > ALIKE]
        seen_um = others_um[pairs[:, 1]] - placement.second_um
        fit = np.vdot(offsets_um[pairs[:, 0]], seen_um) + LEVER_UM**2 * turn
        placement = replace(placement, turn=complex(fit / abs(fit)))
    unambiguous = np.all([np.bincount(rows)[rows] == 1 for rows in pairs.T], axis=0)
    return placement, pairs[unambiguous]


def _cells_agree(placement: Placement, pairs: Indices) -> bool:
    unpaired = placement.unpaired(pairs[:, 0]) + placement.inverse().unpaired(pairs[:, 1])
    return pairs.size > AGREEING * (pairs.size + unpaired)


def _pixels_agree(placement: Placement, lone: bool) -> bool:
    """Around the proposing cell. Only its chromatin tells a lone one on bare glass from another."""
    first, second = placement.first, placement.second
    steps_um = np.arange(-PATCH_UM, PATCH_UM, PITCH_UM)
    around_um = steps_um + 1j * steps_um[:, None]
    there_um = placement.on_second_um(here_um := placement.first_um + around_um)
    one, other = first.light(here_um), second.light(there_um)
    shared = np.minimum(first.room_um(here_um), second.room_um(there_um)) > RIM_UM
    if (moved := _registered(one, other, shared)) is None:
        return False
    coarse = [band(each, 1.5) for each in (one, moved)]
    if correlation(coarse, shared) < SAME_PATCH:
        return False
    near = np.abs(around_um) < NEAR_UM
    own = _dark_body(cv2.GaussianBlur(one, (0, 0), 1), near)
    beyond = shared & ~near & eroded(~own, round(HALO_UM / PITCH_UM))
    if not lone or correlation(coarse, beyond) > SAME_SURROUNDINGS:
        return True
    inside = eroded(own & shared, round(OUTLINE_UM / PITCH_UM))
    grain = correlation([grain_of(one), grain_of(moved)], inside)
    return bool(inside.sum() * PITCH_UM**2 > LEAST_INSIDE_UM2) and grain > SAME_GRAIN


def _dark_body(light: Image, near: Mask) -> Mask:
    """All that is dark within `near`, however far it reaches out."""
    dark = light < (light[near].min() + np.percentile(light, 90)) / 2
    return np.asarray(ndimage.binary_propagation(dark & near, mask=dark))


def _registered(one: Floats, other: Floats, shared: Mask) -> Image | None:
    """`other`, shifted and turned onto `one`."""
    start, (a, b) = np.eye(2, 3, dtype=np.float32), (band(each, 1.5) for each in (one, other))
    try:
        _, warp = cv2.findTransformECC(
            a, b, start, cv2.MOTION_EUCLIDEAN, ECC_STOP, shared.view(np.uint8), 1
        )
    except cv2.error:  # It diverged.
        return None
    inverse = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(other, warp, one.shape, None, inverse, cv2.BORDER_REPLICATE)
