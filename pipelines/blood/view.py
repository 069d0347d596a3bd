"""The classifier's input: a fixed width of slide, normalised for the lamp."""

from collections.abc import Callable
from functools import cache, partial

import cv2
import numpy as np

from smearscan.pipelines.blood.glass import glass_of_patch, largest_share
from smearscan.pipelines.bundle import implementation
from smearscan.pipelines.field import Field, Floats
from smearscan.pipelines.network import InputSpec

TILE_UM, TILE_PX = 28.0, 168
"""The square that training cells are stored as, and that a round window is cut from."""
FADE_UM = 1.5
NUCLEUS_REACH_UM = 6.0
VEIL = 0.15
"""Added before the logarithm, so that a channel clipped to black does not outweigh the rest."""
LEAST_DENSITY = 0.1
LEAST_CHANNEL_SHARE = 0.8
Cut = Callable[[float, int], Floats]
"""Gives the cell's `transmittance` over a width in µm and in pixels."""


def cell_view(
    field: Field, centre_px: Floats, outline_px: Floats | None, spec: InputSpec
) -> Floats:
    """The (side_px, side_px, 3) input of the network for the cell at (column, row)."""
    cut = partial(transmittance, field, centre_px, outline_px, margin_um=spec.margin_um)
    return implementation(spec.preprocessing, PREPROCESSING)(cut, spec)


def transmittance(
    field: Field,
    centre_px: Floats,
    outline_px: Floats | None,
    width_um: float,
    width_px: int,
    margin_um: float = 0,
) -> Floats:
    """A (width_px, width_px, 3) square around the cell, in which blank glass is 1.

    So is all that lies outside the field, or further than `margin_um` from the outline's box. A
    stored crop therefore gives the same square as its field.
    """
    centre = np.asarray(centre_px, np.float64)
    reach_px = width_um / 2 / field.pixel_um
    low, high = centre - reach_px, centre + reach_px
    if outline_px is not None:
        low = np.maximum(low, outline_px.min(axis=0) - margin_um / field.pixel_um)
        high = np.minimum(high, outline_px.max(axis=0) + margin_um / field.pixel_um)
    corner = np.maximum(np.floor(low), 0).astype(int)
    x1, y1 = np.ceil(high).astype(int) + 1
    patch = field.pixels[corner[1] : y1, corner[0] : x1].astype(np.float32)
    size = np.array(patch.shape[1::-1])
    zoom = field.pixel_um * width_px / width_um
    new_size = np.maximum(np.rint(size * zoom), 1).astype(int)
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    small = np.asarray(cv2.resize(patch, tuple(new_size), interpolation=method), np.float32)
    # Whole-pixel shifts keep the fine texture of the chromatin.
    x, y = np.rint(width_px / 2 - (centre - corner + 0.5) * new_size / size)
    shift = np.array([[1, 0, x], [0, 1, y]])
    glass: Floats = np.tile(glass_of_patch(small), (small.shape[1], 1))  # Whole rows divide faster.
    square = cv2.warpAffine(
        small / glass,
        shift,
        (width_px, width_px),
        flags=cv2.INTER_NEAREST,
        borderValue=(1, 1, 1),
    )
    return np.asarray(square, np.float32)


def round_window(cut: Cut, spec: InputSpec) -> Floats:
    """Transmittance, faded to glass outside the inscribed circle."""
    rim = round(TILE_PX * (1 - spec.width_um / TILE_UM) / 2)
    square = cut(TILE_UM, TILE_PX)[rim:-rim, rim:-rim].clip(0, 1.2)
    view = cv2.resize(square, (spec.side_px, spec.side_px), interpolation=cv2.INTER_AREA)
    return np.asarray(1 + (view - 1) * _window(spec.width_um, spec.side_px), np.float32)


@cache
def _window(width_um: float, side_px: int) -> Floats:
    axis = np.linspace(-width_um / 2, width_um / 2, side_px, dtype=np.float32)
    inside = ((width_um / 2 - np.hypot(axis, axis[:, None])) / FADE_UM).clip(0, 1)
    return np.dstack([inside] * 3)


def stain_density(cut: Cut, spec: InputSpec) -> Floats:
    """Optical density, scaled in each channel so that glass is 0 and the nucleus is 1."""
    density = -np.log((np.clip(cut(spec.width_um, spec.side_px), 0, 1.2) + VEIL) / (1 + VEIL))
    reach_px = round(NUCLEUS_REACH_UM * spec.side_px / spec.width_um)
    middle = slice(len(density) // 2 - reach_px, len(density) // 2 + reach_px, 2)
    samples = density[middle, middle].reshape(-1, 3)
    nucleus = samples[largest_share(samples[:, 0] + samples[:, 1], 0.15)].mean(axis=0)
    depth = max(float(nucleus.mean()), LEAST_DENSITY)
    # Some stains leave the nucleus clear in blue. That channel borrows from the mean of all three.
    borrowed = np.maximum(LEAST_CHANNEL_SHARE - nucleus / depth, 0)
    mix = (np.eye(3) + borrowed[:, None] / 3) / (nucleus + borrowed * depth)[:, None]
    return np.asarray(cv2.transform(density, mix), np.float32)


PREPROCESSING = {"stain-density": stain_density, "round-window": round_window}
