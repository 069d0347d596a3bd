"""Motion blur, by a second frame of the same place or by the frame's own edges."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from smearscan.drivers.frame import Pixels

Grey = NDArray[np.float32]

SAMPLE_UM = 0.35
MOST_SAMPLES = 700
CELL_SLOPE = 0.05
"""The share of the brightness by which the edge of a stained cell falls in 1 µm, at least."""
STREAK_SLOPE = 0.02
"""And the edge of the streak that it leaves."""
EDGE_UM2 = 2.0
"""So much of such edges tells whether a part of the picture has moved."""
BANDS = tuple(f"band {number}" for number in range(8))
"""A rolling shutter exposes the rows in turn, so each eighth is judged by itself, from the top."""
SIDES = (BANDS[0], BANDS[-1], "left", "right")
"""One of them is exposed last, however the camera turns its picture."""
TILE_UM = 16.0
LINE_ROUNDNESS = 0.2
"""A tile of less holds a line along the move: a scratch, a fibre, or the streak of a cell."""
MOST_LINES = 0.75
STEEPER, TOPMOST_TILES = 1.3, 4


@dataclass(frozen=True)
class Edges:
    light: Grey
    """(h, w) green, reduced and smoothed, as a share of its mean."""
    pitch_um: float

    @classmethod
    def of(cls, pixels: Pixels, pixel_um: float) -> Self:
        step = max(1, round(SAMPLE_UM / pixel_um), -(-max(pixels.shape) // MOST_SAMPLES))
        size = pixels.shape[1] // step, pixels.shape[0] // step
        sparse = cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST)
        grey = (cv2.extractChannel(sparse, 1) if sparse.ndim == 3 else sparse).astype(np.float32)
        light = cv2.GaussianBlur(grey, (3, 3), 0) / max(cv2.mean(grey)[0], 1.0)
        return cls(np.asarray(light, np.float32), step * pixel_um)

    @cached_property
    def slopes(self) -> tuple[Grey, Grey]:
        """Along the rows and down the columns, for each µm."""
        scale = 1 / (8 * self.pitch_um)
        across, down = (
            np.asarray(cv2.Sobel(self.light, cv2.CV_32F, x, 1 - x, scale=scale), np.float32)
            for x in (1, 0)
        )
        return across, down

    @cached_property
    def steepness(self) -> Grey:
        return np.asarray(cv2.magnitude(*self.slopes), np.float32)

    @cached_property
    def of_cells(self) -> NDArray[np.bool_]:
        return self.steepness > max(CELL_SLOPE, 5 * float(np.median(self.steepness[::16, ::4])))

    def roundness(self, heading_px: NDArray[np.floating]) -> float | None:
        """The slope of edges that face along `heading_px`, over that of edges that face across it.

        A cell of any shape has edges that face every way, so it is about 1 unless the picture is
        smeared. It is that of the worse half of the frame, and None for bare glass.
        """
        halves, least = self._tiles(heading_px)
        found = [_roundness(along, across, least) for along, across in halves]
        return min((each for each in found if each is not None), default=None)

    def is_smeared(self, at_rest: Self, heading_px: NDArray[np.floating]) -> bool:
        """Whether, in either half, the same field at rest has steeper edges along the move."""
        (ours, _), (theirs, least) = self._tiles(heading_px), at_rest._tiles(heading_px)
        return any(
            _topmost(still) > max(least, STEEPER * _topmost(along))
            for (along, _), (still, _) in zip(ours, theirs, strict=True)
        )

    def _tiles(self, heading_px: NDArray[np.floating]) -> tuple[list[tuple[Grey, Grey]], float]:
        """For each half, its tiles' steepest slopes along and across. And an edge's least slope."""
        x, y = (heading_px / np.hypot(*heading_px)).tolist()
        right, down = (slope[::2, ::2] for slope in self.slopes)
        along, across = np.abs(x * right + y * down), np.abs(x * down - y * right)
        grain = min(float(np.median(each[::8, ::4])) for each in (along, across))
        side = max(2, min(round(TILE_UM / (2 * self.pitch_um)), min(along.shape) // 2))
        halves = (np.array_split(_steepest(each, side), 2) for each in (along, across))
        return list(zip(*halves, strict=True)), max(STREAK_SLOPE, 8 * grain)


def motion_um(at_rest: Edges, trial: Edges, elsewhere: Edges) -> dict[str, float]:
    """For those of `BANDS` and `SIDES` that hold cells, how far their edges moved in `trial`.

    What `elsewhere`, a frame of another place, shows too is dust on the sensor, and proves nothing.
    """
    steepness = at_rest.steepness
    edges = at_rest.of_cells & (cv2.absdiff(at_rest.light, elsewhere.light) > CELL_SLOPE)
    change = trial.light - at_rest.light
    change = (change - cv2.blur(change, (31, 31))) ** 2  # A lamp may flicker.
    noise = 2.2 * float(np.median(change[::16, ::4]))  # The mean of a squared normal variable.
    rows = np.linspace(0, len(change), len(BANDS) + 1).astype(int)
    columns = max(1, change.shape[1] // len(BANDS))
    parts: dict[str, tuple[slice, slice]]
    parts = {band: np.s_[rows[at] : rows[at + 1], :] for at, band in enumerate(BANDS)}
    parts |= {"left": np.s_[:, :columns], "right": np.s_[:, -columns:]}
    moved_um = {}
    for name, part in parts.items():
        if (found := edges[part]).sum() * at_rest.pitch_um**2 >= EDGE_UM2:
            # Half of an outline's squared slope lies along any one direction.
            slope2 = (steepness[part][found] ** 2).mean() / 2
            moved_um[name] = float(max(change[part][found].mean() - noise, 0) / slope2) ** 0.5
    return moved_um


def _steepest(slopes: Grey, side: int) -> Grey:
    """The greatest slope in each tile of `side` samples."""
    peaks = cv2.dilate(slopes, np.ones((side, side), np.uint8))
    return np.asarray(peaks[side // 2 :: side, side // 2 :: side], np.float32)


def _topmost(tiles: Grey) -> float:
    return float(np.sort(tiles, axis=None)[-TOPMOST_TILES:].mean())


def _roundness(along: Grey, across: Grey, least: float) -> float | None:
    """From each tile's steepest slopes. Lines are left out, unless there is little else."""
    if not (across > least).any():
        return None
    edged = np.maximum(along, across) > least
    bodies = edged & (along > LINE_ROUNDNESS * across)
    counted = bodies if across[bodies].sum() > (1 - MOST_LINES) * across[edged].sum() else edged
    return float(along[counted].sum() / across[counted].sum())
