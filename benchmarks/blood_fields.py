"""Fields to test the leukocyte finder on: degraded, empty, and composed of real cells."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.random import Generator

from smearscan.pipelines.blood.published.finder import PIXEL_UM as REDUCED_UM
from smearscan.pipelines.blood.reduced import balance, reduce_field, resample
from smearscan.pipelines.blood.segmentation import outline_cells
from smearscan.pipelines.field import Field
from training.datasets.images import read_field, read_mask
from training.datasets.marked import MarkedField
from training.datasets.splits import finder_held_out

COMPOSED_UM = 0.15
_CUTOUT_PX = 200
_MOST_PLACINGS = 1000


def without_leukocytes(marked: MarkedField) -> Field:
    """The largest strip of the field that lies beside all its marked cells."""
    x, y, width, height = cv2.boundingRect(marked.mask)
    gap, pixels = round(2 / marked.field.pixel_um), marked.field.pixels
    strips = (
        pixels[: max(y - gap, 0)],
        pixels[y + height + gap :],
        pixels[:, : max(x - gap, 0)],
        pixels[:, x + width + gap :],
    )
    return replace(marked.field, pixels=np.ascontiguousarray(max(strips, key=np.size)))


def _cast(*gains: float) -> Callable[[Field], Field]:
    return lambda field: replace(field, pixels=cv2.transform(field.pixels, np.diag(gains)))


@cache
def _spot(shape: tuple[int, ...], width: float) -> np.ndarray:
    """255 at the middle of the image, falling as a Gaussian whose sigma is a share of its sides."""
    down, across = (np.exp(-0.5 * (np.linspace(-0.5, 0.5, n) / width) ** 2) for n in shape[:2])
    return cv2.merge([(255 * np.outer(down, across)).astype(np.uint8)] * 3)


def _vignetted(field: Field) -> Field:
    light = _spot(field.pixels.shape, 0.6)
    return replace(field, pixels=cv2.multiply(field.pixels, light, scale=1 / 255))


def _glaring(field: Field) -> Field:
    glare = _spot(field.pixels.shape, 0.2)
    return replace(field, pixels=cv2.addWeighted(field.pixels, 0.8, glare, 0.25, 25))


DEGRADATIONS: dict[str, Callable[[Field], Field]] = {
    "yellow cast": _cast(1.15, 1.0, 0.6),
    "blue cast": _cast(0.65, 0.85, 1.15),
    "corners at half the light": _vignetted,
    "veil and spot of glare": _glaring,
    "pixel size 20 % low": lambda field: replace(field, pixel_um=0.8 * field.pixel_um),
    "pixel size 20 % high": lambda field: replace(field, pixel_um=1.2 * field.pixel_um),
}


@dataclass(frozen=True)
class Cutout:
    pixels: np.ndarray
    mask: np.ndarray

    @classmethod
    def of(cls, field: Field, mask: np.ndarray) -> "Cutout":
        scale = field.pixel_um / COMPOSED_UM
        pixels = balance(resample(field.pixels, scale), reduce_field(field, REDUCED_UM).glass)
        mask = resample((mask > 0).view(np.uint8) * 255, scale)
        x, y = _CUTOUT_PX / 2 - np.argwhere(mask > 127).mean(axis=0)[::-1].round()
        shift, size = np.array([[1, 0, x], [0, 1, y]]), (_CUTOUT_PX, _CUTOUT_PX)
        return cls(cv2.warpAffine(pixels, shift, size), cv2.warpAffine(mask, shift, size))

    @property
    def radius_px(self) -> float:
        return float(np.sqrt(self.mask.sum() / 255 / np.pi))

    def turned(self, degrees: float, zoom: float) -> "Cutout":
        turn = cv2.getRotationMatrix2D((_CUTOUT_PX / 2,) * 2, degrees, zoom)
        return Cutout(*(cv2.warpAffine(a, turn, self.mask.shape) for a in (self.pixels, self.mask)))


def cutouts(data: Path, name: str, label: str) -> list[Cutout]:
    """Held-out cells of one class. Where a set has no masks, the finder cuts them out."""
    found = []
    for image, given in pd.read_csv(data / name / "labels.csv")[["image", "label"]].to_numpy():
        if given == label and finder_held_out(name, image):
            field = read_field(data, name, image)
            if name == "masks-zheng":
                mask = read_mask(data / name / "masks", image)
            else:
                (cell,), _ = outline_cells(field)
                mask = painted(field, cell.outlines_px(cell.body))
            found.append(Cutout.of(field, mask))
    return found


def painted(field: Field, outlines_px: tuple[np.ndarray, ...]) -> np.ndarray:
    corners = [np.rint(16 * outline).astype(np.int32) for outline in outlines_px]
    return cv2.fillPoly(np.zeros(field.pixels.shape[:2], np.uint8), corners, (1,), shift=4)


def leukaemic_field(
    rng: Generator, ground: Field, cells: list[Cutout], smudges: list[Cutout], plates: list[Cutout]
) -> tuple[MarkedField, np.ndarray]:
    """Clumps of two to six cells on real red cells, 180 µm a side, and which points are smudges.

    A cell lies at 80 to 100 % of the two radii from a neighbour, and covers it where they meet.
    """
    small = resample(ground.pixels, ground.pixel_um / COMPOSED_UM)
    small, side = balance(small, reduce_field(ground, REDUCED_UM).glass), 1200
    pixels = np.pad(small, ((0, side), (0, side), (0, 0)), "symmetric")[:side, :side].copy()
    for _ in range(6):
        platelet = plates[rng.integers(len(plates))]
        giant = platelet.turned(0, rng.uniform(2, 3.5) / COMPOSED_UM / platelet.radius_px)
        _paste(pixels, giant, rng.uniform(_CUTOUT_PX / 2, side - _CUTOUT_PX / 2, 2))
    discs, smudged = [], []
    for corner in np.ndindex(3, 3):
        clump, wanted = [], rng.integers(2, 7)
        for _ in range(_MOST_PLACINGS):
            kind = smudges if rng.random() < 0.06 else cells
            cell = kind[rng.integers(len(kind))].turned(rng.uniform(0, 360), rng.uniform(0.75, 1))
            centre, radius = (np.array(corner) + 0.75) * side / 3.5, cell.radius_px
            if clump:
                (beside, other), angle = clump[rng.integers(len(clump))], rng.uniform(0, 2 * np.pi)
                reach = (radius + other) * rng.uniform(0.8, 1)
                centre = beside + reach * np.array([np.cos(angle), np.sin(angle)])
            free = all(np.hypot(*(centre - c)) >= 0.8 * (radius + r) for c, r in discs + clump)
            if free and np.abs(centre - side / 2).max() < (side - _CUTOUT_PX) / 2:
                _paste(pixels, cell, centre)
                clump.append((centre, radius))
                smudged.append(kind is smudges)
            if len(clump) in (0, wanted):
                break
        discs += clump
    points = np.array([centre for centre, _ in discs])
    return MarkedField("", Field(pixels, COMPOSED_UM), points, None), np.array(smudged)


def _paste(pixels: np.ndarray, cell: Cutout, centre: np.ndarray) -> None:
    x, y = (centre - _CUTOUT_PX / 2).astype(int)
    under = pixels[y : y + _CUTOUT_PX, x : x + _CUTOUT_PX]
    weight = cv2.blur(cell.mask, (3, 3)) / np.float32(255)
    under[:] = cv2.blendLinear(cell.pixels, under, weight, 1 - weight)
