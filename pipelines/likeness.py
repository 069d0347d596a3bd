"""How alike two pictures are once they are registered, as a whole and at their objects."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.pipelines.field import Floats, Image
from smearscan.pipelines.field_stop import without_field_stop
from smearscan.pipelines.thumbnails import SimilarPair, oriented

COARSE_PX, FINE_PX = 96, 384
"""The longer side at which pictures are registered, and at most that at which they are compared."""
RIM_PX = 4
MOST_OBJECTS = 9
LEAST_TEXTURE_PX = 400
LEAST_DETAIL = 0.007
"""A change in brightness, as a share. Noise and vignetting stay below it."""
ECC_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3)

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Likeness:
    """Over what both pictures show."""

    moved: float
    """The farthest that a corner moved, as a share of the width or height."""
    coarse: float
    """The correlation of features as large as cells, which defocus keeps."""
    fine: float
    """The correlation of edges, overall or around the objects, whichever is lower."""
    objects: tuple[float, ...]
    """As `coarse`, around each of the largest objects. Dust and overlays add nothing here."""
    texture: float | None
    """The correlation of the grain inside the objects, unless they are too small to show any."""
    context: float
    """The share of the area outside the objects in which both show the same detail."""


def likeness(
    first: Image, second: Image, outlines: Sequence[Floats], guess: SimilarPair
) -> Likeness | None:
    """None if the two (H, W, 3) uint8 pictures cannot be registered. Their sizes may differ.

    `outlines` are the (N, 2) corners of the objects in `first`, in shares of its width and height.
    """
    longest = min(FINE_PX, max(first.shape), max(second.shape))
    one, lit = _log_light(_grey(first), _size(first, longest))
    other, other_lit = _log_light(oriented(_grey(second), guess.orientation), _size(first, longest))
    if (warp := _registration(one, other, guess)) is None:
        return None
    size, inverse = one.shape[::-1], cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(other, warp, size, None, inverse, cv2.BORDER_REPLICATE)
    moved_lit = cv2.warpAffine(other_lit.astype(np.float32), warp, size, None, inverse) > 0.99
    shared = eroded(lit & moved_lit, RIM_PX)
    sigma = max(longest / COARSE_PX, 1)
    coarse, fine = ([band(each, at) for each in (one, moved)] for at in (sigma, 1))
    corners = sorted((np.rint(o * size).astype(np.int32) for o in outlines), key=cv2.contourArea)
    around = [shared & _filled(shared, [each], 3 * sigma) for each in corners[-MOST_OBJECTS:]]
    near = shared & _filled(shared, corners, 3 * sigma)
    inside = shared & eroded(_filled(shared, corners, 0), RIM_PX)
    grain = [grain_of(each) for each in (one, moved)] if inside.sum() >= LEAST_TEXTURE_PX else None
    frame = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]) * size
    return Likeness(
        moved=float(np.abs((frame @ warp[:, :2].T + warp[:, 2] - frame) / size).max()),
        coarse=correlation(coarse, shared),
        fine=min(correlation(fine, shared), correlation(fine, near)),
        objects=tuple(correlation(coarse, at) for at in around if at.any()),
        texture=correlation(grain, inside) if grain else None,
        context=float(np.mean(shared & ~near & (coarse[0] * coarse[1] > LEAST_DETAIL**2))),
    )


def _size(pixels: Image, longest: int) -> tuple[int, int]:
    height, width = (max(8, round(n * longest / max(pixels.shape))) for n in pixels.shape[:2])
    return width, height


def _grey(rgb: Image) -> Image:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def _log_light(grey: Image, size: tuple[int, int]) -> tuple[Floats, Mask]:
    """With the part that lies inside any field stop."""
    small, lit = without_field_stop(cv2.resize(grey, size, interpolation=cv2.INTER_AREA))
    return np.asarray(np.log(small + np.float32(16)), np.float32), lit


def _registration(one: Floats, other: Floats, guess: SimilarPair) -> Floats | None:
    """The affine map from pixels of `one` to `other`, by Evangelidis and Psarakis (2008)."""
    size = _size(one, COARSE_PX)
    small = [band(cv2.resize(each, size, None, 0, 0, cv2.INTER_AREA), 1) for each in (one, other)]
    step = np.add(guess.shift, (1 - guess.zoom) / 2) * size
    start = np.column_stack([guess.zoom * np.eye(2), step]).astype(np.float32)
    try:
        _, warp = cv2.findTransformECC(small[0], small[1], start, cv2.MOTION_AFFINE, ECC_STOP)
    except cv2.error:  # It diverged.
        return None
    across, down = np.divide(one.shape[::-1], size)
    enlarge = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
    return np.asarray(enlarge[:2] @ np.vstack([warp, (0, 0, 1)]) @ np.linalg.inv(enlarge), "f4")


def band(light: Image, sigma: float) -> Image:
    return cv2.GaussianBlur(light, (0, 0), sigma) - cv2.GaussianBlur(light, (0, 0), 2.5 * sigma)


def grain_of(light: Image) -> Image:
    """Signs alone, so that a faint grain counts as much as a strong edge."""
    return np.sign(cv2.Laplacian(cv2.GaussianBlur(light, (0, 0), 1.2), cv2.CV_32F))


def _filled(like: Mask, corners: Sequence[Image], margin_px: float) -> Mask:
    canvas = np.zeros(like.shape, np.uint8)
    for each in corners:  # Drawn together, outlines that overlap would leave holes.
        cv2.fillPoly(canvas, [each], 1)
    cv2.polylines(canvas, corners, True, 1, 2 * round(margin_px) + 1)
    return canvas.view(bool)


def eroded(mask: Mask, by_px: int) -> Mask:
    square = np.ones((2 * by_px + 1,) * 2, np.uint8)
    return cv2.erode(mask.view(np.uint8), square, borderValue=0).view(bool)


def correlation(pair: Sequence[Image], where: Mask) -> float:
    if not where.any():
        return 0.0
    one, other = (each[where] - each[where].mean() for each in pair)
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-12))
