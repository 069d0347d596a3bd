"""Optical density against the local glass, in units of the field's own red cells.

That takes out the lamp, vignetting, the white balance and most of the stain's strength and hue.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.polynomial.polynomial import polygrid2d, polyvander2d

from smearscan.pipelines.blood.reduced import resample
from smearscan.pipelines.field import Field, Floats, Image

_VEIL = 8
"""Counts of 255 that are added before the logarithm, which keeps black finite."""
_LOG = np.log(np.arange(256, dtype=np.float32) + _VEIL)
_GLASS_PIXEL_UM, _GLASS_REACH_PX = 1.6, 19
_FITTED_PX, _ROUNDS = 1000, 10
_DEEPEST_FALL = 1.0
"""What is darker, such as the black around an eyepiece's view, is not lit glass."""
_NOISE = 0.02
"""A pixel that is darker than the glass by more than this density counts for little in a fit."""
_FAINTEST, _OPAQUE = 0.05, 2.0
"""A red cell's density lies between these. The black corners of an eyepiece's view do not."""
_USUAL_LEVEL = np.array([0.18, 0.35, 0.25], np.float32)
_FEW = 0.03
"""Where less of the field than this is stained, the usual level is mixed in."""


@dataclass(frozen=True)
class Density:
    field: Field
    planes: Floats
    """(3, H, W) for red, green and blue: 0 on glass, and about 1 on a red cell."""
    pixel_um: float
    glass: Floats
    """(h, w, 3): the logarithm of the glass's counts, over the whole field."""
    level: Floats
    """(3,): the natural optical density that has become 1."""
    gain: float
    """From the field's counts to those of `glass`."""

    @property
    def step_px(self) -> Image:
        """The field's pixels to one of the planes', along x and y."""
        return np.divide(self.field.pixels.shape[1::-1], self.planes.shape[:0:-1])

    def to_planes(self, points_px: Image) -> Floats:
        return np.asarray((points_px + 0.5) / self.step_px - 0.5, np.float32)

    def to_field(self, points: Image) -> Floats:
        return np.asarray((points + 0.5) * self.step_px - 0.5, np.float32)

    def crops(self, centres_px: Image, width_um: float, side_px: int) -> Floats:
        """(N, 3, side, side) from the field's own pixels. Beyond its edge lies glass."""
        pixels = self.field.pixels
        size = np.array(pixels.shape[1::-1])
        box = max(1, round(width_um / self.field.pixel_um))
        centres_px = centres_px.clip(0, size - 1)
        columns, rows = (centres_px / size * self.glass.shape[1::-1]).astype(int).T
        glass = self.glass[rows, columns]
        starts = np.rint(centres_px - (box - 1) / 2).astype(int)
        bare = np.rint((np.exp(glass) - _VEIL) / self.gain).tolist()
        counts = np.empty((len(starts), side_px, side_px, 3), pixels.dtype)
        for crop, (x, y), colour in zip(counts, starts.tolist(), bare, strict=True):
            patch = pixels[max(y, 0) : y + box, max(x, 0) : x + box]
            if patch.shape[:2] != (box, box):
                top, left = max(-y, 0), max(-x, 0)
                below, right = box - top - patch.shape[0], box - left - patch.shape[1]
                margins = top, below, left, right
                patch = cv2.copyMakeBorder(patch, *margins, cv2.BORDER_CONSTANT, value=colour)
            crop[:] = resample(patch, side_px / box)
        crops = counts.transpose(0, 3, 1, 2).astype(np.float32, order="C")
        crops *= np.float32(self.gain)  # In place, which halves the time.
        crops += np.float32(_VEIL)
        np.subtract(glass[..., None, None], np.log(crops, out=crops), out=crops)
        crops /= self.level[:, None, None]
        return crops


def measure_density(field: Field, pixel_um: float) -> Density:
    """Of a colour field, at about this pixel size."""
    small, gain = resample(field.pixels, field.pixel_um / pixel_um), 1.0
    if small.dtype != np.uint8:
        gain = 255 / max(float(small.max()), 1)
        small = cv2.convertScaleAbs(small, alpha=gain)
    coarse = np.asarray(cv2.LUT(resample(small, pixel_um / _GLASS_PIXEL_UM), _LOG), np.float32)
    glass = _glass(coarse)
    level = _red_cell_level(glass - coarse)
    planes = np.empty((3, *small.shape[:2]), np.float32)
    for plane, counts, bare, unit in zip(
        planes, cv2.split(small), cv2.split(glass), level, strict=True
    ):
        cv2.subtract(
            cv2.resize(bare / unit, small.shape[1::-1]), cv2.LUT(counts, _LOG / unit), plane
        )
    return Density(field, planes, pixel_um, glass, level, gain)


PREPROCESSING = {"red-cell-density": measure_density}


def _glass(light: Floats) -> Floats:
    """The (h, w, 3) logarithm of a field's counts, as it would be without cells.

    A closing fills in cells and follows a spot of glare. It also fills in light that falls towards
    the edge, which would then pass for cut cells, so that fall is taken out first.
    """
    fall = cv2.merge([_fall_of_light(light[..., 1])] * 3)
    reach = np.ones((_GLASS_REACH_PX,) * 2, np.uint8)
    closed = cv2.morphologyEx(light - fall, cv2.MORPH_CLOSE, reach)
    return np.asarray(cv2.blur(closed, (5, 5)) + fall, np.float32)


def _fall_of_light(light: Floats) -> Floats:
    """The biquadratic surface that lies along the top of an (h, w) image."""
    down, across = (np.linspace(-1, 1, side) for side in light.shape)
    stride = max(1, round((light.size / _FITTED_PX) ** 0.5))
    terms = polyvander2d(*np.meshgrid(down[::stride], across[::stride], indexing="ij"), (2, 2))
    terms, samples = terms.reshape(-1, 9), light[::stride, ::stride].ravel()
    top = float(samples.max())
    weights = lit = samples > top - _DEEPEST_FALL
    for _ in range(_ROUNDS):
        weighted = terms.T * weights
        fit = np.linalg.solve(weighted @ terms + 1e-6 * np.eye(9), weighted @ samples)
        below = terms @ fit - samples
        weights = lit * np.where(below < _NOISE, 1, 0.1 * _NOISE / below.clip(_NOISE))
    surface = polygrid2d(down, across, fit.reshape(3, 3))
    return np.asarray(surface.clip(top - _DEEPEST_FALL, top + _NOISE), np.float32)


def _red_cell_level(density: Image) -> Floats:
    """The (3,) density of the commonest stained thing in an (h, w, 3) field."""
    stride = max(1, round((density.size / 3 / 5000) ** 0.5))
    colours = density[::stride, ::stride].reshape(-1, 3)
    green, typical = colours[:, 1], 2 * _FAINTEST
    for _ in range(4):
        stained = green[(green > max(_FAINTEST, 0.55 * typical)) & (green < _OPAQUE)]
        if not len(stained):
            return _USUAL_LEVEL
        typical = float(np.partition(stained, rank := len(stained) * 2 // 5)[rank])
    level = 1.1 * colours[abs(green / typical - 1) < 0.3].mean(axis=0)
    trust = min(1.0, len(stained) / len(green) / _FEW)
    # Pink cells take hardly any red, and dividing by so little would only bring up noise.
    level = np.maximum(level, 0.45 * level.max())
    return np.asarray(trust * level + (1 - trust) * _USUAL_LEVEL, np.float32)
