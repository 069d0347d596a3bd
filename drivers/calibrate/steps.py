"""The steps of a calibration, which the command line and the dialog both walk through."""

from collections.abc import Callable
from dataclasses import dataclass

from smearscan.configs.calibration import Calibration, save_calibration
from smearscan.drivers.calibrate import exposure, flat_field, geometry, mechanics
from smearscan.drivers.calibrate.measured import Measured
from smearscan.drivers.microscope import Microscope

ON_GLASS = "Focus on a slide, then move to clean, bare glass. Set the lamp as you will scan."
ON_CELLS = "Focus on an area with many cells, at least 2 mm from anything the stage could hit."


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    instruction: str
    measure: Callable[[Microscope, Calibration], Measured]
    needs_motors: bool = False
    needs_person: bool = False
    """Someone must change the slide or the light path first."""


STEPS = (
    Step("exposure", "Exposure and white balance", ON_GLASS, exposure.measure_exposure),
    Step("linearity", "Camera linearity", ON_GLASS, exposure.measure_linearity),
    Step("flat", "Flat field", ON_GLASS, flat_field.measure_flat),
    Step(
        "dark",
        "Dark field",
        "Cover the lamp with a card. Leave its brightness as it is.",
        flat_field.measure_dark,
        needs_person=True,
    ),
    Step(
        "glare",
        "Glare",
        "Focus on opaque specks the size of nuclei, such as soot or chrome dots.",
        flat_field.measure_glare,
        needs_person=True,
    ),
    Step("geometry", "Pixel size and rotation", ON_CELLS, geometry.measure_geometry, True),
    Step("backlash", "Focus backlash", ON_CELLS, mechanics.measure_backlash, True),
    Step("settling", "Settling time", ON_CELLS, mechanics.measure_settling, True),
)


def steps_for(microscope: Microscope) -> list[Step]:
    return [step for step in STEPS if not (step.needs_motors and microscope.instrument.manual)]


def perform(step: Step, microscope: Microscope) -> str:
    """Measure, apply and save one step, and say what it found. One that fails saves nothing."""
    before = microscope.calibration or Calibration(
        shape=microscope.shape, configured_pixel_um=microscope.configured_pixel_um
    )
    measured = step.measure(microscope, before)
    after = before.model_copy(update=measured.changes)
    save_calibration(microscope.instrument, after)
    microscope.apply(after)
    return measured.summary
