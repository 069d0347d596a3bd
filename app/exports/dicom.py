"""The stitched slide as DICOM whole-slide images, one file a level, and its annotations."""

from copy import deepcopy
from pathlib import Path

from pydicom import Dataset
from pydicom.encaps import itemize_fragment
from pydicom.uid import generate_uid
from pydicom.valuerep import format_number_as_ds

from smearscan.app.case.pictures import to_rgb8
from smearscan.app.exports.case_view import CaseView
from smearscan.app.exports.dicom_annotations import annotations
from smearscan.app.exports.dicom_slide import DEPTH_UM, item, slide_attributes
from smearscan.app.exports.spool import Spool, encode_jpeg, spooled
from smearscan.app.exports.stitching import TILE_PX, Address, TilePyramid

FULL_FROM_SHARE = 0.25
"""More viewers read a full grid of tiles, but on a sparse scan it would be mostly blank."""


def write(source: CaseView, path: Path) -> None:
    pyramid = TilePyramid(source)
    slide = slide_attributes(source, pyramid.layout)
    with spooled(
        pyramid,
        lambda tile: encode_jpeg(to_rgb8(tile, pyramid.white_level)),
        path.with_name("tiles"),
    ) as spool:
        for level in reversed(range(pyramid.levels)):
            image = _write_level(
                deepcopy(slide), pyramid, spool, level, path / f"level-{level}.dcm"
            )
    if len(source.accepted):
        annotations(source, pyramid.layout, image).save_as(
            path / "annotations.dcm", enforce_file_format=True
        )


def _write_level(
    image: Dataset, pyramid: TilePyramid, spool: Spool, level: int, path: Path
) -> Dataset:
    spacing_mm = pyramid.layout.pixel_um * 2**level / 1000
    _describe_level(image, level, spacing_mm)
    image.TotalPixelMatrixRows, image.TotalPixelMatrixColumns = pyramid.shape(level)
    addresses = sorted(address for address in spool.spans if address[0] == level)
    ratio = len(addresses) * 3 * TILE_PX**2 / sum(spool.spans[at][1] for at in addresses)
    image.LossyImageCompressionRatio = round(ratio, 1)
    if len(addresses) >= FULL_FROM_SHARE * sum(1 for _ in pyramid.grid(level)):
        image.DimensionOrganizationType, addresses = "TILED_FULL", list(pyramid.grid(level))
    else:
        _place_frames(image, addresses, spacing_mm)
    image.NumberOfFrames = len(addresses)
    blank, frames = encode_jpeg(to_rgb8(pyramid.blank(), 255)), path.parent.with_name("frames")
    with frames.open("wb") as file:
        file.write(itemize_fragment(b""))  # An empty table of offsets.
        for address in addresses:
            frame = spool.read(address) or blank
            file.write(itemize_fragment(frame + bytes(len(frame) % 2)))
    with frames.open("rb") as file:
        image.add_new("PixelData", "OB", file)
        image.save_as(path, enforce_file_format=True)
    del image.PixelData
    return image


def _describe_level(image: Dataset, level: int, spacing_mm: float) -> None:
    image.SOPInstanceUID, image.InstanceNumber = generate_uid(None), level + 1
    image.ImageType = ["DERIVED", "PRIMARY", "VOLUME", "RESAMPLED" if level else "NONE"]
    image.Rows = image.Columns = TILE_PX
    spacing = [format_number_as_ds(spacing_mm)] * 2
    image.SharedFunctionalGroupsSequence = item(
        PixelMeasuresSequence=item(PixelSpacing=spacing, SliceThickness=DEPTH_UM / 1000),
        WholeSlideMicroscopyImageFrameTypeSequence=item(FrameType=image.ImageType),
        OpticalPathIdentificationSequence=item(OpticalPathIdentifier="1"),
    )


def _place_frames(image: Dataset, addresses: list[Address], spacing_mm: float) -> None:
    image.DimensionOrganizationType = "TILED_SPARSE"
    (organization,) = image.DimensionOrganizationSequence
    image.DimensionIndexSequence = [
        item(
            DimensionOrganizationUID=organization.DimensionOrganizationUID,
            DimensionIndexPointer=f"{axis}PositionInTotalImagePixelMatrix",
            FunctionalGroupPointer="PlanePositionSlideSequence",
        )[0]
        for axis in ("Row", "Column")
    ]
    origin = image.TotalPixelMatrixOriginSequence[0]
    ranks = [
        {value: rank for rank, value in enumerate(sorted({at[axis] for at in addresses}), 1)}
        for axis in (1, 2)
    ]
    frames = []
    for _, row, column in addresses:
        x_mm = origin.XOffsetInSlideCoordinateSystem - row * TILE_PX * spacing_mm
        y_mm = origin.YOffsetInSlideCoordinateSystem - column * TILE_PX * spacing_mm
        frames += item(
            FrameContentSequence=item(DimensionIndexValues=[ranks[0][row], ranks[1][column]]),
            PlanePositionSlideSequence=item(
                XOffsetInSlideCoordinateSystem=round(x_mm, 6),
                YOffsetInSlideCoordinateSystem=round(y_mm, 6),
                ZOffsetInSlideCoordinateSystem=0,
                RowPositionInTotalImagePixelMatrix=row * TILE_PX + 1,
                ColumnPositionInTotalImagePixelMatrix=column * TILE_PX + 1,
            ),
        )
    image.PerFrameFunctionalGroupsSequence = frames
