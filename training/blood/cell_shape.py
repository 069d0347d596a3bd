"""A cell with another size of nucleus, another width of cytoplasm and another outline.

The public lymphocytes are nearly all small and the blasts large. Reshaping gives the large
lymphocytes and the small, thin-rimmed blasts that other laboratories see.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from smearscan.pipelines.field import Floats
from training.blood.cells import GLASS, NUCLEUS, TILE_PX, TILE_UM
from training.blood.inputs import VIEW_PX, VIEW_UM
from training.sampling import log_uniform

RAYS = 128
TILE_STEP_UM, VIEW_STEP_UM = TILE_UM / TILE_PX, VIEW_UM / VIEW_PX
ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
GRID_UM = ((np.mgrid[:VIEW_PX, :VIEW_PX] - (VIEW_PX - 1) / 2) * VIEW_STEP_UM).astype(np.float32)


@dataclass(frozen=True)
class RadialShape:
    """Lengths along rays from the middle of the nucleus."""

    origin_px: np.ndarray
    nucleus_um: np.ndarray
    rim_um: np.ndarray

    @property
    def radii_um(self) -> np.ndarray:
        return self.nucleus_um + self.rim_um


def measure_shape(tile: np.ndarray) -> RadialShape:
    parts = np.ascontiguousarray(tile[..., 3])
    origin = np.argwhere(parts == NUCLEUS).mean(axis=0)[::-1]
    reach = TILE_PX // 2
    flags = cv2.INTER_NEAREST | cv2.WARP_FILL_OUTLIERS
    polar = cv2.warpPolar(parts, (reach, RAYS), tuple(origin), reach, flags)
    nucleus, cell = (
        gaussian_filter1d((inside * np.arange(reach)).max(axis=1) * TILE_STEP_UM, 2, mode="wrap")
        for inside in (polar == NUCLEUS, polar > 0)
    )
    nucleus = np.maximum(nucleus, 0.8)
    return RadialShape(origin, nucleus, np.maximum(cell - nucleus, 0.2))


def vary(shape: RadialShape, label: str, random: Generator) -> RadialShape:
    """Another shape that a cell of this label might have."""
    nucleus, rim, wobble = log_uniform(random, 0.93, 1.1), log_uniform(random, 0.8, 1.3), 0.04
    radius_um, rim_um = shape.nucleus_um.mean(), shape.rim_um.mean()
    if label == "blast" and random.random() < 0.55:
        nucleus = min(1.0, random.uniform(4.8, 6.2) / radius_um)
        rim = min(1.0, random.uniform(0.3, 0.9) / rim_um)
    elif label == "lymphocyte" and random.random() < 0.65:
        nucleus = np.clip(random.uniform(4.4, 5.9) / radius_um, 0.95, 1.5)
        rim, wobble = np.clip(random.uniform(1.0, 3.6) / rim_um, 1.0, 8.0), 0.2
    elif label == "monocyte":
        nucleus, rim = log_uniform(random, 0.95, 1.3), log_uniform(random, 0.8, 1.6)
        wobble = 0.15
    elif label in ("neutrophil", "eosinophil", "basophil"):
        nucleus, wobble = log_uniform(random, 0.95, 1.25), 0.08
    rims = shape.rim_um * min(rim, 1.6) + rim_um * max(rim - 1.6, 0)
    rims += shape.radii_um * _waves(random, wobble * random.random())
    oval = 1.0
    if label == "lymphocyte" and rim > 1.6:
        # A large lymphocyte's nucleus is oval, and lies against one side.
        side = ANGLES - random.uniform(0, 2 * np.pi)
        rims *= 1 + random.uniform(0.2, 0.95) * np.cos(side)
        oval = 1 - random.uniform(0, 0.2) * np.cos(2 * side)
    outline = shape.nucleus_um * nucleus * oval * (1 + _waves(random, 0.04 + wobble / 3))
    return RadialShape(
        shape.origin_px, outline, np.maximum(rims, np.minimum(0.4 * rim * shape.rim_um, 0.3))
    )


def crush(shape: RadialShape, random: Generator) -> RadialShape:
    """A bare nucleus, spread unevenly, as a smudge cell's is."""
    spread = random.uniform(5.5, 8.5) / shape.nucleus_um.mean()
    ragged = _waves(random, 0.22) + gaussian_filter1d(random.normal(0, 0.2, RAYS), 1.5, mode="wrap")
    return RadialShape(shape.origin_px, shape.nucleus_um * spread * np.exp(ragged), np.zeros(RAYS))


def draw(
    tile: np.ndarray,
    old: RadialShape,
    new: RadialShape,
    zoom: float,
    at_um: np.ndarray,
    random: Generator,
) -> tuple[Floats, Floats, Floats]:
    """The reshaped cell, turned at random, in a view: its transmittance, cover and nucleus."""
    turn, mirror = random.uniform(0, 2 * np.pi), random.choice([-1, 1])
    stretch = np.exp(random.normal(0, 0.06))
    cos, sin = np.cos(turn), np.sin(turn)
    matrix = np.array([[cos * stretch, sin * stretch], [-sin * mirror, cos * mirror]]) / zoom
    matrix /= np.sqrt(stretch)
    weights = new.radii_um**3 / (new.radii_um**2).sum() * 2 / 3
    shift = np.array([weights @ np.cos(ANGLES), weights @ np.sin(ANGLES)]) - matrix @ at_um
    (a, b, c), (d, e, f) = np.column_stack([matrix, shift]).tolist()
    x, y = a * GRID_UM[1] + b * GRID_UM[0] + c, d * GRID_UM[1] + e * GRID_UM[0] + f
    radius, angle = cv2.cartToPolar(x, y)
    lengths = np.column_stack([old.nucleus_um, old.rim_um, new.nucleus_um, new.rim_um])
    along = cv2.remap(
        lengths.astype(np.float32)[None],
        angle * (RAYS / 2 / np.pi),
        np.zeros_like(angle),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_WRAP,
    )
    old_nucleus, old_rim, nucleus, rim = cv2.split(along)
    beyond = radius - nucleus - rim
    source = np.minimum(radius / nucleus, 1) * old_nucleus + np.maximum(beyond, 0)
    source += np.clip((radius - nucleus) / (rim + 1e-6), 0, 1) * old_rim * (rim > 0)
    scale = source / np.maximum(radius, 1e-3) / TILE_STEP_UM
    column, row = old.origin_px.tolist()
    picture = cv2.remap(
        tile, x * scale + column, y * scale + row, cv2.INTER_LINEAR, borderValue=(GLASS,) * 3
    )
    cover = np.clip(0.8 - beyond / 0.35, 0, 1)
    # Without the second factor, a stretched rim would drag spikes out of the nucleus.
    nucleus = (picture[..., 3] == NUCLEUS) * np.clip((nucleus - radius) / 0.2 + 0.3, 0, 1)
    return picture[..., :3].astype(np.float32) / GLASS, cover, nucleus


def _waves(random: Generator, size: float) -> np.ndarray:
    orders = np.arange(1, 7)[:, None]
    phases, heights = random.uniform(0, 2 * np.pi, (6, 1)), random.normal(0, size, (6, 1))
    return (heights * np.cos(orders * ANGLES + phases) / orders).sum(axis=0)
