"""What goes into a protocol, and what comes out, for one field."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]
Floats = NDArray[np.float32]
Circle = tuple[float, float, float]
"""The centre's column and row, and the radius."""
RejectReason = Literal["", "defocused", "overlapping", "cut", "artefact"]


@dataclass(frozen=True)
class Illumination:
    """A calibration of the light path, in camera counts.

    `dark` and `blank` span the whole frame at any resolution, with the frame's channels.
    """

    dark: NDArray[np.float32]
    blank: NDArray[np.float32]
    glare: float | None = None


@dataclass(frozen=True)
class Field:
    """One image: (H, W, 3) RGB or (H, W) grey, uint8 or uint16, C-contiguous."""

    pixels: Image
    pixel_um: float
    white_level: int = 255
    """The count at which the sensor saturates: 4095 for 12 bits stored in 16."""
    illumination: Illumination | None = None
    single_cell: bool = False
    """The image is a crop around one cell, and gives exactly one object: the central one."""
    asked_px: tuple[Circle, ...] = ()
    """Of a retake. A protocol may leave out the objects whose centres lie in none of these."""

    def asks_for(self, x_px: float, y_px: float) -> bool:
        inside = (math.hypot(x_px - x, y_px - y) <= radius for x, y, radius in self.asked_px)
        return not self.asked_px or any(inside)


@dataclass(frozen=True)
class Finding:
    """One object in a field. Places are (column, row) in the field's pixels."""

    x_px: float
    y_px: float
    outline_px: NDArray[np.float32]
    """(N, 2) corners of the object's outline."""
    label: str
    confidence: float
    unsure: bool = False
    reject_reason: RejectReason = ""
    nucleus_outlines_px: tuple[NDArray[np.float32], ...] = ()
    """The nucleus, where it is not the whole object. It may lie in several pieces."""
    features: dict[str, float] = field(default_factory=dict)
    subtype: str = ""
    """A finer class within `label`, where the protocol has one."""
    embedding: Floats | None = None
    """The classifier's (D,) vector of the object. A case stores it in half precision."""

    @property
    def cell_class(self) -> str:
        """The finest class: the subtype, or else the label."""
        return self.subtype or self.label

    @property
    def accepted(self) -> bool:
        return not self.reject_reason

    def shifted(self, right_px: float, down_px: float) -> "Finding":
        step = np.array([right_px, down_px], np.float32)
        return replace(
            self,
            x_px=self.x_px + right_px,
            y_px=self.y_px + down_px,
            outline_px=self.outline_px + step,
            nucleus_outlines_px=tuple(outline + step for outline in self.nucleus_outlines_px),
        )


@dataclass(frozen=True)
class FieldAnalysis:
    findings: list[Finding]
    features: dict[str, float] = field(default_factory=dict)
    """Figures of the whole field, such as red-cell cover or the share of saturated pixels."""
