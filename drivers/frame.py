"""One camera image, with the stage position, the time and the objective of its exposure."""

from dataclasses import dataclass
from datetime import datetime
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
    exposed_at: datetime
    """When the camera was told to expose, in UTC."""
    objective: str = ""
    """The turret's label or the pixel-size preset. Empty if the configuration has neither."""
    focus: FocusState = "unknown"


def green(image: Pixels) -> Pixels:
    return image[..., 1] if image.ndim == 3 else image
