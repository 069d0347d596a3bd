"""Real cells cut out of their pictures, varied, and made into what the data sets lack."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from smearscan.pipelines.blood.reduced import GLASS, disc
from training.blood_finder.masked_images import SCENE_UM, UNKNOWN, MaskedImage

SPRITE_PX = 112


def sprite_of(picture: MaskedImage) -> MaskedImage | None:
    """The largest cell, centred. None if the picture's edge cuts it."""
    known = picture.cells * (picture.cells != UNKNOWN)
    if not known.any():
        return None
    body = (known == np.bincount(known.ravel())[1:].argmax() + 1).view(np.uint8)
    if body.sum() != body[1:-1, 1:-1].sum():
        return None
    y, x = np.rint(SPRITE_PX / 2 - np.argwhere(body).mean(axis=0))
    shift, size = np.array([[1, 0, x], [0, 1, y]]), (SPRITE_PX, SPRITE_PX)
    pixels = cv2.warpAffine(picture.pixels, shift, size, borderValue=(GLASS,) * 3)
    cells, nuclei = (cv2.warpAffine(mask, shift, size) for mask in (body, picture.nuclei * body))
    return replace(picture, pixels=pixels, cells=cells, nuclei=nuclei)


def clouds(rng: Generator, side_px: int, grain_um: float) -> np.ndarray:
    """Smooth noise of about unit spread."""
    knots = max(2, round(side_px * SCENE_UM / grain_um))
    noise = rng.standard_normal((knots, knots), np.float32)
    return cv2.resize(noise, (side_px, side_px), interpolation=cv2.INTER_CUBIC)


def restain(rng: Generator, picture: MaskedImage) -> MaskedImage:
    """Stain the leukocytes apart from the red cells, and the nucleus apart from the cytoplasm."""
    body = (picture.cells > 0) & (picture.cells != UNKNOWN)
    absorbed = np.log(GLASS + 8) - cv2.log(picture.pixels + np.float32(8)).reshape(*body.shape, 3)
    whole = np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.1, 3))
    if rng.random() < 0.35:
        # Some cameras show leukocytes pale and violet, and as bright in blue as the glass.
        whole *= rng.uniform(0.55, 1) * np.array([rng.uniform(0.6, 1), 1, rng.uniform(-0.25, 0.5)])
    gains = np.tile(np.exp(rng.normal(0.1, 0.3) + rng.normal(0, 0.12, 3)), (3, 1))
    gains[1:] = whole
    if (picture.nuclei == 1).any():
        gains[1] *= np.exp(rng.normal(-0.15, 0.45) + rng.normal(0, 0.12, 3)).clip(0.2, 1.3)
    parts = body.view(np.uint8) + (body & (picture.nuclei == 1))
    gain = cv2.blur(gains.astype(np.float32)[parts], (2, 2))
    pixels = (GLASS + 8) * np.exp(-absorbed * gain, dtype=np.float32) - 8
    return replace(picture, pixels=pixels.clip(0, 255).astype(np.uint8))


def thin_rimmed(rng: Generator, sprite: MaskedImage) -> MaskedImage:
    """A blast with almost no cytoplasm, as lymphoblasts are."""
    nucleus = (sprite.nuclei == 1).view(np.uint8)
    if 2 * nucleus.sum() < sprite.cells.sum():
        return sprite
    rim = cv2.dilate(nucleus, disc(rng.uniform(0.25, 0.9), SCENE_UM))
    return replace(sprite, cells=sprite.cells & rim)


def spread_out(rng: Generator, sprite: MaskedImage) -> MaskedImage:
    """A cell whose cytoplasm has flowed out, as reactive lymphocytes' and monocytes' does."""
    rows, columns = np.indices(sprite.cells.shape, np.float32) - SPRITE_PX / 2
    radius = np.hypot(rows, columns) + 1e-3
    inner = 0.75 * (cv2.countNonZero(sprite.cells) / np.pi) ** 0.5
    stretch = (2 + 0.7 * clouds(rng, SPRITE_PX, 6)).clip(1, 3)
    shrink = np.minimum(1, (inner + (radius - inner) / stretch) / radius)
    maps = [axis * shrink + SPRITE_PX / 2 for axis in (columns, rows)]
    cells, nuclei = (cv2.remap(m, *maps, cv2.INTER_NEAREST) for m in (sprite.cells, sprite.nuclei))
    pixels = cv2.remap(sprite.pixels, *maps, cv2.INTER_LINEAR)
    return replace(sprite, pixels=pixels, cells=cells, nuclei=nuclei)


def smudged(
    rng: Generator, sprite: MaskedImage, depths: tuple[float, float] = (0.45, 0.85)
) -> MaskedImage:
    """A bare nucleus, smeared out and faded."""
    nucleus = (sprite.nuclei == 1).view(np.uint8)
    if 2 * nucleus.sum() < sprite.cells.sum():
        return sprite
    rows, columns = np.indices(nucleus.shape, np.float32) - SPRITE_PX / 2
    maps = [
        axis / rng.uniform(1.0, 1.6) + SPRITE_PX / 2 + 2.5 * clouds(rng, SPRITE_PX, 5)
        for axis in (columns, rows)
    ]
    body = cv2.remap(nucleus, *maps, cv2.INTER_NEAREST)
    depth = rng.uniform(*depths) * (1 + rng.uniform(0, 0.3) * clouds(rng, SPRITE_PX, 1.2))
    light = cv2.remap(sprite.pixels, *maps, cv2.INTER_LINEAR) / GLASS
    pixels = (GLASS * light ** depth.clip(0.05, 1)[..., None]).clip(0, 255).astype(np.uint8)
    return replace(sprite, pixels=pixels, cells=body, nuclei=body * np.uint8(UNKNOWN))


def deposit(rng: Generator, pixels: np.ndarray) -> np.ndarray:
    """Grains of precipitated stain, a speck of dirt, or the shadow of dust."""
    side = len(pixels)
    rows, columns = np.ogrid[:side, :side]
    x, y = rng.uniform(0, side, 2)
    reach = np.hypot((columns - x) * rng.uniform(0.5, 1), rows - y) * SCENE_UM
    kind = rng.choice(["grains", "grains", "grains", "dirt", "dust"])
    colour = rng.uniform(0.8, 3.2) * (np.array([1.0, 1.0, 1.1]) + rng.normal(0, 0.1, 3))
    if kind == "grains":
        spread = 1.0 - reach / rng.uniform(2, 10) + rng.uniform(0.15, 0.4) * clouds(rng, side, 3)
        packing = rng.uniform(1.5, 5) * spread - 1.2
        depth = (2 * (clouds(rng, side, rng.uniform(0.4, 1)) + packing)).clip(0, 1)
        depth *= spread > -0.3
        colour *= (0.9, 1.2, rng.uniform(0.5, 1.0))
    elif kind == "dirt":
        depth = (3 * (1 - reach / rng.uniform(1, 5) + 0.3 * clouds(rng, side, 2))).clip(0, 1)
    else:
        depth = rng.uniform(0.05, 0.3) * np.exp(-((reach / rng.uniform(3, 9)) ** 4))
    return (pixels * np.exp(-depth[..., None] * colour, dtype=np.float32)).astype(np.uint8)
