"""The stitched slide as a pyramid of tiles, made a few at a time. Unscanned parts are black."""

import math
from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, product

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from smearscan.app.case import pictures
from smearscan.app.exports.case_view import CaseView
from smearscan.app.exports.layout import Points, lay_out
from smearscan.app.exports.outlines import bounding_boxes
from smearscan.configs.errors import UserError
from smearscan.pipelines.field import Image

TILE_PX = 512
CACHE_BYTES = 200_000_000
OBJECT_MARGIN_UM = 1.5
Address = tuple[int, int, int]
"""A tile's level (0 is the finest), row and column."""


@dataclass(frozen=True, slots=True)
class FieldRectangle:
    """A rectangle of the slide, painted from one field."""

    field_id: int
    left: int
    top: int
    right: int
    bottom: int


class TilePyramid:
    def __init__(self, source: CaseView) -> None:
        if not source.fields:
            raise UserError(
                f"{source.case.path} holds no field yet, so there is nothing to stitch."
            )
        self._source, self.layout = source, lay_out(source.fields, source.whole_fields)
        white_levels = {record.white_level for record in source.fields.values()}
        deep = source.whole_fields and len(white_levels) == 1 and max(white_levels) > 255
        self.white_level = max(white_levels) if deep else 255
        self.dtype = np.dtype(np.uint16 if deep else np.uint8)
        longest = max(self.layout.width_px, self.layout.height_px)
        self.levels = 1 + max(0, math.ceil(math.log2(longest / TILE_PX)))
        self._rectangles: dict[tuple[int, int], list[FieldRectangle]] = defaultdict(list)
        for rectangle in self._all_rectangles():
            rows = range(rectangle.top // TILE_PX, (rectangle.bottom - 1) // TILE_PX + 1)
            columns = range(rectangle.left // TILE_PX, (rectangle.right - 1) // TILE_PX + 1)
            for place in product(rows, columns):
                self._rectangles[place].append(rectangle)
        self._painted = {
            (level, row >> level, column >> level)
            for row, column in self._rectangles
            for level in range(self.levels)
        }
        largest = max(record.width_px * record.height_px for record in source.fields.values())
        largest = largest if source.whole_fields else pictures.REDUCED_SIDE_PX**2
        kept = max(4, CACHE_BYTES // (3 * largest * self.dtype.itemsize))
        self._image = lru_cache(kept)(self._read_image)

    def shape(self, level: int) -> tuple[int, int]:
        height, width = self.layout.height_px, self.layout.width_px
        return math.ceil(height / 2**level), math.ceil(width / 2**level)

    def grid(self, level: int) -> Iterator[Address]:
        """Every tile of a level, row by row, empty ones too."""
        rows, columns = (range(math.ceil(side / TILE_PX)) for side in self.shape(level))
        return product([level], rows, columns)

    def blank(self) -> Image:
        return np.zeros((TILE_PX, TILE_PX, 3), self.dtype)

    def tiles(self) -> Iterator[tuple[Address, Image]]:
        """Each tile that is not empty, in an order that reads most fields only once."""
        return self._descend(self.levels - 1, 0, 0)

    def _descend(
        self, level: int, row: int, column: int
    ) -> Generator[tuple[Address, Image], None, Image]:
        if level == 0:
            tile = self._paint(row, column)
        else:
            tile, half = self.blank(), TILE_PX // 2
            for down, across in product((0, 1), repeat=2):
                child = level - 1, 2 * row + down, 2 * column + across
                if child in self._painted:
                    finer = yield from self._descend(*child)
                    quarter = tile[down * half :, across * half :][:half, :half]
                    quarter[:] = cv2.resize(finer, (half, half), interpolation=cv2.INTER_AREA)
        yield (level, row, column), tile
        return tile

    def _all_rectangles(self) -> Iterator[FieldRectangle]:
        """Sharp fields cover the others. Then each object comes from the field that measured it."""
        fields, transforms = self._source.fields, self.layout.transforms
        covered = {key: _whole_pixels(each.bounds.ravel()) for key, each in transforms.items()}
        for key in sorted(
            fields, key=lambda at: (fields[at].kind == "field", fields[at].focus != "blurred")
        ):
            yield FieldRectangle(key, *covered[key].tolist())
        margin_px = np.array([-1, -1, 1, 1]) * OBJECT_MARGIN_UM / self.layout.pixel_um
        all_fields = shapely.STRtree(shapely.box(*np.transpose(list(covered.values()))))
        for keys, bounds in bounding_boxes(self._source, self.layout):
            limits = np.array([covered[key] for key in keys])
            boxes = _whole_pixels(bounds + margin_px)
            boxes = boxes.clip(limits[:, [0, 1, 0, 1]], limits[:, [2, 3, 2, 3]])
            # Where only its own field lies, an object is painted already.
            overlapped = np.bincount(all_fields.query(shapely.box(*boxes.T))[0]) > 1
            yield from compress(map(FieldRectangle, keys, *boxes.T.tolist()), overlapped)

    def _paint(self, row: int, column: int) -> Image:
        tile, x0, y0 = self.blank(), column * TILE_PX, row * TILE_PX
        for rectangle in self._rectangles[row, column]:
            left, top = max(rectangle.left, x0), max(rectangle.top, y0)
            target = tile[top - y0 : rectangle.bottom - y0, left - x0 : rectangle.right - x0]
            if target.size:
                self._copy(rectangle.field_id, target, left, top)
        return tile

    def _copy(self, field_id: int, target: Image, left: int, top: int) -> None:
        image, linear = self._image(field_id)
        corner_x, corner_y = self.layout.transforms[field_id].corner.tolist()
        x, y = left - corner_x, top - corner_y
        height, width = target.shape[:2]
        if linear is None:
            part = image[int(y) : int(y) + height, int(x) : int(x) + width]
            target[: part.shape[0], : part.shape[1]] = part
            return
        to_image = np.column_stack([linear, linear @ (x + 0.5, y + 0.5) - 0.5])
        flags, size = cv2.WARP_INVERSE_MAP, (width, height)
        pixels = cv2.warpAffine(
            image, to_image, size, flags=flags | cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        within = cv2.warpAffine(np.ones(image.shape[:2], np.uint8), to_image, size, flags=flags)
        target[:] = cv2.copyTo(pixels, within, target.copy())

    def _read_image(self, field_id: int) -> tuple[Image, Points | None]:
        """A field's best image and, if they differ, the matrix from the slide's pixels to its."""
        case, transform = self._source.case, self.layout.transforms[field_id]
        image = (
            case.field_image(field_id) if self.dtype == np.uint8 else case.field_pixels(field_id)
        )
        if image.ndim == 2:
            image = cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
        reduced = pictures.reduced_size(transform.record.width_px, transform.record.height_px)
        if image.shape[1] < reduced[0]:  # Enlarging it once is quicker than warping each part.
            image = cv2.resize(image, reduced, interpolation=cv2.INTER_LINEAR)
        size = np.array(image.shape[1::-1])
        scale = size / (transform.record.width_px, transform.record.height_px)
        linear = np.diag(scale) @ np.linalg.inv(transform.linear)
        return image, None if np.abs((linear - np.eye(2)) * size).max() < 0.01 else linear


def _whole_pixels(boxes: Points) -> NDArray[np.int64]:
    """Boxes of left, top, right and bottom, grown to the edges of pixels."""
    return np.hstack([np.floor(boxes[..., :2]), np.ceil(boxes[..., 2:])]).astype(np.int64)
