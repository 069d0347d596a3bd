"""A second look at each object, close up, by a small network. training/nuclei makes it."""

from pathlib import Path

import cv2
import numpy as np

from smearscan.pipelines.dna.candidate import Candidate
from smearscan.pipelines.dna.finder_network import session
from smearscan.pipelines.dna.light import Plane

WEIGHTS = Path(__file__).parent / "weights" / "sorter.onnx"
SCORES = ("leukocyte_look", "doublet_look", "artefact_look")
"""Logits, in the order of the network's outputs."""
SIDE_PX = 40
_FINEST_UM = 0.35
_BATCH = 32


def view(candidate: Candidate, pixel_um: float, background_od: float) -> tuple[Plane, Plane]:
    """The box's density above its background, fitted into a square and scaled to the object's.

    With it go the three things that this hides: size, density and background.
    """
    step_um = max(max(candidate.light.shape) * pixel_um / SIDE_PX, _FINEST_UM)
    height, width = (max(1, round(n * pixel_um / step_um)) for n in candidate.light.shape)
    method = cv2.INTER_AREA if step_um > pixel_um else cv2.INTER_LINEAR
    small = cv2.resize(candidate.light, (width, height), interpolation=method)
    background = 10**-background_od
    inside = cv2.mean(candidate.light, candidate.mask.view(np.uint8))[0] / background
    contrast = max(-float(np.log(max(inside, 0) + 0.02)), 0) + 0.08
    picture = np.zeros((SIDE_PX, SIDE_PX), np.float32)
    top, left = (SIDE_PX - height) // 2, (SIDE_PX - width) // 2
    density = np.log(np.maximum(small, 0) / background + 0.02) / -contrast
    picture[top : top + height, left : left + width] = density.clip(-2, 4)
    area_um2 = candidate.area_px * pixel_um**2
    facts = np.log(area_um2 / 50), np.log(contrast / 0.7), 3 * min(background_od, 1.2)
    return picture, np.array(facts, np.float32)


def look(views: list[tuple[Plane, Plane]], weights: Path = WEIGHTS) -> list[dict[str, float]]:
    scores = []
    for start in range(0, len(views), _BATCH):
        pictures, facts = map(np.stack, zip(*views[start : start + _BATCH], strict=True))
        (logits,) = session(weights).run(None, {"pictures": pictures[:, None], "facts": facts})
        scores += [dict(zip(SCORES, row, strict=True)) for row in logits.tolist()]
    return scores
