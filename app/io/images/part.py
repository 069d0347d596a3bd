"""One field's worth of an image file."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Part:
    """A whole image, a page of a multi-page file, or a tile of a whole-slide image."""

    path: Path
    colour: bool
    pixel_um: float | None = None
    page: int | None = None
    """Counted from 1, in a file that holds several images."""
    series: int | None = None
    """Set for TIFF files."""
    planes: tuple[tuple[int, ...], ...] = ((),)
    """Indices into the series. Several are views of one place, and the sharpest is taken."""
    size_px: tuple[int, int] = (0, 0)
    """The width and height of the whole image."""
    window_px: tuple[int, int, int, int] | None = None
    """A tile's left, top, right and bottom."""
