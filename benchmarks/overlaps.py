"""How often a cell that several image files show is still counted twice, or another is lost.

Tiles are upright. The other views are squares at random places and angles, each with its own light,
noise and JPEG. A simulated one is a photograph of its own. Those of a real field share its focus.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from benchmarks.tables import print_table
from benchmarks.wrong_inputs.file_scenes import OPTICS, Image, jpeg, save
from smearscan.app import api
from smearscan.app.case.reader import Case
from smearscan.simulators.imaging import photograph
from smearscan.simulators.slides import make_slide

SAME_UM, APART_UM = 3.0, 5000
View = tuple[Image, np.ndarray]
"""A picture, and the (2, 3) map from its pixels to µm on the slide."""


def view(
    source: Image, pixel_um: float, corner_um: complex, side_px: int, rng: np.random.Generator
) -> View:
    """A square that lies within `source`, whose corner is at `corner_um`."""
    reach_px = side_px / 2**0.5
    centre = rng.uniform(reach_px, np.subtract(source.shape[1::-1], reach_px))
    warp = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)
    warp[:, 2] = centre - warp[:, :2].sum(axis=1) * side_px / 2
    pixels = cv2.warpAffine(source, warp, (side_px,) * 2, None, cv2.WARP_INVERSE_MAP | 1)
    pixels = pixels * rng.uniform(0.85, 1) + rng.normal(0, 1.5, pixels.shape)
    to_um = warp * pixel_um + [[0, 0, corner_um.real], [0, 0, corner_um.imag]]
    return jpeg(pixels.clip(0, 255).astype(np.uint8), 85), to_um


def simulated(kind: str, density: float, count: int, span_um: float, seed: int) -> Iterator[View]:
    """Views of 0.25 µm a pixel, strewn over a square of `span_um`."""
    rng, slide = np.random.default_rng(seed), make_slide(kind, seed, density=density)
    optics = OPTICS[kind].model_copy(update={"width": 852, "height": 852, "pixel_um": 0.25})
    for number in range(count):
        x_um, y_um = np.add(rng.uniform(0, span_um, 2), (20_000, 10_000))
        taken = photograph(slide, x_um, y_um, optics, rng.uniform(-0.4, 0.4), number)
        yield view(taken.pixels, 0.25, complex(x_um, y_um), 600, rng)


def tiled(kind: str, density: float, seed: int) -> Iterator[View]:
    """A grid of 5 × 5 upright fields that overlap by a tenth."""
    slide = make_slide(kind, seed, density=density)
    optics = OPTICS[kind].model_copy(update={"width": 1200, "height": 900, "pixel_um": 0.25})
    for number, (row, column) in enumerate(np.ndindex(5, 5)):
        x_um, y_um = 20_000 + 270 * column, 10_000 + 202.5 * row
        pixels = photograph(slide, x_um, y_um, optics, 0, number).pixels
        yield pixels, np.array([[0.25, 0, x_um], [0, 0.25, y_um]])


def real(paths: list[Path], pixel_um: float, seed: int) -> Iterator[View]:
    rng = np.random.default_rng(seed)
    for number, path in enumerate(paths):
        source = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        for _ in range(3):
            yield view(source, pixel_um, number * APART_UM, round(0.6 * min(source.shape[:2])), rng)


def scored(views: list[View], protocol: str, folder: Path) -> tuple[int, int, int, int]:
    """The cells, their surplus observations, those still counted, and the cells that were lost."""
    save(folder, [pixels for pixels, _ in views])
    pixel_um = float(np.hypot(*views[0][1][0, :2]))
    case = Case.open(api.analyze(folder, protocol, folder / "case", pixel_um=pixel_um))
    seen = case.observations().query("accepted")
    maps = np.array([views[int(Path(name).stem)][1] for name in seen["image"]])
    places_um = np.einsum("nij,nj->ni", maps, seen[["x_px", "y_px"]].assign(one=1))
    tree = KDTree(places_um)
    count, cells = connected_components(tree.sparse_distance_matrix(tree, SAME_UM))
    kept = cells[seen.index.isin(case.objects().index)]
    return count, len(seen) - count, len(kept) - len(set(kept)), count - len(set(kept))


def inputs(data: Path | None, seed: int) -> Iterator[tuple[str, str, Iterator[View]]]:
    yield "nuclei in tiles, simulated", "dna", tiled("diploid", 2, seed + 3)
    yield "a leukaemic film in tiles, simulated", "blood", tiled("leukaemic", 1, seed + 4)
    yield "crowded nuclei, simulated", "dna", simulated("diploid", 8, 40, 700, seed)
    yield "sparse nuclei, simulated", "dna", simulated("diploid", 1, 60, 700, seed + 1)
    yield "a leukaemic film, simulated", "blood", simulated("leukaemic", 1, 30, 500, seed + 2)
    for name, protocol, pixel_um in (
        ("fields-bcisc", "blood", 0.068),
        ("nuclei-cric", "dna", 0.25),
    ):
        if data:
            paths = np.random.default_rng(seed).permutation(sorted(data.glob(f"{name}/images/*")))
            yield f"{name}, real", protocol, real(list(paths[:20]), pixel_um, seed)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--seed", type=int, default=900)
    given, rows = parser.parse_args(argv), []
    for name, protocol, views in inputs(given.data, given.seed):
        with tempfile.TemporaryDirectory() as folder:
            rows.append((name, *scored(list(views), protocol, Path(folder))))
    print_table(("views of", "cells", "seen again", "still counted again", "lost"), rows)


if __name__ == "__main__":
    main()
