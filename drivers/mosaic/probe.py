"""Four short moves around a focused field, and how far the picture followed each."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from smearscan.drivers.frame import Frame
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.mosaic.stage_model import Fit, StageModel, StageReading, StageStep
from smearscan.drivers.mosaic.tiles import Background, Floats
from smearscan.drivers.registration import shift_between

STEP_SHARE = 0.35
"""Of the field's short side."""
WAYS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])
"""In this order each axis is crossed from both sides, which tells backlash from the transform."""
LEAST_CONFIDENCE = 0.4
MOST_BACKLASH_UM = 15.0
PATIENT_FRAMES = 4
"""By the last of these, a camera that runs behind has caught up."""


@dataclass(frozen=True)
class Probe:
    centre: Frame
    frames: dict[int, Frame]
    steps: dict[int, StageStep]
    """With `frames`, by the index of the way. A move that was not matched has no step."""


class Prober:
    def __init__(self, microscope: Microscope, model: StageModel) -> None:
        self._microscope, self._model = microscope, model
        self.step_px = STEP_SHARE * min(microscope.shape)
        self.step_um = self.step_px * microscope.pixel_um

    def probe(self, centre: Frame, patient: bool = False) -> Probe:
        """The stage stands at `centre`. A `patient` probe waits out any lag, at every place."""
        here_um = np.array([centre.x_um, centre.y_um])
        first = self._model.follow(centre)
        if (np.abs(first.heading) < 1).any():
            self.look(here_um - self.step_um, centre.z_um)
            centre, first = self.look(here_um, centre.z_um, patient)
        frames, readings = {}, {}
        for way, target_um in enumerate(here_um + WAYS * self.step_um):
            if self._microscope.limits.reaches(*target_um):
                frames[way], readings[way] = self.look(target_um, centre.z_um, patient)
        shifts = self._shifts_px(centre, frames)
        return Probe(
            centre, frames, {at: StageStep(first, readings[at], shifts[at]) for at in shifts}
        )

    def _shifts_px(self, centre: Frame, frames: dict[int, Frame]) -> dict[int, Floats]:
        """Matched on the specimen alone, without what stays with the camera."""
        background = Background(self._microscope.shape, self._microscope.pixel_um)
        lights = [background.light(frame.pixels) for frame in (centre, *frames.values())]
        for light in lights:
            background.add(light)
        first, *others = (255 - background.darkness(light) for light in lights)
        scale = self._model.size_px / first.shape[::-1]
        found = [shift_between(first, other, self.step_px / 5 / scale[0]) for other in others]
        return {
            way: -scale * shift
            for way, (*shift, confidence) in zip(frames, found, strict=True)
            if confidence >= LEAST_CONFIDENCE
        }

    def recentred(self, probe: Probe, patient: bool = False) -> Probe:
        """Where a lone cell left the picture on some moves, probe again nearer to it."""
        if self.agreeing(probe) or not (way := WAYS[list(probe.steps)].sum(axis=0)).any():
            return probe
        centre = probe.centre
        place_um = np.array([centre.x_um, centre.y_um]) + way * self.step_um
        return self.probe(self.look(place_um, centre.z_um, patient)[0], patient)

    def again(self, probe: Probe, patient: bool = False) -> Probe:
        centre = probe.centre
        place_um = np.array([centre.x_um, centre.y_um])
        self.look(place_um - self.step_um, centre.z_um)
        return self.probe(self.look(place_um, centre.z_um, patient=True)[0], patient)

    def agreeing(self, probe: Probe) -> list[StageStep]:
        """All four steps or, since one may be a false match, three that one geometry explains.

        Two would not do: the frames of a camera that runs behind hold two that look like a turn.
        """
        within_um = max(3.0, 0.06 * self.step_um)
        for ways in (*combinations(probe.steps, 4), *combinations(probe.steps, 3)):
            if any(
                self._mirrors_its_opposite(probe, way) for way in probe.steps if way not in ways
            ):
                continue
            steps = [probe.steps[way] for way in ways]
            found = Fit(self._model.geometry, steps).solve()
            play_um = np.abs(found.values[4:]).max()
            if max(map(found.miss_um, steps)) <= within_um and play_um <= MOST_BACKLASH_UM:
                return steps
        return []

    def _mirrors_its_opposite(self, probe: Probe, way: int) -> bool:
        """Then it is no false match, however ill it suits the other axis."""
        both_px = probe.steps[way].shift_px + probe.steps[way ^ 1].shift_px
        return bool(np.hypot(*both_px) * self._microscope.pixel_um < MOST_BACKLASH_UM)

    def look(
        self, place_um: Floats, z_um: float, patient: bool = False
    ) -> tuple[Frame, StageReading]:
        microscope, limits = self._microscope, self._microscope.limits
        microscope.move_to(*limits.nearest_xy(*place_um.tolist()), limits.nearest_z(z_um))
        for _ in range(PATIENT_FRAMES if patient else 1):
            frame = microscope.snap()
        return frame, self._model.follow(frame)
