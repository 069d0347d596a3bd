"""The colour of bare glass, which stands for the lamp and the camera's white balance.

The finder and the classifier were each trained on their own estimator, so the two cannot be
exchanged under a released bundle.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.pipelines.field import Floats, Image

_BLOCK_SAMPLES = 18


def glass_of_field(pixels: Image, pixel_um: float) -> Image:
    """The (3,) median, over blocks of an (H, W, 3) field, of each block's bright colour.

    Blocks under a spot of glare, a clump of cells or an eyepiece's black corners are outvoted.
    """
    stride = max(1, round(1.0 / pixel_um), round((pixels.size / 3 / 20_000) ** 0.5))
    sample = pixels[::stride, ::stride]
    rows, columns = (max(1, side // _BLOCK_SAMPLES) for side in sample.shape[:2])
    high, wide = sample.shape[0] // rows, sample.shape[1] // columns
    grid = sample[: rows * high, : columns * wide].reshape(rows, high, columns, wide, 3)
    blocks = grid.swapaxes(1, 2).reshape(rows * columns, -1, 3).astype(np.float32)
    rank = int(0.93 * (high * wide - 1))
    bright = np.argpartition(blocks @ np.ones(3, np.float32), rank)[:, rank]
    colours = blocks[np.arange(len(blocks)), bright]
    brightness = colours.sum(axis=1)
    lit = colours[brightness >= 0.6 * np.quantile(brightness, 0.8)]
    return np.asarray(np.median(lit, axis=0).clip(1), np.float32)


def glass_of_patch(pixels: Floats) -> Floats:
    """The (3,) median of an (H, W, 3) patch's brightest eighth, which glare does not move."""
    samples = np.asarray(cv2.blur(pixels, (3, 3))[::2, ::2], np.float32).reshape(-1, 3)
    brightest = largest_share(samples @ np.array([1, 2, 1], np.float32), 0.125)
    return np.asarray(np.maximum(np.median(samples[brightest], axis=0), 1e-3), np.float32)


def largest_share(values: Floats, share: float) -> NDArray[np.intp]:
    """The indices of this share of the (N,) values, the largest ones."""
    count = max(1, round(len(values) * share))
    return np.argpartition(values, -count)[-count:]
