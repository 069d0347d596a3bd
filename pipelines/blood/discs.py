"""Round dark objects of any size, by a Hough transform on the directions of their edges."""

from dataclasses import dataclass

import cv2
import numpy as np

from smearscan.pipelines.field import Floats, Image

RADII_PX = 3.6 * 1.22 ** np.arange(9)
_BINS_A_RADIUS = 3.6
_LEAST_VOTES = 0.36
"""As a share of the circumference."""
_FAINTEST_EDGE = 12.0
_MOST_CANDIDATES = 150
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False, dtype=np.float32)
_ALONG_RAY = np.linspace(0.65, 1.4, 11, dtype=np.float32)
_ROUNDNESS = 0.14
"""How far a ray may meet the edge from the disc's radius, as a share of that."""


@dataclass(frozen=True)
class Discs:
    centres_px: Floats
    """(N, 2) as (column, row)."""
    radii_px: Floats

    def ring(self, pixels: Image, share: float | Floats) -> Image:
        """(N, 16, ...) values of an image around each disc, at this share of its radius."""
        reach = self.radii_px[:, None] * np.atleast_1d(share).astype(np.float32)
        x, y = (
            (self.centres_px[:, axis, None, None] + turn(_ANGLES)[:, None] * reach[:, None])
            for axis, turn in enumerate((np.cos, np.sin))
        )
        x, y = x.reshape(len(reach), -1), y.reshape(len(reach), -1)
        values = cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(values.reshape(len(reach), len(_ANGLES), -1))

    def __getitem__(self, chosen: Image) -> "Discs":
        return Discs(self.centres_px[chosen], self.radii_px[chosen])

    def __len__(self) -> int:
        return len(self.radii_px)


def find_discs(grey: Image) -> Discs:
    """The discs of an (H, W) uint8 image, with radii in about the range of `RADII_PX`.

    They may touch or overlap, and a pale centre does not matter: its edge points the other way.
    """
    smooth = cv2.GaussianBlur(grey, (3, 3), 0)
    discs = _candidates(smooth)
    if not len(discs):
        return discs
    steps = np.diff(discs.ring(smooth.astype(np.float32), _ALONG_RAY), axis=2).clip(0)
    weights = steps**3 + 1e-6
    edges = weights @ (_ALONG_RAY[1:] + _ALONG_RAY[:-1]) / 2 / weights.sum(axis=2)
    # Opposite rays together make up for a centre that is a little off.
    widths = (edges[:, :8] + edges[:, 8:]) / 2
    width = np.median(widths, axis=1)
    is_round = (abs(widths / width[:, None] - 1) < _ROUNDNESS).mean(axis=1) >= 0.6
    shifts = edges @ np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) / 8
    centres_px = discs.centres_px + shifts * discs.radii_px[:, None]
    return Discs(centres_px, discs.radii_px * width)[is_round]


def _candidates(grey: Image) -> Discs:
    dx, dy = cv2.spatialGradient(grey)
    steepness = cv2.magnitude(dx.astype(np.float32), dy.astype(np.float32))
    level = max(_FAINTEST_EDGE, 0.6 * float(np.quantile(steepness[::3, ::3], 0.7)))
    rows, columns = np.nonzero(cv2.Canny(dx, dy, level, 1.3 * level, L2gradient=True))
    places = np.array([columns, rows], np.float32)
    outward = np.array([dx[rows, columns], dy[rows, columns]]) / steepness[rows, columns]
    found = np.concatenate([_peaks(places, outward, float(r), grey.shape) for r in RADII_PX])
    found = found[np.argsort(-found[:, 3], kind="stable")[:_MOST_CANDIDATES]]
    x, y, radii, _ = found.T
    apart = np.hypot(x - x[:, None], y - y[:, None]) / np.maximum(radii, radii[:, None])
    return Discs(found[:, :2], radii)[~np.triu(apart < 0.8, 1).any(axis=0)]


def _peaks(places: Floats, outward: Image, radius_px: float, shape: tuple[int, ...]) -> Floats:
    """(N, 4) column, row, radius and share of the circumference, of the discs of this radius."""
    bin_px = radius_px / _BINS_A_RADIUS
    margin = int(_BINS_A_RADIUS) + 1
    high, wide = (int(side / bin_px) + 2 * margin + 1 for side in shape)
    x, y = ((places - radius_px * outward) / bin_px + margin).astype(np.intp)
    votes = np.bincount(y * wide + x, minlength=high * wide).reshape(high, wide)
    # The sum over 2 × 2 bins belongs to their common corner.
    shares = cv2.blur(votes.astype(np.float32), (2, 2)) * (4 / (2 * np.pi * radius_px))
    highest = np.maximum(cv2.dilate(shares, np.ones((3, 3), np.uint8)), _LEAST_VOTES)
    rows, columns = np.divmod(np.flatnonzero(shares >= highest), wide)
    centres = (np.array([columns, rows]) - margin) * bin_px
    return np.column_stack([*centres, np.full(len(rows), radius_px), shares[rows, columns]]).astype(
        np.float32
    )
