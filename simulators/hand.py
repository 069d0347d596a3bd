"""A person at a manual stand."""

import math

import numpy as np

from smearscan.simulators.settings import START_UM
from smearscan.simulators.surface import FocalSurface
from smearscan.simulators.texture import Array

TREMOR_UM = 0.05
CREEP_UM = 0.3
JERK_S = 0.15


class Hand:
    """Pushes the slide part of a field at a time along wavering rows, sometimes back the way it
    came, then hunts for focus and pauses while the slide creeps. One pause in ten is left out of
    focus, and one push in ten is a jerk of up to three fields that no camera can follow."""

    def __init__(self, surface: FocalSurface, field_um: float, seed: int) -> None:
        self._surface, self._field_um = surface, field_um
        self._rng = np.random.default_rng([seed, 7])
        self._heading, self._left_in_row = 1, 8
        self._start = self._end = np.array([*START_UM, 0.0])
        self._start_s = self._end_s = 0.0
        self._plan = self._focus_and_pause(np.array(START_UM))

    def place_um(self, time_s: float) -> Array:
        """x, y and z at a time no earlier than the last one asked for."""
        while time_s >= self._end_s:
            self._plan = self._plan or self._next_push()
            self._start, self._start_s = self._end, self._end_s
            self._end, seconds = self._plan.pop(0)
            self._end_s += seconds
        share = max(time_s - self._start_s, 0) / (self._end_s - self._start_s)
        tremor = TREMOR_UM * np.array([math.sin(53 * time_s), math.sin(61 * time_s), 0])
        eased = share * share * (3 - 2 * share)
        return np.asarray(self._start + (self._end - self._start) * eased + tremor)

    def _next_push(self) -> list[tuple[Array, float]]:
        rng = self._rng
        self._left_in_row -= 1
        if self._left_in_row < 0:
            self._heading, self._left_in_row = -self._heading, int(rng.integers(6, 12))
            step = np.array([rng.normal(0, 0.15), rng.uniform(0.5, 1.0)])
        else:
            heading = -self._heading if rng.random() < 0.2 else self._heading
            step = np.array([heading * rng.uniform(0.4, 1.4), rng.normal(0, 0.12)])
        seconds = 0.3 + float(np.linalg.norm(step)) * rng.uniform(0.5, 1.1)
        if rng.random() < 0.1:
            step, seconds = np.array([rng.uniform(-3, 3), rng.uniform(-1.5, 0.5)]), JERK_S
        place = self._end[:2] + step * self._field_um
        return [(np.array([*place, self._end[2]]), seconds), *self._focus_and_pause(place)]

    def _focus_and_pause(self, place_um: Array) -> list[tuple[Array, float]]:
        rng, height_um = self._rng, self._surface.height_um(*place_um)
        miss_um = rng.uniform(1.5, 4) if rng.random() < 0.1 else rng.normal(0, 0.2)
        past = np.array([*place_um, height_um + rng.normal(0, 1.2)])
        rest = np.array([*place_um, height_um + miss_um])
        crept = rest + np.append(rng.normal(0, CREEP_UM, 2), 0)
        return [(past, rng.uniform(0.2, 0.4)), (rest, 0.3), (crept, rng.uniform(0.5, 1.2))]
