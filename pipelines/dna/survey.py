"""The order in which a Feulgen slide's fields are visited, so that a deposit is scanned whole.

A specimen that fills the region is scanned in a plain meander. After a long stretch of bare glass,
the slide is taken in blocks instead: each block that holds a nucleus brings in all around it, also
beyond the region. So no edge is guessed from probes, and a scanned, bare margin surrounds it.
The other blocks are probed. They are left out only if all that was found lies in deposits.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from smearscan.pipelines.survey import FOUND_AT, FieldFeatures, ScanArea, Stop, lattice

NUCLEI = "nuclei"
"""The field feature that counts what was not taken for an artefact."""
BARE_UM = 3000.0
BLOCK_UM = 600.0
DEPOSIT_NUCLEI = 10
"""A block. With fewer, a bare block is no edge, and the whole region is scanned."""
DEPOSIT_BLOCKS = 5
"""Nuclei in fewer adjoining blocks were met by luck, and others like them may lie anywhere."""
FILLED = 0.9
"""A specimen in this share of the region's blocks is not followed beyond them."""
MOST_REGIONS = 2
"""Dirt could lead over the whole slide, so at most this many regions' worth is scanned."""

Block = tuple[int, int]


def route_deposit(area: ScanArea, grid: Sequence[Stop], stored: FieldFeatures) -> Iterator[Stop]:
    if area.reach is None:
        yield from grid
        return
    found_um = [area.hints[key] for key in FOUND_AT if key in area.hints]
    known, bare_um = 0, 0.0
    for number, stop in enumerate(() if found_um else grid):
        while known < number and (features := stored.get(grid[known].key)) is not None:
            step_um = math.dist(grid[known].place_um, grid[known + 1].place_um)
            known, bare_um = known + 1, 0.0 if features.get(NUCLEI, 1) else bare_um + step_um
        if bare_um > BARE_UM:
            break
        yield stop
    if found_um or bare_um > BARE_UM:
        yield from _Blocks(area, grid, stored).route(found_um)


class _Blocks:
    def __init__(self, area: ScanArea, grid: Sequence[Stop], stored: FieldFeatures) -> None:
        self._stored, self._read = stored, 0
        self._stops: dict[Block, list[Stop]] = defaultdict(list)
        self._block_of: dict[str, Block] = {}
        self._corner_um = area.region.x0_um, area.region.y0_um
        for stop in lattice(area, grid):
            self._block_of[stop.key] = self._at(stop.place_um)
            self._stops[self._block_of[stop.key]].append(stop)
        self._inside = {self._block_of[stop.key] for stop in grid}
        self._middle = self._at(area.region.centre_um)
        self._nuclei: Counter[Block] = Counter()
        self._due: set[Block] = set()
        self._done: set[Block] = set()

    def route(self, found_um: Sequence[float]) -> Iterator[Stop]:
        here = self._at(found_um) if found_um else self._middle
        if found_um:
            self._surround(here)
        probes = iter(sorted(self._inside, key=self._coarse_first))
        while True:
            self._catch_up()
            due = self._due & self._inside
            if not due and (probed := next((b for b in probes if b not in self._done), None)):
                here = probed
                yield self._stops[here][len(self._stops[here]) // 2]
                continue
            if not (due := due or self._further()):
                return
            here = min(due, key=lambda block: (math.dist(block, here), block))
            self._done.add(here)
            self._due.discard(here)
            yield from self._stops[here]

    def _further(self) -> set[Block]:
        """Once all that was found in the region is scanned."""
        held, rest = self._inside & self._nuclei.keys(), self._inside - self._done
        if rest and not self._only_deposits():
            return rest
        fills = len(held) >= FILLED * len(self._inside)
        return set() if fills or len(self._done) >= MOST_REGIONS * len(self._inside) else self._due

    def _only_deposits(self) -> bool:
        """Whether nuclei were found, and each group of blocks with some is wide and dense."""
        left = set(self._nuclei)
        while left:
            group = [left.pop()]
            for block in group:
                adjoining = _around(block) & left
                left -= adjoining
                group.extend(adjoining)
            nuclei = sum(self._nuclei[block] for block in group)
            if len(group) < DEPOSIT_BLOCKS or nuclei < DEPOSIT_NUCLEI * len(group):
                return False
        return bool(self._nuclei)

    def _catch_up(self) -> None:
        keys = list(self._stored)[self._read :]
        self._read += len(keys)
        for key in keys:
            if key in self._block_of and (nuclei := int(self._stored[key].get(NUCLEI, 0))):
                self._nuclei[self._block_of[key]] += nuclei
                self._surround(self._block_of[key])

    def _surround(self, block: Block) -> None:
        self._due |= {each for each in _around(block) if each in self._stops} - self._done

    def _coarse_first(self, block: Block) -> tuple[int, int, int]:
        """The middle, then every fourth block, then the rest, each pass to and fro."""
        column, row = block[0] - self._middle[0], block[1] - self._middle[1]
        step = 1 if column % 4 or row % 4 else 4
        return -step - (block == self._middle), row, -column if row // step % 2 else column

    def _at(self, place_um: Sequence[float]) -> Block:
        x_um, y_um = place_um[0] - self._corner_um[0], place_um[1] - self._corner_um[1]
        return int(x_um // BLOCK_UM), int(y_um // BLOCK_UM)


def _around(block: Block) -> set[Block]:
    return {(block[0] + i, block[1] + j) for i, j in product((-1, 0, 1), repeat=2)}
