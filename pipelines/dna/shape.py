"""Shape and texture: what tells one nucleus from two, and from debris."""

import cv2
import numpy as np

from smearscan.pipelines.dna.candidate import Candidate


def describe(candidate: Candidate, pixel_um: float) -> dict[str, float]:
    contour = candidate.contour.astype(np.float32)
    hull = cv2.convexHull(contour)
    solidity = (cv2.contourArea(contour) + 1) / (cv2.contourArea(hull) + 1)
    short, long = sorted(cv2.minAreaRect(contour)[1])
    return {"solidity": solidity, "elongation": (long + 1) / (short + 1)}
