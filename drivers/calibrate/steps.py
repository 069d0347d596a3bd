"""The steps of a calibration, which the command line and the dialog both walk through."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from smearscan.configs.calibration import LIGHT_PATH, Calibration, save_calibration
from smearscan.configs.geometry import pixel_size_um
from smearscan.drivers.calibrate import exposure, flat_field, geometry, mechanics
from smearscan.drivers.calibrate.measured import Measured
from smearscan.drivers.calibrate.rehearsal import BARE_GLASS, COVERED_LAMP, SPECKS, staged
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
    scene: Mapping[str, str] = field(default_factory=dict)
    """The simulator's properties that follow the instruction."""


STEPS = (
    Step(
        "exposure",
        "Exposure and white balance",
        ON_GLASS,
        exposure.measure_exposure,
        scene=BARE_GLASS,
    ),
    Step("linearity", "Camera linearity", ON_GLASS, exposure.measure_linearity, scene=BARE_GLASS),
    Step("flat", "Flat field", ON_GLASS, flat_field.measure_flat, scene=BARE_GLASS),
    Step(
        "dark",
        "Dark field",
        "Cover the lamp with a card. Leave its brightness as it is.",
        flat_field.measure_dark,
        needs_person=True,
        scene=COVERED_LAMP,
    ),
    Step(
        "glare",
        "Glare",
        "Focus on opaque specks the size of nuclei, such as soot or chrome dots.",
        flat_field.measure_glare,
        needs_person=True,
        scene=SPECKS,
    ),
    Step("geometry", "Pixel size and rotation", ON_CELLS, geometry.measure_geometry, True),
    Step("backlash", "Focus backlash", ON_CELLS, mechanics.measure_backlash, True),
    Step("settling", "Settling time", ON_CELLS, mechanics.measure_settling, True),
)


def steps_for(microscope: Microscope) -> list[Step]:
    return [step for step in STEPS if not (step.needs_motors and microscope.instrument.manual)]


def perform(step: Step, microscope: Microscope) -> str:
    """Measure, apply and save one step, and say what it found. One that fails saves nothing."""
    microscope.follow_turret()
    microscope.note_change()
    here = microscope.light_path
    before = microscope.calibration or here
    measured = step.measure(microscope, before)
    stamp = {name: getattr(here, name) for name in (*LIGHT_PATH, "configured_pixel_um")}
    after = before.model_copy(update=measured.changes | stamp)
    dates = {name: date for name, date in before.measured.items() if name in _values(after)}
    after = after.model_copy(update={"measured": dates | {step.name: datetime.now(UTC)}})
    save_calibration(microscope.instrument, after)
    microscope.apply(after)
    return measured.summary


def perform_guided(step: Step, microscope: Microscope) -> str:
    """`perform`, where a simulated microscope follows the step's instruction by itself."""
    with staged(microscope, step.scene):
        return perform(step, microscope)


def stored(step: Step, calibration: Calibration | None) -> str:
    """What `calibration` holds for a step and when that was measured, or nothing."""
    if calibration is None or (date := calibration.measured.get(step.name)) is None:
        return ""
    return f"{_values(calibration)[step.name]}\n{date.astimezone():%Y-%m-%d %H:%M}"


def _values(calibration: Calibration) -> dict[str, str]:
    blank, dark, matrix = calibration.blank, calibration.dark, calibration.pixel_to_um
    numbers = {
        "exposure": (calibration.exposure_ms, "{:.3g} ms"),
        "linearity": (calibration.nonlinearity, "within {:.1%}"),
        "flat": (None if blank is None else blank.mean(), "{:.0f} counts"),
        "dark": (None if dark is None else dark.mean(), "{:.1f} counts"),
        "glare": (calibration.glare, "{:.2%}"),
        "geometry": (matrix and pixel_size_um(matrix), "{:.5f} µm"),
        "backlash": (calibration.backlash_um, "{:.2f} µm"),
        "settling": (calibration.settling_s, "{:g} s"),
    }
    return {
        name: form.format(number).replace("%", " %")
        for name, (number, form) in numbers.items()
        if number is not None
    }
