"""Changes to one cell's grain and cytoplasm, so that neither gives its laboratory away.

Barcelona's analyser sharpens and Munich's scanner smooths. Left alone, a network learns that a
smooth nucleus is a blast's.
"""

import cv2
import numpy as np
from numpy.random import Generator

from smearscan.pipelines.field import Floats
from training.blood.inputs import VIEW_PX

DEPTHS = {"lymphocyte": (0.35, 0.9), "monocyte": (0.55, 1.15), "blast": (0.85, 1.3)}
"""How deeply a repainted cytoplasm stains, against the cell's own."""


def vary_texture(picture: Floats, laboratory: str, random: Generator) -> Floats:
    """Fine texture weakened or strengthened, with the outlines kept."""
    crisp = laboratory == "barcelona"
    if random.random() > (0.7 if crisp else 0.45):
        return picture
    if crisp:
        picture = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.4, 0.8))
    flat = cv2.bilateralFilter(picture, 7, 0.3, 3)
    gain = random.uniform(0, 0.6) if crisp else random.uniform(0.3, 3.5)
    return np.maximum(cv2.addWeighted(picture, gain, flat, 1 - gain, 0), 0)


def repaint(
    cell: Floats, cover: Floats, nucleus: Floats, label: str, smooth: bool, random: Generator
) -> Floats:
    """Paler or deeper cytoplasm, without the streaks that stretching leaves."""
    cytoplasm = (cover > 0.9) & (nucleus < 0.5)
    if label not in DEPTHS or cytoplasm.sum() < 20:
        return cell
    density = -cv2.log(cell + 0.02)
    depth = random.uniform(*DEPTHS[label]) * random.normal(1, 0.08, 3).astype(np.float32)
    grain = sum(
        cv2.resize(random.standard_normal((side, side), np.float32), (VIEW_PX, VIEW_PX))
        for side in (12, 35, 80)
    )
    edge = 1 - cv2.GaussianBlur(cover, (0, 0), random.uniform(0.8, 2.5))
    shade = 1 + grain * random.uniform(0.03, 0.16) + edge * random.uniform(0, 3)
    even = shade[..., None] * np.quantile(density[cytoplasm], 0.4, axis=0).astype(np.float32)
    evenness = random.uniform(0.88, 1) if smooth else random.uniform(0, 0.6)
    painted = cv2.exp(-cv2.addWeighted(even, evenness, density, 1 - evenness, 0) * depth)
    fresh = cv2.GaussianBlur(cover * (1 - nucleus), (0, 0), 0.5)
    return cv2.blendLinear(painted, cell, fresh, 1 - fresh)


def graft(cell: Floats, nucleus: Floats, host: Floats, host_nucleus: Floats) -> Floats:
    """The nucleus of `cell` in the cytoplasm of `host`, and in the stain of the host's nucleus."""
    if min(nucleus.max(), host_nucleus.max()) < 1:
        return cell
    own, theirs = (-cv2.log(each + 0.02) for each in (cell, host))
    gain = theirs[host_nucleus == 1].mean(axis=0) / np.maximum(own[nucleus == 1].mean(axis=0), 0.1)
    nucleus = cv2.GaussianBlur(nucleus, (0, 0), 0.5)
    return cv2.blendLinear(cv2.exp(-own * gain * 1.08), host, nucleus, 1 - nucleus)
