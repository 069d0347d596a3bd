"""One cell, cut out of its field at the scale on which all cells are measured."""

from dataclasses import dataclass

import cv2
import numpy as np

from smearscan.pipelines.blood.reduced import ReducedField, balance, disc, resample
from smearscan.pipelines.field import Field, Image
from smearscan.pipelines.threshold import otsu

CELL_UM = 0.1
MARGIN_UM = 1.5
_COLOUR_VOTE = 0.5
_LEAST_COLOUR = 3.0


@dataclass(frozen=True)
class Detection:
    """A finder's output for one cell: (H, W) maps from 0 to 1 over a box of the reduced field."""

    corner: tuple[int, int]
    body: Image
    nucleus: Image | None = None

    @property
    def centre(self) -> Image:
        return np.asarray(np.argwhere(self.body >= 0.5).mean(axis=0)[::-1] + self.corner)


@dataclass(frozen=True)
class Cell:
    pixels: Image
    """(H, W, 3) uint8 at about `CELL_UM` a pixel, balanced."""
    body: Image
    nucleus: Image
    """With `body`, a uint8 mask of 0 and 1."""
    corner_px: Image
    step_px: Image

    def to_field(self, points: Image) -> Image:
        return np.asarray((points + 0.5) * self.step_px - 0.5 + self.corner_px, np.float32)

    @property
    def centre_px(self) -> Image:
        moments = cv2.moments(self.body, binaryImage=True)
        return self.to_field(np.array([moments["m10"], moments["m01"]]) / moments["m00"])

    def outlines_px(self, mask: Image) -> tuple[Image, ...]:
        """The pieces of one of the masks in the field's pixels, largest first."""
        simple = (cv2.approxPolyDP(piece, 0.8, True)[:, 0] for piece in contours(mask))
        return tuple(self.to_field(piece) for piece in simple if len(piece) >= 3)

    @property
    def outline_px(self) -> Image:
        """In an image too narrow for a polygon, the crop's corners stand in."""
        right, bottom = np.array(self.body.shape[::-1]) - 0.5
        corners = np.array([(-0.5, -0.5), (right, -0.5), (right, bottom), (-0.5, bottom)])
        return next(iter(self.outlines_px(self.body)), self.to_field(corners))

    @property
    def edge_share(self) -> float:
        """How much of the cell's diameter lies along the edge of the field."""
        body = self.body
        along = body[0].sum() + body[-1].sum() + body[:, 0].sum() + body[:, -1].sum()
        return float(along / (2 * np.sqrt(cv2.countNonZero(body) / np.pi)))

    @property
    def colourless(self) -> bool:
        """Dirt, a bubble's rim, or anything in a grey image that has been tinted."""
        return bool(np.ptp(cv2.mean(self.pixels, self.body)[:3]) < _LEAST_COLOUR)


def contours(mask: Image) -> list[Image]:
    found, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return sorted(found, key=cv2.contourArea, reverse=True)


def largest_piece(mask: Image) -> Image:
    """The largest piece of a mask, with its holes filled."""
    return cv2.drawContours(np.zeros_like(mask), contours(mask)[:1], -1, (1,), cv2.FILLED)


def box_around(box: tuple[slice, ...], pixel_um: float) -> tuple[slice, ...]:
    """A box of the reduced field, widened by the margin that a cell's crop has."""
    margin = round(MARGIN_UM / pixel_um)
    return tuple(slice(max(0, side.start - margin), side.stop + margin) for side in box)


def cut_out(field: Field, reduced: ReducedField, detection: Detection) -> Cell:
    corner = np.array(detection.corner)
    x0, y0 = start = np.floor(corner * reduced.step_px + 1e-6).astype(int)
    x1, y1 = np.ceil((corner + detection.body.shape[::-1]) * reduced.step_px).astype(int)
    crop = field.pixels[y0:y1, x0:x1]
    pixels = balance(resample(crop, field.pixel_um / CELL_UM), reduced.glass)
    size = pixels.shape[1::-1]
    body = largest_piece((cv2.resize(detection.body, size) >= 0.5).view(np.uint8))
    if detection.nucleus is None:
        nucleus = published_nucleus(pixels, body)
    else:
        nucleus = refined_nucleus(pixels, body, cv2.resize(detection.nucleus, size))
    return Cell(pixels, body, nucleus, start, np.divide(crop.shape[1::-1], size))


def refined_nucleus(pixels: Image, body: Image, probability: Image) -> Image:
    """The nucleus's (H, W) mask: the finder's coarse map, refined by this cell's own colours."""
    nucleus: Image = (probability >= 0.5) & body
    if not 0 < cv2.countNonZero(nucleus) < cv2.countNonZero(body):
        return np.asarray(nucleus)
    inside, outside = (np.array(cv2.mean(pixels, part)[:3]) for part in (nucleus, body - nucleus))
    towards = (inside - outside) / max(float((inside - outside) @ (inside - outside)), 400)
    along = np.append(towards, -towards @ (inside + outside) / 2)[None]
    vote = cv2.blur(cv2.transform(pixels.astype(np.float32), along), (3, 3))
    return np.asarray((probability + _COLOUR_VOTE * vote.clip(-0.5, 0.5) >= 0.5) & body)


def published_nucleus(pixels: Image, body: Image) -> Image:
    """Equalise luma, then threshold HSL saturation inside the cell."""
    luma, *chroma = cv2.split(cv2.cvtColor(cv2.blur(pixels, (3, 3)), cv2.COLOR_RGB2YCrCb))
    even = cv2.cvtColor(cv2.merge([cv2.equalizeHist(luma), *chroma]), cv2.COLOR_YCrCb2RGB)
    saturation = cv2.blur(cv2.cvtColor(even, cv2.COLOR_RGB2HLS)[..., 2], (5, 5))
    nucleus: Image = (saturation > otsu(saturation[body > 0])) & body
    # Chromatin leaves pale gaps, and granules leave specks.
    for step in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN):
        nucleus = cv2.morphologyEx(nucleus, step, disc(0.5, CELL_UM))
    return np.asarray(nucleus & body)
