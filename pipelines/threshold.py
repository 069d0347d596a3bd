"""The level that best parts 8-bit values into two classes."""

import cv2

from smearscan.pipelines.field import Image


def otsu(values: Image) -> float:
    return cv2.threshold(values.reshape(1, -1), 0, 1, cv2.THRESH_OTSU)[0]
