"""Whether the picture follows the stage as it should, and if not, which part is at fault."""

import math
from dataclasses import dataclass

import numpy as np

from smearscan.configs.geometry import Matrix, pixel_size_um
from smearscan.drivers.faults import HardwareFault
from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.mosaic.matching import repeats
from smearscan.drivers.mosaic.probe import WAYS, Probe, Prober
from smearscan.drivers.mosaic.stage_model import Estimate, Fit, StageModel, StageStep
from smearscan.drivers.mosaic.tiles import Background, Tile, darkness_against
from smearscan.drivers.registration import shift_between

NOTABLE_SCALE = 0.02
SCALE_TOLERANCE = 0.1
"""Neighbouring objectives differ by a fifth or more."""
TURN_TOLERANCE_DEG = 10.0
"""Beyond this, a calibration's flat field no longer fits."""
NOTABLE_BACKLASH_UM = 2.5
DEFOCUS_UM = 12.0
MORE_PROBES = 3
ALIKE_UM = 8.0


class Misplaced(HardwareFault):
    """The pictures do not lie where they should."""

    def __init__(self, finding: str, remedy: str) -> None:
        super().__init__(f"{finding} {remedy}")
        self.finding, self.remedy = finding, remedy


class Stuck(Misplaced):
    """The stage stood still. What it showed meanwhile was bare, or was not stored."""


class Unfollowed(Misplaced):
    """A specimen is in view, and no geometry explains how it moves."""


@dataclass(frozen=True)
class Measurement:
    steps: list[StageStep]
    estimate: Estimate
    frames: list[Frame]


def examine_stage(
    microscope: Microscope,
    model: StageModel,
    centre: Frame,
    expected: Matrix | None,
    thorough: bool = False,
) -> Measurement | None:
    """Probe around the focused frame `centre`, at which the stage stands. It is left nearby.

    `expected` is the transform, if that is known. Returns None where too little is in view.
    Raises `Misplaced` for a fault. Whatever is surprising is measured again, patiently, and so
    is everything if it is to be `thorough`.
    """
    prober = Prober(microscope, model)
    quick = prober.recentred(prober.probe(centre))
    found = _measured(prober, model, quick)
    if found and not thorough and not _surprises(found.estimate, model, expected):
        return _refined(prober, model, found)
    patient = (
        prober.again(quick, patient=True) if found else _unless_stuck(microscope, prober, quick)
    )
    if patient is None:
        return None
    if shift_between(patient.centre.pixels, patient.centre.pixels, prober.step_px / 2)[2] > 0.97:
        return None  # A pattern that repeats itself matches at many shifts.
    if (confirmed := _measured(prober, model, patient)) is None:
        raise _unfollowed(microscope, prober, patient)
    if objection := _objection(microscope, confirmed.estimate, expected):
        raise objection
    if not found and _runs_behind(prober, patient, prober.again(patient)):
        raise Misplaced(
            "The picture reaches its place only some frames after the stage reports that it has "
            "arrived: the camera runs behind, or the stage is still moving.",
            "Run `smearscan doctor`, and `smearscan calibrate --step settling`.",
        )
    return _refined(prober, model, confirmed)


def _refined(prober: Prober, model: StageModel, found: Measurement) -> Measurement:
    """Where scale or backlash may be off, probe again: a sparse slide has few overlaps to tell."""
    estimate, steps, centre = found.estimate, list(found.steps), found.frames[0]
    scale_um = abs(estimate.pixel_um - pixel_size_um(model.geometry.pixel_to_um))
    play_um = np.abs(estimate.backlash_um - model.geometry.backlash_um)
    as_known = scale_um < 0.75 * estimate.doubt_um and play_um.max() < NOTABLE_BACKLASH_UM
    if as_known and len(steps) == len(WAYS):
        return found
    # Away from a move that lost the specimen, since three moves confound scale and backlash.
    inward_um = np.sum([step.second.stage_um - step.first.stage_um for step in steps], axis=0)
    place_um = np.add(inward_um, (centre.x_um, centre.y_um))
    for _ in range(MORE_PROBES):
        probe = prober.probe(prober.look(place_um, centre.z_um)[0])
        steps += [step for step in prober.agreeing(probe) if estimate.miss_um(step) < ALIKE_UM]
    return Measurement(steps, Fit(model.geometry, steps).solve(), found.frames)


def _unless_stuck(microscope: Microscope, prober: Prober, failed: Probe) -> Probe | None:
    """A patient probe at the place of one that failed. None if no specimen is in view."""
    specimen = _Specimen(microscope, prober, failed.centre)
    if not specimen.in_view:
        return None
    patient = prober.again(failed, patient=True)
    if stuck := specimen.stuck_axes(patient):
        raise Stuck(
            f"The stage reports moves along {stuck}, but the picture stays where it is.",
            "Check that the stage's motors are on and coupled to it, and that the slide is "
            "clipped into its holder.",
        )
    return prober.recentred(patient, patient=True)


def turn_deg(matrix: Matrix, other: Matrix) -> float:
    """The larger angle between the two transforms' axes. A mirroring gives 90° or more."""
    ratios = ((1, 1j) @ np.array(matrix)) / ((1, 1j) @ np.array(other))
    return math.degrees(np.abs(np.angle(ratios)).max())


def _measured(prober: Prober, model: StageModel, probe: Probe) -> Measurement | None:
    if not (steps := prober.agreeing(probe)):
        return None
    frames = [probe.centre, *probe.frames.values()]
    return Measurement(steps, Fit(model.geometry, steps).solve(), frames)


def _surprises(found: Estimate, model: StageModel, expected: Matrix | None) -> bool:
    rescaled = abs(found.pixel_um - pixel_size_um(model.geometry.pixel_to_um)) > found.doubt_um
    return rescaled or bool(expected and turn_deg(found.pixel_to_um, expected) > TURN_TOLERANCE_DEG)


def _objection(
    microscope: Microscope, found: Estimate, expected: Matrix | None
) -> Misplaced | None:
    stated_um, calibration = microscope.pixel_um, microscope.calibration
    calibrated = calibration is not None and calibration.pixel_to_um is not None
    if abs(found.pixel_um - stated_um) > SCALE_TOLERANCE * stated_um + found.doubt_um / 2:
        source = "the calibration has" if calibrated else "is configured"
        return Misplaced(
            f"The picture moves {stated_um / found.pixel_um:.2f} times as far as the stage "
            f"reports. Either the pixel size is {found.pixel_um:.3g} µm and not the "
            f"{stated_um:.3g} µm that {source}, or the stage travels "
            f"{100 * stated_um / found.pixel_um:.0f} % of what it reports.",
            "Check the objective, the camera's adapter and its binning, and the stage's step size. "
            "If the stage is right, run `smearscan calibrate` and scan into a new case.",
        )
    if expected and (angle := turn_deg(found.pixel_to_um, expected)) > TURN_TOLERANCE_DEG:
        return turned_camera(angle, calibrated)
    return None


def turned_camera(angle_deg: float, calibrated: bool) -> Misplaced:
    since = "the calibration" if calibrated else "this case was begun"
    return Misplaced(
        f"The camera has been turned or mirrored since {since}, by {angle_deg:.0f}°.",
        "Turn it back and fasten it, or run `smearscan calibrate` and scan into a new case.",
    )


def _unfollowed(microscope: Microscope, prober: Prober, probe: Probe) -> Unfollowed:
    seen = {
        "xy"[way // 2]: np.hypot(*step.shift_px) * microscope.pixel_um
        for way, step in probe.steps.items()
    }
    moved = " and ".join(f"{um:.0f} µm along {axis}" for axis, um in seen.items())
    return Unfollowed(
        f"The picture does not follow the stage: moves of {prober.step_um:.0f} µm "
        f"{f'shift it by {moved}' if moved else 'lose it'}.",
        "Check the stage's couplings and step sizes, the slide's clip, that the objective is that "
        "of the pixel size and the calibration, and that the camera gives fresh frames.",
    )


def _runs_behind(prober: Prober, patient: Probe, quick: Probe) -> bool:
    late = [
        way not in quick.steps
        or np.hypot(*(quick.steps[way].shift_px - step.shift_px)) > 0.3 * prober.step_px
        for way, step in patient.steps.items()
    ]
    return sum(late) >= 2


class _Specimen:
    """What fades out of focus. Dust on the sensor, which also stays in place, does not."""

    def __init__(self, microscope: Microscope, prober: Prober, centre: Frame) -> None:
        self._background = Background(microscope.shape, microscope.pixel_um)
        self._span_um = np.diag(microscope.shape[::-1]) * microscope.pixel_um
        place_um = np.array([centre.x_um, centre.y_um])
        away_um = centre.z_um - microscope.stage.towards_slide * DEFOCUS_UM
        self._glass = self._background.light(prober.look(place_um, away_um, patient=True)[0].pixels)
        first = self._tile(prober.look(place_um, centre.z_um, patient=True)[0])
        second = self._tile(microscope.snap())
        # Noise, flicker or a test pattern differs from frame to frame.
        self.in_view = first.shows_specimen and (
            np.corrcoef(first.darkness.ravel(), second.darkness.ravel())[0, 1] > 0.9
        )

    def stuck_axes(self, probe: Probe) -> str:
        centre = self._tile(probe.centre)
        moved = [way for way, at in probe.frames.items() if not repeats(centre, self._tile(at))]
        tried, free = (np.abs(WAYS[list(ways)]).any(axis=0) for ways in (probe.frames, moved))
        return " and ".join(axis for axis, stuck in zip("xy", tried & ~free, strict=True) if stuck)

    def _tile(self, frame: Frame) -> Tile:
        darkness = darkness_against(self._background.light(frame.pixels), self._glass)
        return Tile(darkness, np.zeros(2), self._span_um)
