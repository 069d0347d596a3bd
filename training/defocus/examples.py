"""Labelled views for the defocus network: a scene, a lens, a distance from focus and a camera."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from smearscan.pipelines.dna.defocus_views import LIMIT, views
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.field import Field
from training.defocus.inputs import SIDE_PX, VIEW
from training.defocus.optics import FREQUENCY, PIXEL_UM, Floats, PointSpread, photograph
from training.defocus.real_nuclei import blood_nuclei, oral_slide, turned
from training.defocus.scenes import NucleusRenderer, SharpNucleus
from training.sampling import log_uniform

COUNTS_A_UNIT = 127 / LIMIT
Example = tuple[Floats, float, float]


def _drawn(painter: NucleusRenderer) -> tuple[SharpNucleus, Floats | None]:
    """A nucleus, bare as after Feulgen's stain or in its cytoplasm, and what lies beside it."""
    rng = painter.rng
    radius_um, darkness = log_uniform(rng, 2, 11), log_uniform(rng, 0.05, 1.1)
    density, mask = painter.nucleus(radius_um)
    setting, beside = rng.random(), None
    if setting < 0.5:
        cytoplasm = painter.cytoplasm() * min(log_uniform(rng, 0.1, 3), 0.6 / darkness)
        if setting < 0.3:
            density += cytoplasm
        else:  # a thick cell, or another one above it, has a focus of its own
            beside = np.exp(cytoplasm * (-2.303 * darkness))
    if rng.random() < 0.35:
        clutter = np.exp(painter.clutter(radius_um) * -darkness * log_uniform(rng, 1, 5))
        beside = clutter if beside is None else beside * clutter
    return SharpNucleus(np.exp(density * (-2.303 * darkness)), mask), beside


def _defocus_um(rng: Generator) -> float:
    low, high = ((0, 0.35), (0.25, 1.0), (0.8, 2), (2, 6))[
        rng.choice(4, p=[0.37, 0.38, 0.17, 0.08])
    ]
    return rng.uniform(low, high)


def _rough_patch(rng: Generator, mask: Floats, blur_um: float, shape: tuple[int, ...]) -> Patch:
    """Finders draw a blurred nucleus too large or too small, and off its centre."""
    side = 2 * round(rng.uniform(0.4, 1.5 + min(blur_um, 3)) / PIXEL_UM) + 1
    soft = cv2.resize(cv2.blur(mask, (side, side)), shape[::-1])
    if rng.random() < 0.2:  # in a thick or pale cell they may take a part of it, or too much
        middle, scale = np.array(shape[::-1]) / 2, rng.uniform(0.55, 1.4)
        matrix = cv2.getRotationMatrix2D(middle * rng.uniform(0.88, 1.12, 2), 0, scale)
        soft = cv2.warpAffine(soft, matrix, shape[::-1])
    rough = np.roll(soft > soft.max() * rng.uniform(0.2, 0.8), rng.integers(-1, 2, 2), (0, 1))
    x, y, width, height = cv2.boundingRect(rough.view(np.uint8))
    return Patch(x, y, rough[y : y + height, x : x + width])


def _exposures(
    painter: NucleusRenderer, scene: SharpNucleus, beside: Floats | None
) -> Iterator[Example]:
    rng = painter.rng
    sharpest_um = rng.uniform(0.05, 0.2) if scene.own_blur_um else rng.uniform(0.12, 0.33)
    lens, spectrum = PointSpread(rng, sharpest_um), fft.rfft2(scene.light)
    inside = scene.mask > 0.5
    around = (cv2.dilate(scene.mask, np.ones((15, 15), np.uint8)) > 0.5) & ~inside
    contrast = max(float(scene.light[around].mean() - scene.light[inside].mean()), 0.04)
    # Cells refract as well as absorb, which draws bright and dark fringes either side of focus.
    fringe = rng.normal(0, 4) * (rng.random() < 0.25)
    for _ in range(4):
        defocus_um = _defocus_um(rng)
        transfer = lens.transfer(defocus_um)
        transfer *= 1 + np.tanh(fringe * defocus_um * FREQUENCY**2) * 0.6
        light = fft.irfft2(spectrum * transfer)
        if beside is not None:
            own_um = defocus_um if rng.random() < 0.35 else _defocus_um(rng)
            light *= fft.irfft2(fft.rfft2(beside) * lens.transfer(own_um))
        pixels, pixel_um = photograph(rng, light, contrast)
        blur_um = float(np.linalg.norm([defocus_um, sharpest_um, scene.own_blur_um]))
        patch = _rough_patch(rng, scene.mask, blur_um, pixels.shape)
        stated_um = pixel_um * float(np.exp(rng.normal(0, 0.05)))
        (choices,) = views(Field(pixels, stated_um), [patch], VIEW)
        yield choices[rng.integers(len(choices))], stated_um, blur_um


def _stream(data: Path, rng: Generator) -> Iterator[Example]:
    painter, blood, (oral, cytoplasm) = (
        NucleusRenderer(rng),
        blood_nuclei(data),
        oral_slide(data, rng),
    )
    while True:
        draw = rng.random()
        behind = None
        if rng.random() < 0.15:
            behind = np.rot90(cytoplasm[rng.integers(len(cytoplasm))], rng.integers(4))
        if draw < 0.75:
            scene, beside = _drawn(painter)
            yield from _exposures(painter, scene, beside if behind is None else behind)
            continue
        pool, scales = (blood, (0.55, 1.3)) if draw < 0.93 else (oral, (0.8, 1.25))
        scene = turned(rng, pool[rng.integers(len(pool))], log_uniform(rng, *scales))
        light = np.maximum(scene.light, 0.01) ** log_uniform(rng, 0.3, 1.8)
        yield from _exposures(painter, SharpNucleus(light, scene.mask, scene.own_blur_um), behind)


def examples(data: Path, count: int, seed: int) -> tuple[NDArray[np.int8], Floats, Floats]:
    """Views packed into bytes, their pixel sizes and the whole blur of each, both in µm."""
    packed = np.empty((count, 3, SIDE_PX, SIDE_PX), np.int8)
    pixel_um, blur_um = np.empty((2, count), np.float32)
    for row, example in enumerate(islice(_stream(data, np.random.default_rng(seed)), count)):
        view, pixel_um[row], blur_um[row] = example
        packed[row] = np.rint(view * COUNTS_A_UNIT)
    return packed, pixel_um, blur_um
