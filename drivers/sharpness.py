"""A focus measure."""

import cv2
import numpy as np

from smearscan.drivers.frame import Pixels


def sharpness(pixels: Pixels, pixel_um: float) -> float:
    """The RMS Laplacian at about 1 µm over the mean brightness, to compare frames of one field."""
    grey = cv2.extractChannel(pixels, 1) if pixels.ndim == 3 else pixels
    factor = max(1, round(0.35 / pixel_um))
    small = cv2.resize(grey, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    fine = cv2.GaussianBlur(small.astype(np.float32), (3, 3), 0)
    detail = cv2.Laplacian(fine, cv2.CV_32F)
    return float(cv2.norm(detail) / np.sqrt(detail.size) / max(cv2.mean(fine)[0], 1))
