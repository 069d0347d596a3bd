"""What `calibrate` measures, against the simulator's truth, for each way a camera can be fitted."""

import argparse
import math
from dataclasses import dataclass

import numpy as np

from benchmarks.tables import print_table
from smearscan.configs.calibration import Calibration
from smearscan.configs.instrument import load_instrument
from smearscan.drivers.calibrate.geometry import measure_geometry
from smearscan.drivers.calibrate.mechanics import measure_backlash
from smearscan.drivers.microscope import Microscope, open_microscope
from smearscan.simulators import truth


@dataclass(frozen=True)
class GeometryError:
    scale_percent: float
    angle_deg: float
    """With `scale_percent`, the worse of the camera's two axes. A wrong mirroring gives 180°."""


def geometry_error(microscope: Microscope) -> GeometryError:
    measured = measure_geometry(microscope, Calibration()).changes["pixel_to_um"]
    true = truth.of(microscope.core).pixel_to_um
    ratios = ((1, 1j) @ np.array(measured)) / ((1, 1j) @ true)
    return GeometryError(
        100 * float(np.abs(np.abs(ratios) - 1).max()), math.degrees(np.abs(np.angle(ratios)).max())
    )


def backlash_error_um(microscope: Microscope) -> float:
    measured_um: float = measure_backlash(microscope, Calibration()).changes["backlash_um"]
    return measured_um - truth.of(microscope.core).rig.mechanics.focus_backlash_um


def _row(name: str, orientation: int, seed: int) -> list[object]:
    """The true pixel size, angle and backlash are drawn at random, so no default can pass."""
    rng = np.random.default_rng([seed, orientation])
    with open_microscope(load_instrument(name), seed + orientation) as microscope:
        true = {
            "Clock": "virtual",
            "Orientation": orientation,
            "PixelUm": round(microscope.pixel_um * rng.uniform(0.95, 1.05), 5),
            "AngleDeg": round(rng.uniform(-2, 2), 2),
            "FocusBacklashUm": round(rng.uniform(0.1, 2), 2),
            "StageBacklashUm": round(rng.uniform(0, 3), 1),
        }
        for setting, value in true.items():
            microscope.core.setProperty("Simulator", setting, str(value))
        error, backlash_um = geometry_error(microscope), backlash_error_um(microscope)
    return [
        *(f"`{name}`", orientation, f"{error.scale_percent:.3f} %", f"{error.angle_deg:.3f}°"),
        *(f"{true['FocusBacklashUm']} µm", f"{backlash_um:+.3f} µm"),
    ]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instrument", default="motic-ba400-sim")
    parser.add_argument("--orientations", nargs="+", type=int, default=range(8))
    parser.add_argument("--seed", type=int, default=300)
    options = parser.parse_args(argv)
    header = "twin", "orientation", "scale error", "angle error", "backlash", "its error"
    print_table(header, (_row(options.instrument, o, options.seed) for o in options.orientations))


if __name__ == "__main__":
    main()
