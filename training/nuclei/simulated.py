"""The sorter's examples from the simulator, whose debris and optics the drawn scenes lack."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from smearscan.pipelines.dna.candidate import Candidate
from smearscan.pipelines.dna.light import Light
from smearscan.pipelines.dna.photometry import measure
from smearscan.pipelines.field import Field
from smearscan.simulators.feulgen import Feulgen
from smearscan.simulators.imaging import VisibleObject, photograph
from smearscan.simulators.settings import START_UM, Optics, SlideSettings
from training.nuclei.inputs import UNKNOWN
from training.nuclei.objects import ARTEFACT, NO_ANSWER, Example, Targets, example, found


def of_simulator(seed: int, finder: Path) -> Iterator[Example]:
    rng = np.random.default_rng(seed)
    name, pixel_um = rng.choice(["diploid", "ladder"]), rng.choice([0.18, 0.18, 0.25, 0.4])
    side = 2 * round(100 / pixel_um)
    optics = Optics(width=side, height=side, pixel_um=pixel_um, noise=rng.uniform(0.5, 2.5))
    mixture = {"density": 9, "doublets": 0.3, "debris": 0.3, "off_surface": 0.05}
    slide = Feulgen(SlideSettings(slide=str(name), seed=seed, nuclei="lifelike", **mixture))
    shot = photograph(slide, *START_UM, optics, rng.normal(0, 0.6), seed)
    light, candidates = found(Field(shot.pixels, optics.pixel_um), finder)
    owners = np.full(light.shape, -1)
    for number, seen in enumerate(shot.seen):
        owners[seen.y0 :, seen.x0 :][: len(seen.mask), : seen.mask.shape[1]][seen.mask] = number
    for candidate in candidates:
        under = owners[candidate.box][candidate.mask]
        if len(numbers := np.unique(under[under >= 0])) == 1 and np.mean(under >= 0) > 0.3:
            targets = _targets(candidate, light, shot.seen[numbers[0]], optics.glare)
            if targets != NO_ANSWER:
                yield example(candidate, light, targets)


def _targets(candidate: Candidate, light: Light, seen: VisibleObject, glare: float) -> Targets:
    item, sharp = seen.item, abs(seen.defocus_um) < 2.5
    if item.label == "debris":
        return ARTEFACT if sharp else NO_ANSWER
    if not (sharp and seen.whole):
        return UNKNOWN, UNKNOWN, 0
    iod = measure([candidate], light, glare + 0.016)[0]["iod"]
    error = min(abs(iod / part.iod - 1) for part in item.parts or (item,))
    if item.parts:
        both = candidate.area_px > 0.9 * seen.mask.sum()
        return UNKNOWN, 1 if both or error > 0.12 else UNKNOWN, 0
    return item.label == "leukocyte", 0 if error < 0.1 else UNKNOWN, 0
