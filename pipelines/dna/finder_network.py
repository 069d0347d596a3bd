"""The network that marks nuclei in a reduced field. training/nuclei makes it."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from smearscan.pipelines.bundle import implementation
from smearscan.pipelines.dna.light import Plane
from smearscan.pipelines.network import OnnxNetwork

BLUR_SCALE_UM = 8.0
_STRIDE = 16
_TILE, _CONTEXT = 768, 64
"""A larger field goes through in tiles, which bounds the memory."""


@dataclass(frozen=True)
class Maps:
    """Logits. `nucleus` and `seam` have the reduced field's pixels, the rest twice as wide ones."""

    nucleus: Plane
    core: Plane
    """Peaks at the centre of each nucleus."""
    blur: Plane
    debris: Plane
    seam: Plane | None = None
    """Where two nuclei meet. The finder of bundle 0.1.0 does not mark it."""


def probability(logit: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(logit / 2)


def blur_um(logit: float) -> float:
    """The standard deviation of the blur that the `blur` map stands for."""
    return BLUR_SCALE_UM * float(probability(logit)) ** 2


def network_input(light: Plane) -> Plane:
    return np.asarray(-cv2.log(np.clip(light, 0, 1.3) + np.float32(0.02)), np.float32)


PREPROCESSING = {"log-density": network_input}


def mark(light: Plane, network: OnnxNetwork) -> Maps:
    """The maps may reach a little past the bottom and right of `light`."""
    height, width = light.shape
    density = implementation(network.input.preprocessing, PREPROCESSING)(light)
    density = np.pad(density, ((0, -height % _STRIDE), (0, -width % _STRIDE)), "edge")
    rows = range(0, len(density), _TILE)
    columns = range(0, density.shape[1], _TILE)
    tiles = [[_tile(density, y, x, network) for x in columns] for y in rows]
    output = np.block(tiles) if len(rows) * len(columns) > 1 else tiles[0][0]
    seam = _interleaved(output[7:]) if len(output) > 7 else None
    return Maps(_interleaved(output[:4]), output[4], output[5], output[6], seam)


def _interleaved(planes: Plane) -> Plane:
    """(4, H, W) to (2 H, 2 W)."""
    _, down, across = planes.shape
    whole = np.empty((down, 2, across, 2), np.float32)
    for number, plane in enumerate(planes):  # Several times as fast as a transposed copy.
        whole[:, number // 2, :, number % 2] = plane
    return whole.reshape(2 * down, 2 * across)


def _tile(density: Plane, y: int, x: int, network: OnnxNetwork) -> Plane:
    above, left = min(y, _CONTEXT), min(x, _CONTEXT)
    seen = density[y - above : y + _TILE + _CONTEXT, x - left : x + _TILE + _CONTEXT]
    output: Plane = network.run(density=seen[None, None].copy())[0][0]
    return output[:, above // 2 : (above + _TILE) // 2, left // 2 : (left + _TILE) // 2]
