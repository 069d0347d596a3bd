"""What was measured on one instrument. It is kept in the user's configuration folder."""

import io
import json
import math
import zipfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, InstanceOf

from smearscan.configs.durable import write_durably
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Matrix
from smearscan.configs.instrument import Instrument
from smearscan.configs.migration import Step, latest_version, migrate
from smearscan.configs.settings import Settings, user_folder, validate

MIGRATIONS: tuple[Step, ...] = ()
"""Each gets the stored settings and arrays together, by name."""
ARRAYS = ("dark", "blank")


class Calibration(Settings):
    """Each step is optional. `model_dump(mode="json")` gives all but the two arrays."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    version: int = Field(default_factory=lambda: latest_version(MIGRATIONS))
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    shape: tuple[int, int] | None = None
    configured_pixel_um: float | None = None
    """With `shape`, the camera and objective that were measured."""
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

    def fits(self, shape: tuple[int, int], configured_pixel_um: float) -> bool:
        """Whether this was measured with the present frame size and objective."""
        measured_um = self.configured_pixel_um or configured_pixel_um
        return self.shape in (None, shape) and math.isclose(
            measured_um, configured_pixel_um, rel_tol=1e-3
        )

    def to_bytes(self) -> bytes:
        arrays: dict[str, Any] = {
            name: array for name in ARRAYS if (array := getattr(self, name)) is not None
        }
        stream = io.BytesIO()
        np.savez_compressed(stream, settings=np.array(self.model_dump_json()), **arrays)
        return stream.getvalue()


def calibration_path(instrument: Instrument) -> Path:
    return user_folder() / "calibrations" / f"{instrument.key}.npz"


def read_calibration(path: Path) -> Calibration:
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
            values = json.loads(str(stored["settings"]))
            version = values["version"]
            arrays: dict[str, NDArray[np.float32]] = {
                name: stored[name].astype(np.float32) for name in stored if name != "settings"
            }
    except (
        OSError,
        EOFError,
        ValueError,
        KeyError,
        TypeError,
        zipfile.BadZipFile,
    ) as error:
        raise UserError(
            f"The calibration {path} is damaged. Delete it and run `smearscan calibrate`."
        ) from error
    values = migrate(values | arrays, version, MIGRATIONS, f"The calibration {path}")
    return validate(Calibration, values | {"version": latest_version(MIGRATIONS)}, path)


def load_calibration(instrument: Instrument) -> Calibration | None:
    path = calibration_path(instrument)
    return read_calibration(path) if path.exists() else None


def save_calibration(instrument: Instrument, calibration: Calibration) -> Path:
    path = calibration_path(instrument)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_durably(path, calibration.to_bytes())
    return path
