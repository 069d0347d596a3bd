"""What was measured on one instrument. It is kept in the user's configuration folder."""

import io
import json
import math
import re
import zipfile
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, InstanceOf

from smearscan.configs.durable import write_durably
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Matrix
from smearscan.configs.instrument import Instrument
from smearscan.configs.migration import Document, Step, latest_version, migrate
from smearscan.configs.settings import Settings, user_folder, validate


def _date_each_step(values: Document) -> Document:
    """Format 1 has one date. Its dark field is a single value until that step has run."""
    stored = {
        "exposure": "exposure_ms",
        "linearity": "nonlinearity",
        "flat": "blank",
        "glare": "glare",
        "geometry": "pixel_to_um",
        "backlash": "backlash_um",
        "settling": "settling_s",
    }
    steps = [step for step, name in stored.items() if values.get(name) is not None]
    steps += ["dark"] * (len(values.get("dark", ())) > 1)
    colour = values["blank"].ndim == 3 if "blank" in values else None
    return values | {"measured": dict.fromkeys(steps, values["created"]), "colour": colour}


def _from_format_1(values: Document) -> Document:
    """Its settling time was measured while the adapter waited out the `.cfg`'s `Delay`."""
    return _date_each_step(values) | {"settling_after_delay": values.get("settling_s") is not None}


MIGRATIONS: tuple[Step, ...] = (_from_format_1,)
"""Each gets the stored settings and arrays together, by name."""
LIGHT_PATH = ("camera", "objective", "presets", "shape", "colour")
ARRAYS = ("dark", "blank")
LINEAR_WITHIN = 0.02
"""The most `nonlinearity` that is fit for densitometry."""
BLANK_TIFF = "blank_tiff"
"""The flat field as a TIFF file's bytes. Its predictor packs a smooth picture, as ZIP cannot."""
FLAT_FIELD_BITS = 10


class Calibration(Settings):
    """Each step is optional. `model_dump(mode="json")` gives all but the two arrays."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    version: int = Field(default_factory=lambda: latest_version(MIGRATIONS))
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    measured: dict[str, datetime] = Field(default_factory=dict)
    """When each step last ran."""
    camera: str | None = None
    objective: str | None = None
    presets: dict[str, str] | None = None
    shape: tuple[int, int] | None = None
    colour: bool | None = None
    configured_pixel_um: float | None = None
    """With the five above, the light path that was measured. What is None was not recorded."""
    exposure_ms: float | None = Field(None, gt=0)
    properties: dict[str, str] = Field(default_factory=dict)
    """Device properties, such as colour gains, under which the rest was measured."""
    white_balance: tuple[float, float, float] | None = None
    """The gains that make bare glass grey. Frames stay as the camera gave them."""
    dark: InstanceOf[np.ndarray[Any, Any]] | None = Field(None, exclude=True, repr=False)
    blank: InstanceOf[np.ndarray[Any, Any]] | None = Field(None, exclude=True, repr=False)
    """With `dark`, in counts, spanning the frame at any resolution, with its channels."""
    nonlinearity: float | None = None
    glare: float | None = Field(None, ge=0, lt=1)
    pixel_to_um: Matrix | None = None
    backlash_um: float | None = Field(None, ge=0)
    """Of the focus drive."""
    stage_backlash_um: tuple[float, float] | None = None
    """Of x and of y."""
    settling_s: float | None = Field(None, ge=0)
    """How long the picture still moves after the stage reports that it is idle."""
    settling_after_delay: bool = False
    """Whether `settling_s` adds to the `.cfg`'s `Delay`. Otherwise it replaces it."""
    late_stage: bool = False
    """Whether the stage reports arrival while it is on its way."""

    def fits(self, other: "Calibration") -> bool:
        """Whether both are for one light path, as far as both have recorded it."""
        pairs = [(getattr(self, name), getattr(other, name)) for name in LIGHT_PATH]
        ours_um, theirs_um = self.configured_pixel_um, other.configured_pixel_um
        same_size = not (ours_um and theirs_um) or math.isclose(ours_um, theirs_um, rel_tol=1e-3)
        return same_size and all(None in pair or pair[0] == pair[1] for pair in pairs)

    @property
    def light_path(self) -> str:
        """Such as `Camera, 40x, 1360×1024 pixels of 0.18 µm`."""
        size = "{1}×{0} ".format(*self.shape) if self.shape else ""
        size += "grey " * (self.colour is False) + "pixels"
        size += f" of {self.configured_pixel_um:.4g} µm" if self.configured_pixel_um else ""
        names = self.camera, self.objective, *(self.presets or {}).values(), size
        return ", ".join(filter(None, names))

    def rounded(self) -> "Calibration":
        """With the flat field to within 0.1 %. The other bits are noise, and most of its size."""
        if self.blank is None:
            return self
        fraction, exponent = np.frexp(self.blank)
        blank = np.ldexp(np.rint(fraction * 2**FLAT_FIELD_BITS), exponent - FLAT_FIELD_BITS)
        return self.model_copy(update={"blank": blank})

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {
            name: array for name in ARRAYS if (array := getattr(self, name)) is not None
        }
        if "blank" in arrays:
            arrays[BLANK_TIFF] = _as_tiff(arrays.pop("blank"))
        stream = io.BytesIO()
        np.savez_compressed(stream, settings=np.array(self.model_dump_json()), **arrays)
        return stream.getvalue()


def _as_tiff(counts: NDArray[Any]) -> NDArray[np.uint8]:
    plane, kind = np.ascontiguousarray(counts, np.float32), ("minisblack", "rgb")[counts.ndim == 3]
    content = imagecodecs.tiff_encode(plane, photometric=kind, compression="zstd", predictor=True)
    return np.frombuffer(content, np.uint8)


def calibration_path(instrument: Instrument, number: int = 1) -> Path:
    """An instrument has a file for each light path, numbered in the order of their making."""
    name = instrument.key if number == 1 else f"{instrument.key} ({number})"
    return user_folder() / "calibrations" / f"{name}.npz"


def read_calibration(path: Path) -> Calibration:
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
            values = json.loads(str(stored["settings"]))
            version = values["version"]
            arrays: dict[str, NDArray[np.float32]] = {
                name: stored[name].astype(np.float32) for name in ARRAYS if name in stored
            }
            if BLANK_TIFF in stored:
                arrays["blank"] = imagecodecs.tiff_decode(stored[BLANK_TIFF].tobytes())
    except (
        OSError,
        EOFError,
        ValueError,
        KeyError,
        TypeError,
        imagecodecs.TiffError,
        zipfile.BadZipFile,
    ) as error:
        raise UserError(
            f"The calibration {path} is damaged. Delete it and run `smearscan calibrate`."
        ) from error
    values = migrate(values | arrays, version, MIGRATIONS, f"The calibration {path}")
    return validate(Calibration, values | {"version": latest_version(MIGRATIONS)}, path)


def stored_calibrations(instrument: Instrument) -> dict[Path, Calibration]:
    first = calibration_path(instrument)
    own = re.compile(rf"{re.escape(first.stem)}( \(\d+\))?")
    paths = sorted(first.parent.glob("*.npz"), key=lambda path: path.stem)
    return {path: read_calibration(path) for path in paths if own.fullmatch(path.stem)}


def load_calibration(instrument: Instrument) -> Calibration | None:
    """The first that was made. Which one fits, only the open microscope knows."""
    return next(iter(stored_calibrations(instrument).values()), None)


def path_for(instrument: Instrument, calibration: Calibration) -> Path:
    """The file of the same light path, or else a new one."""
    stored = stored_calibrations(instrument)
    unused = (path for n in count(1) if (path := calibration_path(instrument, n)) not in stored)
    return next((path for path, each in stored.items() if each.fits(calibration)), next(unused))


def save_calibration(instrument: Instrument, calibration: Calibration) -> Path:
    path = path_for(instrument, calibration)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_durably(path, calibration.to_bytes())
    return path
