"""The sorter's examples: what the finder finds in synthetic scenes and on the oral slides."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from smearscan.configs.dna import DnaImaging
from smearscan.pipelines.dna import appearance, finder_network
from smearscan.pipelines.dna.candidate import Candidate, distance_from
from smearscan.pipelines.dna.finder import find
from smearscan.pipelines.dna.light import Light
from smearscan.pipelines.dna.photometry import measure
from smearscan.pipelines.field import Field
from training.datasets.marked import MarkedField
from training.nuclei.inputs import FINDER, SORTER
from training.nuclei.scenes import DrawnField, DrawnObject
from training.nuclei.sprites import PIXEL_UM

UNKNOWN = -1.0
Targets = tuple[float, float, float]
"""Leukocyte, doublet and artefact: 1, 0 or `UNKNOWN`."""
Example = tuple[np.ndarray, np.ndarray, Targets]


def _found(field: Field, finder: Path) -> Iterator[tuple[Candidate, np.ndarray, np.ndarray]]:
    light = Light(field, FINDER.input.pixel_um)
    for candidate in find(
        light,
        finder_network.mark(light.reduced, replace(FINDER, path=finder)),
        DnaImaging().min_area_um2,
    ):
        background_od = measure(candidate, light, 0)["background_od"]
        yield candidate, *appearance.view(candidate, field.pixel_um, background_od, SORTER.input)


def of_scene(scene: DrawnField, light: np.ndarray, finder: Path) -> Iterator[Example]:
    field = Field((light * 40_000).clip(0, 65_535).astype(np.uint16), PIXEL_UM, 65_535)
    bodies = np.zeros((len(scene.drawn) + 1, *light.shape), bool)
    shadows = np.zeros_like(light)
    for body, item in zip(bodies, scene.drawn, strict=False):
        body[item.at] = item.radius < 1
        shadows[item.at] += item.shadow
    areas = np.array([np.count_nonzero(body) for body in bodies])
    for candidate, picture, facts in _found(field, finder):
        here = bodies[:, *candidate.box]
        yield picture, facts, _targets(candidate, scene.drawn, here, areas, shadows)


def _targets(
    candidate: Candidate,
    drawn: list[DrawnObject],
    bodies: np.ndarray,
    areas: np.ndarray,
    shadows: np.ndarray,
) -> Targets:
    shared = bodies[:, candidate.mask].sum(1)
    fit = shared / (areas + candidate.area_px - shared)
    best = int(fit.argmax())
    if fit[best] < 0.1:
        return UNKNOWN, UNKNOWN, 1
    item = drawn[best]
    nuclei = np.array([each.kind != "debris" for each in drawn] + [False])
    if item.kind == "debris":
        return UNKNOWN, UNKNOWN, 1 if shared[nuclei].sum() < 0.2 * candidate.area_px else UNKNOWN
    rivals = np.array([each is not item and each.blur_um < 1.5 for each in drawn] + [False])
    beside = bodies[rivals].any(0)
    gap_um = distance_from(bodies[best])[beside].min(initial=99) * PIXEL_UM
    if item.blur_um > 1.2:
        doublet = UNKNOWN
    elif gap_um < 0.8:
        doublet = 1.0
    else:
        inside = item.radius < 1
        clear = shadows[item.at][inside].sum() <= 1.015 * item.shadow[inside].sum()
        doublet = 0 if gap_um > 1.4 and clear and fit[best] > 0.6 else UNKNOWN
    return item.kind == "leukocyte", doublet, 0 if fit[best] > 0.3 else UNKNOWN


def of_slide(marked: MarkedField, finder: Path, rng: np.random.Generator) -> Iterator[Example]:
    """The slide at another size, in another mix of its colours. Only nuclei are marked on it."""
    grey = cv2.transform(marked.field.pixels, rng.dirichlet((1, 4, 0.5))[None])
    pixel_um = marked.field.pixel_um * rng.uniform(0.75, 1.15)
    for candidate, picture, facts in _found(Field(grey, pixel_um), finder):
        away_um = np.hypot(*(marked.points_px - candidate.centre_px).T).min() * pixel_um
        if not 3 < away_um < 6:
            yield picture, facts, (UNKNOWN, UNKNOWN, 1) if away_um > 3 else (0, UNKNOWN, 0)


def stacked(examples: list[Example]) -> dict[str, np.ndarray]:
    pictures, facts, answers = zip(*examples, strict=True)
    return {
        "pictures": np.array(pictures, np.float16),
        "facts": np.array(facts, np.float32),
        "answers": np.array(answers, np.float32),
    }
