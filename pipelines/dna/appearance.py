"""The sorter network, which scores a close-up of each object. training/nuclei makes it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from smearscan.pipelines.bundle import Bundle, implementation
from smearscan.pipelines.dna.candidate import Candidate
from smearscan.pipelines.dna.light import Box, Plane
from smearscan.pipelines.network import InputSpec

_BATCH = 32
_WHOLE = np.s_[:, :]


def view(
    candidate: Candidate, pixel_um: float, background_od: float, spec: InputSpec, part: Box = _WHOLE
) -> tuple[Plane, Plane]:
    """The box's density above its background, relative to the object's, as (side_px, side_px).

    The box is shrunk to fit, but never enlarged beyond `spec.pixel_um`. The second array holds
    the three quantities that this normalises away: size, density and background.
    """
    small = _shrunk(candidate.light[part], pixel_um, spec)
    background = 10**-background_od
    inside = cv2.mean(candidate.light, candidate.mask.view(np.uint8))[0] / background
    contrast = max(-math.log(max(inside, 0) + 0.02), 0) + 0.08
    density = np.log(np.maximum(small, 0) / background + 0.02) / -contrast
    area_um2 = candidate.area_px * pixel_um**2
    facts = math.log(area_um2 / 50), math.log(contrast / 0.7), 3 * min(background_od, 1.2)
    return _centred(density.clip(-2, 4), spec.side_px), np.array(facts, np.float32)


def outlined_view(
    candidate: Candidate, pixel_um: float, background_od: float, spec: InputSpec
) -> tuple[Plane, Plane]:
    """(2, side_px, side_px): `view` of the object and `spec.margin_um` around it, and its mask.

    The mask is 1 on the object and -1 on its neighbours, which shows how a clump was parted.
    """
    x, y, width, height = candidate.bounds
    margin = round(spec.margin_um / pixel_um)
    near = np.s_[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]
    picture, facts = view(candidate, pixel_um, background_od, spec, near)
    owners = np.subtract(candidate.mask[near], candidate.others[near], dtype=np.float32)
    return np.array([picture, _centred(_shrunk(owners, pixel_um, spec), spec.side_px)]), facts


def _shrunk(plane: Plane, pixel_um: float, spec: InputSpec) -> Plane:
    step_um = max(max(plane.shape) * pixel_um / spec.side_px, spec.pixel_um)
    height, width = (max(1, round(n * pixel_um / step_um)) for n in plane.shape)
    method = cv2.INTER_AREA if step_um > pixel_um else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(plane, (width, height), interpolation=method), np.float32)


def _centred(plane: Plane, side_px: int) -> Plane:
    square, (height, width) = np.zeros((side_px, side_px), np.float32), plane.shape
    top, left = (side_px - height) // 2, (side_px - width) // 2
    square[top : top + height, left : left + width] = plane
    return square


PREPROCESSING = {"relative-density": view, "outlined-density": outlined_view}


def score_names(bundle: Bundle) -> list[str]:
    """The features that hold the network's logits, in the order of its outputs."""
    return [f"{label}_look" for label in bundle.manifest.labels]


def score(
    bundle: Bundle,
    candidates: Sequence[Candidate],
    backgrounds_od: Sequence[float],
    pixel_um: float,
) -> list[dict[str, float]]:
    """The network's logits for each candidate, by feature name."""
    network, names = bundle.network("sorter"), score_names(bundle)
    prepare = implementation(network.input.preprocessing, PREPROCESSING)
    views = [
        prepare(candidate, pixel_um, background_od, network.input)
        for candidate, background_od in zip(candidates, backgrounds_od, strict=True)
    ]
    scores = []
    for start in range(0, len(views), _BATCH):
        pictures, facts = map(np.array, zip(*views[start : start + _BATCH], strict=True))
        pictures = pictures.reshape(len(facts), -1, *pictures.shape[-2:])
        (logits,) = network.run(pictures=pictures, facts=facts)
        scores += [dict(zip(names, row, strict=True)) for row in logits.tolist()]
    return scores
