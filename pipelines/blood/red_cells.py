"""Red cells, told from other round things without knowing the scale or the colour order.

A red cell lies on bare glass and has no texture. It is evenly stained, or pale in the middle, and
it resembles its neighbours. A nucleus is grainy, and densest in the middle.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from smearscan.pipelines.blood.discs import find_discs
from smearscan.pipelines.blood.reduced import GLASS
from smearscan.pipelines.field import Floats, Image

_DENSITY = -np.log10((np.arange(256, dtype=np.float32) + 6) / (GLASS + 6))
_FAINTEST, _NOISE = 0.025, 0.002
_PALLOR, _FLAT = 0.75, 1.12
"""A centre's density over the rim's: below the first it is pale, and up to the second even."""
_SMOOTH, _GRAINY = 0.07, 0.22
"""How much density changes along the rim, as a share of it."""
_LIKE_DENSITY, _LIKE_RADIUS = 1.8, 1.35
_LEAST_BLUE = 0.18
"""Haemoglobin's density in blue over that in green is more, and a smooth nucleus's is less."""
_LARGEST_FLAT = 0.18
"""A flat disc whose radius is more of the image's side is the one cell that a crop was cut for."""


@dataclass(frozen=True)
class RedCells:
    """The largest group of like discs that could be red cells."""

    count: int = 0
    diameter_px: float = 0.0
    cover: float = 0.0
    """Their share of the image."""
    of_stain: float = 0.0
    """Their area, over that of all that is half as dense as they are, or denser."""
    typical: float = 0.0
    """The share that are pale in the middle, or flat and smooth."""
    pallor: float = 0.0
    """The share that are pale in the middle."""
    density: tuple[float, ...] = (0.0, 0.0, 0.0)
    """Of the rim, in red, green and blue."""

    @property
    def weight(self) -> float:
        """How well the group bears out a film, to choose between magnifications."""
        return self.cover * (self.typical + self.pallor) * min(self.count - 1, 3)

    @property
    def beyond_doubt(self) -> bool:
        """Whether no other magnification need be tried."""
        plenty = self.count >= 3 and self.cover >= (0.05 if self.pallor >= 0.5 else 0.15)
        return plenty and self.typical >= 0.5 and 10 < self.diameter_px < 30


def optical_density(balanced: Image) -> Floats:
    return np.asarray(cv2.LUT(balanced, _DENSITY), np.float32)


def find_red_cells(balanced: Image) -> RedCells:
    """In an (H, W, 3) uint8 image whose glass is at `GLASS`."""
    darkest = cv2.min(cv2.min(balanced[..., 0], balanced[..., 1]), balanced[..., 2])
    if not len(discs := find_discs(darkest)):
        return RedCells()
    rings = discs.ring(optical_density(darkest), np.array([0.2, 0.55, 0.7, 1.3], np.float32))
    rim = np.median(rings[..., 2], axis=1).clip(1e-3)
    centre = rings[..., 0].mean(axis=1) / rim
    changes = abs(rings - np.roll(rings, 2, axis=1))[..., 1:3]
    grain = (np.median(changes, axis=(1, 2)) - _NOISE) / rim
    colours = discs.ring(optical_density(balanced), 0.7).mean(axis=1)
    radii = discs.radii_px
    on_glass = np.sort(rings[..., 3], axis=1)[:, 3] < 0.35 * rim
    haemoglobin = (rim > _FAINTEST) & (colours[:, 2] > _LEAST_BLUE * colours[:, 1])
    possible = on_glass & haemoglobin & (grain < _GRAINY)
    pale = possible & (centre < _PALLOR)
    flat = (centre < _FLAT) & (grain < _SMOOTH) & (radii < _LARGEST_FLAT * darkest.size**0.5)
    typical = pale | (possible & flat)
    if not typical.any():
        return RedCells()
    alike = _within(rim, _LIKE_DENSITY) & _within(radii, _LIKE_RADIUS)
    # Pallor counts most, so that a few red cells outvote many smooth blasts.
    group = possible & alike[np.argmax(typical * (alike @ (radii * (typical + 5.0 * pale))))]
    stained = optical_density(darkest) > np.median(rim[group]) / 2
    diameter_px = 2 * float(np.median(radii[group]))
    cover = float(np.pi * (radii[group] ** 2).sum() / darkest.size)
    return RedCells(
        count=int(group.sum()),
        diameter_px=_allowing_for_ovals(stained, diameter_px),
        cover=cover,
        of_stain=cover / max(float(stained.mean()), 0.01),
        typical=float(typical[group].mean()),
        pallor=float(pale[group].mean()),
        density=tuple(np.median(colours[group], axis=0).tolist()),
    )


def _allowing_for_ovals(stained: Image, diameter_px: float) -> float:
    """A disc fits an elliptocyte's width. Where most cells lie singly, their area is truer."""
    outlines, _ = cv2.findContours(
        stained.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    areas = np.array([(cv2.contourArea(o), cv2.contourArea(cv2.convexHull(o))) for o in outlines])
    area, hull = areas.reshape(-1, 2).T
    # An outline runs through its pixels' centres, and so is one pixel too narrow.
    widths = 2 * np.sqrt(area / np.pi) + 1
    single = (area > 0.9 * hull) & (widths > 0.7 * diameter_px) & (widths < 2 * diameter_px)
    if single.sum() < 10 or area[single].sum() < 0.3 * area.sum():
        return diameter_px
    return max(diameter_px, float(np.median(widths[single])))


def _within(values: Floats, factor: float) -> Image:
    """(N, N): whether two values differ by less than the factor."""
    return np.asarray(np.maximum(values / values[:, None], values[:, None] / values) < factor)
