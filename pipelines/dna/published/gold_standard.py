"""Nuclei of one slide, each imaged in focus and at known distances from it, and their file."""

import io
import zlib
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from smearscan.configs.errors import UserError
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.field import Field

FORMAT_VERSION = 1
IN_FOCUS_UM = 0.65
"""Half the depth of field at NA 0.65."""
PUBLISHED_OFFSETS_UM = (20.0, 30.0, 40.0, 50.0)
NEAR_OFFSETS_UM = (-6.0, -3.0, 3.0, 6.0)
_MARGIN_UM = 6.0


@dataclass(frozen=True)
class GoldStandardNucleus:
    field: Field
    """A crop around the nucleus."""
    patch: Patch
    offset_um: float
    """How far the focus was moved from the nucleus's own, either way. Zero in focus."""

    @classmethod
    def cut(cls, field: Field, patch: Patch, offset_um: float) -> "GoldStandardNucleus":
        pixels, mask = patch.cut(field.pixels, round(_MARGIN_UM / field.pixel_um))
        crop = Field(pixels, field.pixel_um, field.white_level)
        return cls(crop, Patch(0, 0, mask.astype(bool)), offset_um)

    @property
    def blurred(self) -> bool:
        return self.offset_um > 0

    @property
    def as_published(self) -> bool:
        """In focus, or about as far from it as the published method goes."""
        return not 0 < self.offset_um < 0.75 * min(PUBLISHED_OFFSETS_UM)


@dataclass(frozen=True)
class GoldStandard:
    instrument: str
    simulated: bool
    specimens: list[GoldStandardNucleus]
    """At least one, and all from one camera."""

    @property
    def offsets_um(self) -> NDArray[np.float32]:
        return np.array([specimen.offset_um for specimen in self.specimens], np.float32)

    def to_bytes(self) -> bytes:
        fields, buffer = [specimen.field for specimen in self.specimens], io.BytesIO()
        np.savez_compressed(
            buffer,
            smearscan_gold_standard=FORMAT_VERSION,
            instrument=self.instrument,
            simulated=self.simulated,
            pixel_um=fields[0].pixel_um,
            white_level=fields[0].white_level,
            offsets_um=self.offsets_um,
            shapes=[field.pixels.shape for field in fields],
            pixels=np.concatenate([field.pixels.ravel() for field in fields]),
            masks=np.concatenate([specimen.patch.mask.ravel() for specimen in self.specimens]),
        )
        return buffer.getvalue()


def read_gold_standard(path: Path) -> GoldStandard:
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
            if file["smearscan_gold_standard"] > FORMAT_VERSION:
                raise UserError(f"{path} was made by a newer smearscan. Upgrade to use it.")
            return _unpacked(dict(file))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except (BadZipFile, KeyError, ValueError, TypeError, IndexError, zlib.error) as error:
        raise UserError(
            f"{path} is not a gold standard, or it is damaged. "
            "Give a file that `smearscan calibrate defocus` wrote."
        ) from error


def _unpacked(arrays: dict[str, NDArray[np.int64]]) -> GoldStandard:
    shapes = arrays["shapes"]
    crops = np.split(arrays["pixels"], shapes.prod(axis=1).cumsum()[:-1])
    masks = np.split(arrays["masks"], shapes[:, :2].prod(axis=1).cumsum()[:-1])
    pixel_um, white_level = float(arrays["pixel_um"]), int(arrays["white_level"])
    specimens = [
        GoldStandardNucleus(
            Field(crop.reshape(shape), pixel_um, white_level),
            Patch(0, 0, mask.reshape(shape[:2]).astype(bool)),
            float(offset_um),
        )
        for crop, mask, shape, offset_um in zip(
            crops, masks, shapes, arrays["offsets_um"], strict=True
        )
    ]
    return GoldStandard(str(arrays["instrument"]), bool(arrays["simulated"]), specimens)
