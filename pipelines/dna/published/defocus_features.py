"""The four features of the published defocus classifier, and the grids that tune them."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.field import Field
from smearscan.pipelines.kernels import mean_and_deviation

Setting = tuple[float, ...]
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
LONGEST_NORMAL_UM = 1.8


class NucleusImage:
    """A nucleus in grey levels from 0 to 255, with enough margin for normals of `reach_um`."""

    def __init__(self, field: Field, patch: Patch, reach_um: float = LONGEST_NORMAL_UM) -> None:
        self.pixel_um = field.pixel_um
        pixels, self.mask = patch.cut(field.pixels, self.steps(reach_um))
        grey = pixels.astype(np.float32)
        if grey.ndim == 3:
            grey = np.asarray(cv2.transform(grey, _LUMA[None]), np.float32)
        self.grey = grey * np.float32(255 / field.white_level)
        self._depth = cv2.distanceTransform(self.mask, cv2.DIST_L2, cv2.DIST_MASK_5)
        self._depths = np.sort(self._depth[self.mask.view(bool)])
        contours, _ = cv2.findContours(self.mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        contour = max(contours, key=len)[:, 0]
        across, down = (contour - np.concatenate([contour[-1:], contour[:-1]])).T
        # Places and normals are indices and strides in the flattened image.
        self._places = contour[:, 1] * self.grey.shape[1] + contour[:, 0]
        self._normals = across * self.grey.shape[1] - down

    def steps(self, length_um: float) -> int:
        return max(1, round(length_um / self.pixel_um))

    def shrunk(self, share: float) -> NDArray[np.uint8]:
        """The mask eroded by ever larger discs until at most `share` is left, but never nothing."""
        removed = len(self._depths) - int(share * len(self._depths) + 1e-9)
        if removed == 0:
            return self.mask
        cut, deepest = self._depths[removed - 1], self._depths[-1]
        return np.asarray(self._depth > cut if cut < deepest else self._depth == cut).view(np.uint8)

    def profiles(self, reach: int) -> NDArray[np.float32]:
        """One column for each pixel of the contour: the grey along its normal, `reach` each way."""
        steps = np.arange(-reach, reach + 1)[:, None]
        return np.asarray(self.grey.take(self._places + steps * self._normals))

    def mean(self, mask: NDArray[np.uint8]) -> float:
        """At least a thousandth of a grey level, so that a black nucleus has finite features."""
        return max(cv2.mean(self.grey, mask)[0], 1e-3)


def rim_ratio(nucleus: NucleusImage, share: float) -> float:
    """Rbiii: the mean grey of the rim that shrinking removes, over that of what is left."""
    interior = nucleus.shrunk(share)
    return nucleus.mean(nucleus.mask - interior) / nucleus.mean(interior)


def interior_variation(nucleus: NucleusImage, share: float) -> float:
    mean, deviation = mean_and_deviation(nucleus.grey, nucleus.shrunk(share))
    return deviation / max(mean, 1e-3)


def laplacian(nucleus: NucleusImage, share: float) -> float:
    """The mean absolute four-neighbour Laplacian over the mean grey."""
    interior = nucleus.shrunk(share)
    response = np.abs(cv2.Laplacian(nucleus.grey, cv2.CV_32F))
    return cv2.mean(response, interior)[0] / nucleus.mean(interior)


def contour_difference(
    nucleus: NucleusImage, length_um: float, step_um: float, share: float
) -> float:
    """AD contour: a quantile of the largest grey difference along each normal of the contour."""
    reach = nucleus.steps(length_um)
    profiles, apart = nucleus.profiles(reach), min(nucleus.steps(step_um), 2 * reach)
    largest = np.abs(profiles[apart:] - profiles[:-apart]).max(axis=0)
    largest.sort()
    return float(np.interp(share * (len(largest) - 1), np.arange(len(largest)), largest))


@dataclass(frozen=True)
class Feature:
    column: str
    title: str
    measure: Callable[..., float]
    parameters: tuple[str, ...]
    grid: tuple[Setting, ...]
    published: Setting


def _multiples(step: float, first: int, last: int) -> list[float]:
    return [round(step * count, 2) for count in range(first, last + 1)]


_TWENTIETHS = tuple(product(_multiples(0.05, 2, 19)))
_TENTHS = tuple(product(_multiples(0.1, 1, 10)))
_NORMALS = tuple(
    (length_um, step_um, share)
    for length_um, step_um, share in product(
        _multiples(0.18, 1, 10), _multiples(0.18, 1, 4), _multiples(0.25, 1, 4)
    )
    if step_um <= 2 * length_um  # a shorter normal holds no two pixels that far apart
)
FEATURES = (
    Feature("rbiii", "Rbiii", rim_ratio, ("p",), _TWENTIETHS, (0.9,)),
    Feature("cv_interior", "CV interior", interior_variation, ("p",), _TENTHS, (0.4,)),
    Feature("laplacian", "Laplacian", laplacian, ("p",), _TENTHS, (1.0,)),
    Feature(
        "ad_contour", "AD contour", contour_difference, ("nl", "sw", "q"), _NORMALS, (0.18, 0.18, 1)
    ),
)
PUBLISHED_SETTINGS = tuple(feature.published for feature in FEATURES)


def measure(field: Field, patch: Patch, settings: tuple[Setting, ...]) -> list[float]:
    """The four features, each at its own setting."""
    nucleus = NucleusImage(field, patch, reach_um=settings[-1][0])
    return [
        feature.measure(nucleus, *setting)
        for feature, setting in zip(FEATURES, settings, strict=True)
    ]


def measure_grids(field: Field, patch: Patch) -> NDArray[np.float32]:
    """Every feature at every setting of its grid, one grid after another."""
    nucleus = NucleusImage(field, patch)
    values = [each.measure(nucleus, *setting) for each in FEATURES for setting in each.grid]
    return np.array(values, np.float32)
