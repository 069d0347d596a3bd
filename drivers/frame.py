"""One picture, and where the stage stood for it."""

from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

Pixels = NDArray[Any]
"""(H, W, 3) RGB or (H, W) grey, uint8 or uint16, C-contiguous."""
FocusState = Literal["sharp", "blurred", "empty", "unknown"]
Position = tuple[float, float, float]


@dataclass(frozen=True)
class Frame:
    pixels: Pixels
    x_um: float
    y_um: float
    """With `x_um`, the point of the slide at the centre of the image."""
    z_um: float
    focus: FocusState = "unknown"
