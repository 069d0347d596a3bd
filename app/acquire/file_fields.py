"""Image files as a list of fields, and the work on one of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from smearscan.app.case.packed_field import PackedField
from smearscan.app.case.records import FieldRecord
from smearscan.app.engine.worker import Worker
from smearscan.app.io.images.decoded import DecodedImage
from smearscan.app.io.images.discovery import display_names
from smearscan.app.io.images.part import Part
from smearscan.app.io.images.reader import (
    UnreadableImage,
    list_parts,
    naming,
    read_part,
    split_into_tiles,
)
from smearscan.configs.errors import UserError
from smearscan.pipelines.protocol import Protocol

PLAUSIBLE_PIXEL_UM = (0.01, 5.0)


@dataclass(frozen=True)
class FileField:
    image: str
    part: Part
    pixel_um: float

    @property
    def sheet(self) -> str:
        return self.image if self.part.page is None else f"{self.image}#{self.part.page}"

    @property
    def origin_px(self) -> tuple[int, int]:
        return self.part.window_px[:2] if self.part.window_px else (0, 0)

    @property
    def key(self) -> str:
        return self.sheet + ("@{},{}".format(*self.origin_px) if self.part.window_px else "")


def list_sources(
    files: list[Path], pixel_um: float | None, protocol: Protocol[Any]
) -> tuple[list[FileField], dict[str, str]]:
    """The fields in `files`, and by name what is wrong with each file that gives none."""
    sources: list[FileField] = []
    problems: dict[str, str] = {}
    for name, path in zip(display_names(files), files, strict=True):
        try:
            sources += list(_sources_in(name, path, pixel_um, protocol))
        except UnreadableImage as error:
            problems[name] = str(error)
    return sources, problems


def refuse_if_none_fits(sources: list[FileField], protocol: Protocol[Any]) -> None:
    """Only decoding shows a cut file, or grey that was saved as colour."""
    first = None  # Only one is kept, as each holds on to its picture.
    for source in sources:
        try:
            _read_checked(source, protocol)
            return
        except UnreadableImage as error:
            first = first or error
    if first:
        raise first


def _read_checked(source: FileField, protocol: Protocol[Any]) -> DecodedImage:
    picture = read_part(source.part)
    with naming(source.part.path):
        protocol.check_images(source.pixel_um, colour=picture.pixels.ndim == 3)
    return picture


def process_source(worker: Worker, source: FileField) -> PackedField:
    picture, size_um = _read_checked(source, worker.protocol), source.pixel_um
    (height, width), (left, top) = picture.pixels.shape[:2], source.origin_px
    record = FieldRecord(
        key=source.key,
        image=source.sheet,
        sheet=source.sheet,
        width_px=width,
        height_px=height,
        x_um=(left + (width - 1) / 2) * size_um,
        y_um=(top + (height - 1) / 2) * size_um,
        pixel_to_um=((size_um, 0), (0, size_um)),
        origin_px=(left, top),
        white_level=picture.white_level,
    )
    return worker.process(record, picture.pixels)


def check_pixel_size(pixel_um: float) -> None:
    if not PLAUSIBLE_PIXEL_UM[0] <= pixel_um <= PLAUSIBLE_PIXEL_UM[1]:
        raise UserError(
            f"A pixel size of {pixel_um:g} µm is not a microscope's. Give it in µm on the "
            "slide, from {:g} to {:g}.".format(*PLAUSIBLE_PIXEL_UM)
        )


def _sources_in(
    name: str, path: Path, given_um: float | None, protocol: Protocol[Any]
) -> Iterable[FileField]:
    for part in list_parts(path):
        pixel_um = given_um or part.pixel_um
        if pixel_um is None:
            raise UserError(
                f"{path} does not state its pixel size. Give --pixel-size in µm: the camera's "
                "pixel pitch divided by the magnification of objective and adapter (3.45 µm "
                "behind 40× and 0.5× is 0.1725), or measure it on a stage micrometer."
            )
        check_pixel_size(pixel_um)
        with naming(path):
            protocol.check_images(pixel_um, part.colour)
        for tile in split_into_tiles(part, pixel_um):
            yield FileField(name, tile, pixel_um)
