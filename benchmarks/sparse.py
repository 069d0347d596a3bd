"""How many fields a `dna` scan leaves out on sparse slides, and how many nuclei lie in those.

Only the route runs, over the demo's usual region. A field is told the nuclei that lie in it, four
fields late, as in a scan. No picture is drawn, so no nucleus is overlooked and no dirt is counted.
"""

import argparse
from collections.abc import Callable, Iterable

import numpy as np
from scipy.spatial import KDTree

from benchmarks.tables import print_table
from smearscan.app.acquire.frame_queue import DEPTH
from smearscan.app.acquire.route import Plan
from smearscan.configs.geometry import Region
from smearscan.pipelines.dna.survey import NUCLEI, route_deposit
from smearscan.pipelines.survey import ScanArea, Stop, lattice

USUAL, TRAVEL = Region.between(14_000, 4000, 26_000, 16_000), Region.between(0, 0, 40_000, 20_000)
AREA = ScanArea(region=USUAL, along="y", reach=TRAVEL)
PLAN = Plan(area=AREA, field_um=(245, 184), overlap_um=(24, 18))
GRID = PLAN.grid()
DENSE = 200
"""Nuclei a mm², as on the simulator's usual slide."""
Discs = list[tuple[float, float]]
SLIDES: dict[str, tuple[Discs, float]] = {
    "a deposit of 6 mm": ([(6, DENSE)], 0),
    "two deposits of 3 mm": ([(3, DENSE)] * 2, 0),
    "a thin deposit of 6 mm": ([(6, 10)], 0),
    "a deposit, and ten islands of 0.3 mm": ([(6, DENSE), *[(0.3, DENSE)] * 10], 0),
    "a deposit, and one island of 0.3 mm": ([(6, DENSE), (0.3, DENSE)], 0),
    "a deposit, and 0.5 strays a mm²": ([(6, DENSE)], 0.5),
    "a deposit, and 0.05 strays a mm²": ([(6, DENSE)], 0.05),
    "2 nuclei a mm² all over": ([], 2),
}
"""The diameter in mm and the nuclei a mm² of each disc, and the strays a mm² over the region."""


def visited(nuclei_at: Callable[[Stop], int]) -> dict[str, Stop]:
    """As a scan goes: the features come late, and a route that ends is asked again."""
    stored: dict[str, dict[str, float]] = {}
    order: dict[str, Stop] = {}
    for _ in range(len(GRID)):
        queued = []
        for stop in route_deposit(AREA, GRID, stored):
            if stop.key not in order:
                queued.append(order.setdefault(stop.key, stop))
                stored |= {at.key: {NUCLEI: nuclei_at(at)} for at in queued[-DEPTH - 1 : -DEPTH]}
        stored |= {at.key: {NUCLEI: nuclei_at(at)} for at in queued}
        if not queued:
            return order
    raise RuntimeError("The route does not end.")


def _nuclei_um(discs: Discs, strays: float, rng: np.random.Generator) -> np.ndarray:
    low, high = np.array([(USUAL.x0_um, USUAL.y0_um), (USUAL.x1_um, USUAL.y1_um)])
    parts = [rng.uniform(low, high, (rng.poisson(strays * np.prod(high - low) / 1e6), 2))]
    for diameter_mm, density in discs:
        radius_um, count = 500 * diameter_mm, rng.poisson(density * np.pi * diameter_mm**2 / 4)
        places = radius_um * np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
        centre_um = rng.uniform(low + radius_um, high - radius_um)
        parts.append(centre_um + np.column_stack([places.real, places.imag]))
    return np.concatenate(parts)


def _scan(nuclei_um: np.ndarray, stops: list[Stop]) -> tuple[int, int, int]:
    """The fields taken, the nuclei, and those that no field showed."""
    half_um = np.divide(PLAN.field_um, 2)
    places = [stop.place_um for stop in stops] / half_um
    inside = KDTree(nuclei_um / half_um).query_ball_point(places, 1, p=np.inf)
    held = {stop.key: rows for stop, rows in zip(stops, inside, strict=True)}
    order = visited(lambda stop: len(held[stop.key]))
    seen = {row for key in order for row in held[key]}
    return len(order), len(nuclei_um), len(nuclei_um) - len(seen)


def _rows(seeds: int) -> Iterable[list[object]]:
    stops = list(lattice(AREA, GRID))
    for name, (discs, strays) in SLIDES.items():
        slides = (_nuclei_um(discs, strays, np.random.default_rng(n)) for n in range(seeds))
        fields, nuclei, unseen = np.array([_scan(slide, stops) for slide in slides]).T
        yield [
            name,
            f"{100 * fields.mean() / len(GRID):.0f} %",
            f"{unseen.sum()} of {nuclei.sum():,}",
            f"{np.count_nonzero(unseen)} of {seeds}",
            unseen.max(),
        ]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    header = "slide", "fields, of the region's", "nuclei unseen", "slides with any", "most on one"
    print_table(header, _rows(parser.parse_args(argv).seeds))


if __name__ == "__main__":
    main()
