"""Scenes turned into the network's inputs and targets, under other stains, lamps and cameras."""

import cv2
import numpy as np
from numpy.random import Generator

from smearscan.pipelines.blood.reduced import GLASS
from training.blood_finder.masked_images import SCENE_UM, UNKNOWN, MaskedImage
from training.blood_finder.sprites import clouds

CORE_DEPTH = 0.4
"""A cell's core is what lies deeper inside it than this share of its radius."""
SMALL_UM = 4.5
"""Cells of a smaller radius weigh more, since they are the ones taken for platelets."""


def example(rng: Generator, scene: MaskedImage) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pixels, targets (body, core, nucleus) and the targets' weights, at the overview's scale."""
    known = scene.cells != UNKNOWN
    body, core = (scene.cells > 0) & known, np.zeros_like(known)
    reached, small = np.zeros_like(scene.cells), np.zeros_like(known)
    for number in np.unique(scene.cells[body]):
        cell = (scene.cells == number).view(np.uint8)
        depth = cv2.distanceTransform(cell, cv2.DIST_L2, 3)
        core |= depth > max(CORE_DEPTH * depth.max(), 1.0 / SCENE_UM)
        if depth.max() * SCENE_UM < SMALL_UM:
            small |= cell > 0
        reached += cv2.dilate(cell, np.ones((11, 11), np.uint8))
    near = 1 + (reached > 0) + 2 * small
    targets = np.dstack([body, core, scene.nuclei == 1]).view(np.uint8) * np.uint8(255)
    weights = np.dstack(
        [known * near, known * (near + 4 * (reached > 1)), (scene.nuclei != UNKNOWN) * near]
    )
    blur_um = rng.choice([0.05, 0.4, 0.9, 2.5], p=[0.45, 0.3, 0.17, 0.08]) * rng.uniform(0.4, 1)
    pixels = cv2.GaussianBlur(scene.pixels, (0, 0), blur_um / SCENE_UM)
    if rng.random() < 0.04:
        dark = _beyond_field_stop(rng, len(pixels))
        pixels[dark], targets[dark] = rng.integers(0, 25), 0
    if rng.random() < 0.15:
        pixels = cv2.addWeighted(pixels, 1.8, cv2.GaussianBlur(pixels, (0, 0), 2), -0.8, 0)
    return _halved(pixels), _halved(targets), _halved(weights.astype(np.uint8))


def recolour(rng: Generator, pixels: np.ndarray) -> np.ndarray:
    side = len(pixels)
    absorbed = -np.log((pixels + np.float32(4)) / (GLASS + 4))
    grey = np.full((3, 3), 1 / 3)
    hue = cv2.Rodrigues(np.full(3, rng.normal(0, 0.25) / 3**0.5))[0]
    mix = grey + np.exp(rng.normal(0.05, 0.3)) * hue @ (np.eye(3) - grey)
    strength = np.exp(rng.uniform(-0.75, 0.4))
    absorbed = cv2.transform(absorbed, strength * (mix + rng.normal(0, 0.04, (3, 3))))
    shading = rng.normal(0.02, 0.1) + rng.uniform(0, 0.06) * clouds(rng, side, 10)
    light = np.exp(-absorbed - shading[..., None] + rng.normal(0, 0.04, 3).astype(np.float32))
    veil = rng.uniform(0, 0.25) * (rng.random() < 0.3)
    light = light * (1 - veil) + veil
    if rng.random() < 0.15:
        spot = (clouds(rng, side, 7) - 0.3).clip(0, 1.5)
        light += spot[..., None] * rng.uniform(0, 0.45, 3).astype(np.float32)
    noise = rng.standard_normal(light.shape, np.float32) * rng.uniform(0, 3)
    return (GLASS * light + noise).clip(0, rng.uniform(GLASS, 330)).clip(0, 255).astype(np.uint8)


def _beyond_field_stop(rng: Generator, side: int) -> np.ndarray:
    """The black corner of a picture taken through an eyepiece."""
    rows, columns = np.indices((side, side)) - side / 2
    angle = rng.uniform(0, 2 * np.pi)
    return rows * np.sin(angle) + columns * np.cos(angle) > rng.uniform(0, 0.45) * side


def _halved(planes: np.ndarray) -> np.ndarray:
    return cv2.resize(planes, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
