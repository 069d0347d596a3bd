"""Real nuclei and real cytoplasm to blur for training, from the sets that may be trained on."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.spatial.distance import cdist

from smearscan.pipelines.dna.faint import outline_at
from smearscan.pipelines.field import Field
from training.datasets import images
from training.datasets.marked import marked_nuclei
from training.datasets.splits import DEFOCUS_TRAINING_IMAGE
from training.defocus.optics import PIXEL_UM, SIDE_PX, Floats
from training.defocus.scenes import SharpNucleus

_ORAL_PIXEL_UM = images.PIXEL_UM["nuclei-oral"]


def turned(rng: Generator, scene: SharpNucleus, scale: float) -> SharpNucleus:
    """A real nucleus at a new angle and size, in the middle of a training frame."""
    middle = np.array(scene.light.shape[::-1]) / 2
    matrix = cv2.getRotationMatrix2D(tuple(middle), rng.uniform(0, 360), scale)
    matrix[:, 2] += SIDE_PX / 2 - middle
    light, mask = (
        cv2.warpAffine(image, matrix, (SIDE_PX, SIDE_PX), flags=cv2.INTER_CUBIC, borderMode=border)
        for image, border in ((scene.light, cv2.BORDER_REFLECT), (scene.mask, cv2.BORDER_CONSTANT))
    )
    return SharpNucleus(light, mask, scene.own_blur_um * scale)


def _frame(green: Floats, x: float, y: float, pixel_um: float) -> Floats:
    side = round(SIDE_PX * PIXEL_UM / pixel_um)
    method = cv2.INTER_AREA if pixel_um < PIXEL_UM else cv2.INTER_CUBIC
    cut = cv2.getRectSubPix(green, (side, side), (round(x) + 0.5, round(y) + 0.5))
    light = cv2.resize(cut.astype(np.float32), (SIDE_PX, SIDE_PX), interpolation=method)
    return light / float(np.percentile(light, 98))


def _real(
    green: Floats, x: float, y: float, pixel_um: float, own_blur_um: float
) -> SharpNucleus | None:
    light = _frame(green, x, y, pixel_um)
    patch = outline_at(Field(light, PIXEL_UM), SIDE_PX / 2, SIDE_PX / 2, reach_um=9)
    if patch is None or patch.mask.sum() * PIXEL_UM**2 < 10:
        return None
    mask = np.zeros_like(light)
    height, width = patch.mask.shape
    mask[patch.y0 : patch.y0 + height, patch.x0 : patch.x0 + width] = patch.mask
    return SharpNucleus(light, mask, own_blur_um)


def blood_nuclei(data: Path) -> list[SharpNucleus]:
    """Taken under oil, so sharper than any dry objective shows them."""
    scenes = []
    for folder in ("cells-barcelona", "cells-munich"):
        labels = pd.read_csv(data / folder / "labels.csv")
        for name in labels.image[~labels.label.isin(["platelet", "smudge"])][::2]:
            field = images.read_field(data, folder, name)
            green = field.pixels[..., 1].copy()
            top, left = (np.array(green.shape) // 2 - 30).tolist()
            _, _, (x, y), _ = cv2.minMaxLoc(cv2.blur(green, (31, 31))[top:, left:][:60, :60])
            scenes.append(_real(green, left + x, top + y, field.pixel_um, own_blur_um=0.2))
    return [scene for scene in scenes if scene]


def oral_slide(data: Path, rng: Generator) -> tuple[list[SharpNucleus], list[Floats]]:
    """The sharper half of a Pap slide's nuclei, as the rest may be out of focus, and cytoplasm."""
    (slide,) = (m for m in marked_nuclei(data, "nuclei-oral") if m.name == DEFOCUS_TRAINING_IMAGE)
    green, marks = slide.field.pixels[..., 1].copy(), slide.points_px
    found = [_real(green, x, y, _ORAL_PIXEL_UM, 0.36) for x, y in marks]
    ranked = sorted((scene for scene in found if scene), key=_steepness, reverse=True)
    places = np.repeat(marks, 20, axis=0) + rng.normal(0, 90, (20 * len(marks), 2))
    clear = places[cdist(places, marks).min(axis=1) * _ORAL_PIXEL_UM > 13]
    return ranked[: len(ranked) // 2], [_frame(green, x, y, _ORAL_PIXEL_UM) for x, y in clear]


def _steepness(scene: SharpNucleus) -> float:
    near = cv2.dilate(scene.mask, np.ones((7, 7), np.uint8)) > 0
    fine, coarse = (
        np.hypot(*np.gradient(cv2.GaussianBlur(scene.light, (0, 0), sigma)))[near].mean()
        for sigma in (1.5, 6)
    )
    return float(fine / coarse)
