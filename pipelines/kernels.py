"""Filters and sums for the small images of single objects, where a call's set-up costs most."""

from functools import lru_cache

import cv2
import numpy as np

from smearscan.pipelines.field import Floats, Image


@lru_cache(64)
def square(side_px: int) -> Image:
    """A structuring element. It is shared, so never write to it."""
    return np.ones((side_px, side_px), np.uint8)


def blurred(plane: Floats, sigma_px: float, width_px: int) -> Floats:
    """As `cv2.GaussianBlur`, which would work out its kernel anew for each object."""
    kernel = _gaussian(sigma_px, width_px)
    return np.asarray(cv2.sepFilter2D(plane, -1, kernel, kernel))


@lru_cache(64)
def _gaussian(sigma_px: float, width_px: int) -> Image:
    return cv2.getGaussianKernel(width_px, sigma_px, cv2.CV_32F)


def mean_and_deviation(values: Image, mask: Image | None = None) -> tuple[float, float]:
    """Of one channel, where the uint8 `mask` is set. Both are 0 if it is set nowhere."""
    mean, deviation = cv2.meanStdDev(values, mask=mask)
    return mean.item(), deviation.item()
