"""The sorter's examples: what a finder finds in synthetic scenes and on real slides."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from smearscan.configs.dna import DnaImaging
from smearscan.pipelines.dna import appearance, finder_network
from smearscan.pipelines.dna.candidate import Candidate, distance_from, halo_um
from smearscan.pipelines.dna.finder import find
from smearscan.pipelines.dna.light import Light
from smearscan.pipelines.dna.photometry import measure
from smearscan.pipelines.field import Field
from smearscan.pipelines.network import OnnxNetwork
from training.nuclei.canvas import DrawnField, DrawnObject
from training.nuclei.inputs import FINDER, SORTER, UNKNOWN
from training.nuclei.slides import MarkedSlide
from training.nuclei.sprites import PIXEL_UM

Targets = tuple[float, float, float]
"""Leukocyte, doublet and artefact: 1, 0 or `UNKNOWN`."""
Example = tuple[np.ndarray, np.ndarray, Targets]
ARTEFACT, NO_ANSWER = (UNKNOWN, UNKNOWN, 1.0), (UNKNOWN,) * 3
_LEUKOCYTE_UM2 = 30


def found(field: Field, finder: Path) -> tuple[Light, list[Candidate]]:
    light = Light(field, FINDER.pixel_um)
    maps = finder_network.mark(light.reduced, OnnxNetwork(finder, FINDER))
    return light, find(light, maps, DnaImaging().min_area_um2)


def example(candidate: Candidate, light: Light, targets: Targets) -> Example:
    background_od = measure([candidate], light, 0)[0]["background_od"]
    seen = appearance.outlined_view(candidate, light.field.pixel_um, background_od, SORTER)
    return *seen, targets


def of_scene(scene: DrawnField, image: np.ndarray, finder: Path) -> Iterator[Example]:
    field = Field((image * 40_000).clip(0, 65_535).astype(np.uint16), PIXEL_UM, 65_535)
    light, candidates = found(field, finder)
    for candidate in candidates:
        if (targets := _targets(candidate, scene.drawn)) != NO_ANSWER:
            yield example(candidate, light, targets)


def _within(item: DrawnObject, plane: np.ndarray, box: tuple[slice, slice]) -> np.ndarray:
    """One of an object's planes, moved into `box`."""
    moved = np.zeros([span.stop - span.start for span in box], plane.dtype)
    shared = [
        (max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(item.at, box, strict=True)
    ]
    there, here = (
        tuple(
            slice(low - s.start, high - s.start) for (low, high), s in zip(shared, at, strict=True)
        )
        for at in (box, item.at)
    )
    moved[there] = plane[here]
    return moved


def _targets(candidate: Candidate, drawn: list[DrawnObject]) -> Targets:
    box = candidate.box
    near = [
        item
        for item in drawn
        if all(a.start < b.stop and b.start < a.stop for a, b in zip(item.at, box, strict=True))
    ]
    if not near:
        return ARTEFACT
    bodies = np.array([_within(item, item.body, box) for item in near])
    shared = bodies[:, candidate.mask].sum(1)
    fit = shared / (np.array([item.body.sum() for item in near]) + candidate.area_px - shared)
    best = int(fit.argmax())
    nuclear = sum(n for n, item in zip(shared, near, strict=True) if item.kind != "debris")
    if fit[best] < 0.1 or near[best].kind == "debris":
        return ARTEFACT if nuclear < 0.2 * candidate.area_px else (UNKNOWN, 1, UNKNOWN)
    doublet = UNKNOWN if near[best].blur_um > 1.2 else _doublet(candidate, near, bodies, best)
    leukocyte = UNKNOWN if doublet == 1 else near[best].kind != "epithelial"
    return leukocyte, doublet, 0 if fit[best] > 0.3 else UNKNOWN


def _doublet(candidate: Candidate, near: list[DrawnObject], bodies: np.ndarray, best: int) -> float:
    """1 if the measurement is not of one whole nucleus alone, and 0 if it is, touching or not."""
    away_px = distance_from(candidate.mask)
    zone = (away_px * PIXEL_UM <= halo_um(0)) & (away_px <= distance_from(candidate.others))
    sharp = np.array([item.blur_um < 1.5 for item in near])
    inside = np.array([_within(item, item.shadow, candidate.box)[zone].sum() for item in near])
    inside /= near[best].shadow.sum()
    others = np.arange(len(near)) != best
    own, foreign = inside[best], inside[others & sharp].sum()
    overlap = bodies[others & sharp].any(0)[bodies[best]].mean()
    if overlap > 0.1 or foreign > 0.2 or abs(own + foreign - 1) > 0.18:
        return 1
    clean = overlap < 0.03 and abs(own + foreign - 1) < 0.07 and inside[~sharp].sum() < 0.05
    return 0 if clean else UNKNOWN


def of_slide(slide: MarkedSlide, finder: Path, rng: np.random.Generator) -> Iterator[Example]:
    """Where not every nucleus is marked, small dense ones on a clear ground are leukocytes."""
    light, candidates = found(slide.varied(rng), finder)
    pixel_um = slide.marked.field.pixel_um
    for candidate in candidates:
        away_um = np.hypot(*(slide.marked.points_px - candidate.centre_px).T).min() * pixel_um
        x, y = (int(at * slide.scale - 0.5) for at in candidate.centre_px)
        if away_um < 3:
            yield example(candidate, light, (0, UNKNOWN, 0))
        elif away_um > 6 and not slide.doubtful[y, x] and (slide.complete or rng.random() < 0.3):
            yield example(candidate, light, ARTEFACT)
        elif away_um > 6 and candidate.area_px * pixel_um**2 < _LEUKOCYTE_UM2:
            dense = np.median(candidate.light[candidate.mask]) < 0.4
            if dense and np.median(candidate.light) > 0.7 and rng.random() < 0.3:
                yield example(candidate, light, (1, UNKNOWN, UNKNOWN))


def stacked(examples: list[Example]) -> dict[str, np.ndarray]:
    pictures, facts, answers = zip(*examples, strict=True)
    return {
        "pictures": np.array(pictures, np.float16),
        "facts": np.array(facts, np.float32),
        "answers": np.array(answers, np.float32),
    }
