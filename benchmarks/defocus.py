"""The defocus classifiers on simulated nuclei: `python -m benchmarks.defocus`.

The default classifier was trained on nothing from the simulator. Masks are the finder's, or the
true ones where it finds nothing.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
import pandas as pd

from benchmarks.tables import share
from smearscan.app.io.markdown import markdown
from smearscan.configs.dna import DnaImaging
from smearscan.configs.geometry import Region
from smearscan.pipelines.dna.analysis import DnaAnalyser
from smearscan.pipelines.dna.defocus import DefocusClassifier
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.dna.published.gold_standard import IN_FOCUS_UM
from smearscan.pipelines.field import Field
from smearscan.simulators.imaging import portrait
from smearscan.simulators.settings import Optics
from smearscan.simulators.slides import make_slide

_PLACE = Region(x0_um=19_750, y0_um=9_750, x1_um=20_250, y1_um=10_250)


@dataclass(frozen=True)
class Bench:
    optics: dict[str, Any] = field(default_factory=dict)
    stain: float = 0
    colour: tuple[float, float, float] | None = None
    """Another stain's density in red, green and blue, against Feulgen's in green."""
    cytoplasm: float = 0
    jpeg: int = 0


BENCHES = {
    "reference": Bench(),
    "disc blur": Bench({"blur": "disc"}),
    "0.11 µm pixels, NA 0.75": Bench({"pixel_um": 0.11, "aperture": 0.75}),
    "0.33 µm pixels, NA 0.5": Bench({"pixel_um": 0.33, "aperture": 0.5}),
    "0.5 µm pixels, disc blur": Bench({"pixel_um": 0.5, "blur": "disc"}),
    "five times the noise": Bench({"noise": 5}),
    "grey, 12 bits": Bench({"colour": False, "bit_depth": 12}),
    "JPEG 60, gamma 2.2": Bench({"gamma": 2.2}, jpeg=60),
    "a third of the stain": Bench(stain=0.33),
    "Pap colours, stained cytoplasm": Bench(colour=(1.1, 1, 0.5), cytoplasm=0.2),
    "silver colours, dense": Bench(stain=2, colour=(0.7, 1, 1.4)),
    "pale, noisy, disc blur, JPEG 75": Bench({"noise": 3, "blur": "disc"}, stain=0.5, jpeg=75),
}


@dataclass(frozen=True)
class Sample:
    field: Field
    patch: Patch
    defocus_um: float
    dna_c: float


def _processed(pixels: np.ndarray, bench: Bench, rng: np.random.Generator) -> np.ndarray:
    if bench.colour:
        light = pixels[..., 1].astype(np.float32) / 215
        folds = cv2.GaussianBlur(rng.standard_normal(light.shape, np.float32), (0, 0), 9)
        light *= 10 ** (-bench.cytoplasm * (1 + 0.2 * folds / folds.std()))
        pixels = np.clip(225 * light[..., None] ** np.array(bench.colour), 0, 255).astype(np.uint8)
    if bench.jpeg:
        _, encoded = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, bench.jpeg])
        pixels = cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)
    return pixels


def samples(bench: Bench, distances_um: Sequence[float], seed: int = 100) -> Iterator[Sample]:
    """One for each distance, each another nucleus of 2c to 12c, on either side of focus."""
    rng, optics, analyser = (
        np.random.default_rng(seed),
        Optics(**bench.optics),
        DnaAnalyser(DnaImaging()),
    )
    slides = (
        make_slide("ladder", each, stain=bench.stain)
        for each in range(seed, seed + len(distances_um))
    )
    nuclei = ((slide, item) for slide in slides for item in slide.objects(_PLACE))
    singles = (pair for pair in nuclei if pair[1].label in ("epithelial", "leukocyte"))
    for distance_um, (slide, item) in zip(distances_um, singles, strict=False):
        size_um = 1.7 * item.diameter_um + 16 + distance_um
        shot = portrait(slide, item, optics, distance_um * rng.choice((-1, 1)), size_um, item.id)
        image = Field(_processed(shot.pixels, bench, rng), optics.pixel_um, optics.white_level)
        seen = shot.find(item)
        patch = Patch(seen.x0, seen.y0, seen.mask)
        for found in analyser.analyse(image).findings:
            if np.hypot(found.x_px - seen.x_px, found.y_px - seen.y_px) * image.pixel_um < 4:
                patch = Patch.from_outline(found.outline_px)
        yield Sample(image, patch, distance_um, item.dna_c)


def distances(nuclei: int) -> np.ndarray:
    """Half within the depth of field, and half 3 to 10 µm away, most of them near 3."""
    half = nuclei // 2
    pairs = np.linspace(0, IN_FOCUS_UM, half), 3 + 7 * np.linspace(0, 1, half) ** 3
    return np.random.default_rng(0).permutation(np.concatenate(pairs))


def judged(drawn: Sequence[Sample]) -> pd.DataFrame:
    table = pd.DataFrame({"um": [s.defocus_um for s in drawn], "dna_c": [s.dna_c for s in drawn]})
    for kind in ("published", "default"):
        focus_classifier = DefocusClassifier(kind)
        focuses = [focus_classifier.classify(sample.field, [sample.patch])[0] for sample in drawn]
        table[kind] = [focus.blurred for focus in focuses]
    return table.assign(estimate=[focus.defocus_um for focus in focuses], blurred=table.um >= 3)


def _by_distance(nuclei: int) -> str:
    steps_um = [0, IN_FOCUS_UM, 1, 1.5, *range(2, 11)]
    rows = [
        (f"{um:g}", len(t), f"{100 * t.published.mean():.0f} %", f"{100 * t.default.mean():.0f} %",
         "{:.1f} ({:.1f} to {:.1f})".format(*t.estimate.quantile([0.5, 0.05, 0.95])))
        for um, t in judged(list(samples(Bench(), steps_um * nuclei))).groupby("um")
    ]  # fmt: skip
    header = "µm", "nuclei", "published rejects", "default rejects", "estimate, µm (5 to 95 %)"
    return markdown(header, rows)


def _by_bench(tables: dict[str, pd.DataFrame]) -> str:
    rows = [
        (name, f"{100 * (t.published == t.blurred).mean():.1f} %",
         share(t.default == t.blurred))
        for name, t in {**tables, "all": pd.concat(tables.values())}.items()
    ]  # fmt: skip
    return markdown(("optics and stain", "published right", "default right"), rows)


def _by_content(table: pd.DataFrame) -> str:
    bands = pd.cut(table.dna_c, [0, 2.5, 5, 9, 20], labels=["2c", "3c, 4c", "6c, 8c", "10c, 12c"])
    rows = [
        (band, *(f"{t.default[side].sum()} of {side.sum()}" for side in (~t.blurred, t.blurred)))
        for band, t in table.groupby(bands)
    ]
    return markdown(("DNA content", "sharp, rejected", "blurred, rejected"), rows)


def _cost() -> str:
    drawn, focus_classifier = list(samples(Bench(), [0] * 20)), DefocusClassifier("default")
    start = time.process_time()
    for sample in drawn:
        focus_classifier.classify(sample.field, [sample.patch] * 15)
    return f"{(time.process_time() - start) / 0.3:.2f} ms of CPU a nucleus, with the four features"


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nuclei", type=int, default=300, help="for each bench")
    nuclei = parser.parse_args(argv).nuclei
    cv2.setNumThreads(1)
    tables = {
        name: judged(list(samples(bench, distances(nuclei), 1000 + 50 * index)))
        for index, (name, bench) in enumerate(BENCHES.items())
    }
    every = pd.concat(tables.values(), ignore_index=True)
    print(_by_distance(nuclei // 4), _by_bench(tables), _by_content(every), _cost(), sep="\n\n")


if __name__ == "__main__":
    main()
