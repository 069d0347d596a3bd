"""The blank field, estimated from what many different fields have in common."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.pipelines.field import Illumination, Image

FIELDS_WANTED = 12
FIELDS_NEEDED = 8
WIDTH_PX = 340
SAME_PICTURE_CORRELATION = 0.7
MOST_SHADOWED_SHARE = 0.02

Sample = NDArray[np.float32]


def sample_of(pixels: Image) -> Sample:
    width = min(WIDTH_PX, pixels.shape[1])
    height = max(1, round(pixels.shape[0] * width / pixels.shape[1]))
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32)


def different_pictures(samples: Sequence[Sample]) -> list[Sample]:
    """Without repeats: a cell that is in every picture would be taken for dust."""
    details = np.array([(_grey(s) - cv2.blur(_grey(s), (15, 15))).ravel() for s in samples])
    details /= np.linalg.norm(details, axis=1, keepdims=True) + 1e-6
    repeats: Image = np.triu(details @ details.T > SAME_PICTURE_CORRELATION, 1).sum(axis=0)
    return [sample for sample, repeat in zip(samples, repeats, strict=True) if not repeat]


def estimate_illumination(samples: Sequence[Sample]) -> Illumination | None:
    """None when the fields are too few, or too crowded to show bare glass at every pixel."""
    if len(samples) < FIELDS_NEEDED or len({sample.shape for sample in samples}) > 1:
        return None
    stack = np.stack(samples)
    lamps = np.percentile(stack[:, ::4, ::4], 90, axis=(1, 2), keepdims=True).clip(min=1)
    ranked = np.sort(stack * (np.median(lamps, axis=0) / lamps), axis=0)
    # Cells only darken, so the bright end is glass. The very brightest may be a halo.
    bright = ranked[len(ranked) // 2 : -1]
    shadowed = bright[0] < 0.95 * bright[-1]
    if shadowed.mean() > MOST_SHADOWED_SHARE:
        return None
    blank = np.where(shadowed, bright[-1], bright.mean(axis=0)).clip(min=1).astype(np.float32)
    return Illumination(dark=np.zeros_like(blank), blank=blank)


def _grey(sample: Sample) -> Sample:
    return np.ascontiguousarray(sample[..., 1]) if sample.ndim == 3 else sample
