"""The slide's focus surface: Gaussian-process regression on the nearest measured heights.

Kernels of several roughnesses are averaged by their marginal likelihood at each place, so the
predicted error grows near a step or a bubble.
"""

from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import product

import numpy as np

from smearscan.drivers.focus.spectra import Floats

NEIGHBOURS = 28
CELL_MM = 0.5
ANCHOR_CELL_MM = 2.0
TILT_UM_MM = 4.0
DRIFT_UM_FRAME = 0.001
"""Frames serve as the clock: about 0.4 µm a minute."""
OFF_SURFACE_SPAN_UM = 30.0
"""Some objects lie anywhere within about 15 µm of the surface."""
MOST_OUTLIERS = 3
ROUGHNESS = np.array(
    [  # Size of the waves in µm, their reach in mm, scatter between fields in µm, prior weight.
        (1.5, 2.0, 0.03, 1.0),
        (3.0, 2.0, 0.04, 2.0),
        (3.0, 1.4, 0.05, 3.0),
        (3.0, 1.0, 0.07, 2.0),
        (3.0, 0.7, 0.10, 1.0),
        (3.0, 0.4, 0.20, 0.5),
        (3.0, 1.4, 0.40, 0.2),
        (4.0, 0.3, 1.00, 0.2),
    ]
)

Sample = tuple[float, float, float, float, float, float]
"""x and y in mm, the time in frames, the height and its error in µm, and its outlier prior."""


@dataclass(frozen=True)
class HeightEstimate:
    """A focus height with its standard error."""

    z_um: float
    error_um: float
    slope: tuple[float, float] = (0.0, 0.0)
    """In µm of height for each µm along x and y."""


class FocusSurface:
    """Adding a height and predicting one take the same time however many are held."""

    def __init__(self) -> None:
        self._cells: defaultdict[tuple[int, int], deque[Sample]] = defaultdict(
            lambda: deque(maxlen=16)
        )
        self._anchors: dict[tuple[int, int], Sample] = {}
        self._latest: deque[Sample] = deque(maxlen=3)
        self.support = 0.0
        """How many objects were seen to lie on it. While they are few, they may all float."""

    def add(
        self, x_um: float, y_um: float, time: int, height: HeightEstimate, outlier_prior: float = 0
    ) -> None:
        """`time` counts frames. `outlier_prior` is the chance of an object off the surface."""
        sample = (
            x_um / 1000,
            y_um / 1000,
            float(time),
            height.z_um,
            height.error_um,
            outlier_prior,
        )
        self._cells[_cell(sample, CELL_MM)].append(sample)
        self._latest.append(sample)
        anchor = self._anchors.get(_cell(sample, ANCHOR_CELL_MM))
        if anchor is None or height.error_um <= max(anchor[4], 0.25):
            self._anchors[_cell(sample, ANCHOR_CELL_MM)] = sample

    def predict(self, x_um: float, y_um: float, time: int) -> HeightEstimate | None:
        """The height at a place and a time in frames. None until a height has been added."""
        if not self._latest:
            return None
        samples = self._near((x_um / 1000, y_um / 1000))
        step_mm = 0.1
        asked = np.array([(0, 0, 0), (step_mm, 0, 0), (0, step_mm, 0)], float)
        points = np.vstack([samples[:, :3] - (x_um / 1000, y_um / 1000, time), asked])
        level, count = float(samples[0, 3]), len(samples)
        covariance = _covariance(points)
        known = covariance[:, :count, :count] + np.diag(samples[:, 4] ** 2)
        heights, between = samples[:, 3] - level, covariance[:, :count, count:]
        inverse, weights = _without_outliers(known, heights, samples[:, 5])
        shares = inverse @ between
        means = heights @ shares
        variances = covariance[:, count, count] - (between * shares)[..., 0].sum(axis=1)
        here, east, north = (weights @ means).tolist()
        variance = float(weights @ (np.maximum(variances, 0) + (means[:, 0] - here) ** 2))
        slope = (east - here) / step_mm / 1000, (north - here) / step_mm / 1000
        return HeightEstimate(level + here, variance**0.5, slope)

    def _near(self, place_mm: tuple[float, float]) -> Floats:
        """(N, 6) samples: the nearest and most precise first, and the latest, for the drift."""
        column, row = _cell(place_mm, CELL_MM)
        found = set(self._anchors.values())
        for cell in product(range(column - 3, column + 4), range(row - 3, row + 4)):
            found.update(self._cells.get(cell, ()))
        samples = np.array([*self._latest, *sorted(found.difference(self._latest))])
        remoteness = np.hypot(*(samples[:, :2] - place_mm).T) + samples[:, 4]
        order = np.argsort(remoteness)
        return np.asarray(
            samples[order[(np.arange(len(order)) < NEIGHBOURS) | (order < len(self._latest))]]
        )


def _without_outliers(
    known: Floats, heights: Floats, outlier_priors: Floats
) -> tuple[Floats, Floats]:
    """The inverse covariance and the weight of each roughness.

    A doubtful height that its neighbours contradict is left out, by a rank-one update.
    """
    inverse, outlier_priors = np.linalg.inv(known), outlier_priors.copy()
    fit = heights @ inverse @ heights + np.linalg.slogdet(known)[1]
    evidence = np.log(ROUGHNESS[:, 3]) - fit / 2
    for _ in range(MOST_OUTLIERS):
        precision = np.maximum(np.diagonal(inverse, axis1=1, axis2=2), 1e-12)
        neg_log_likelihood = (
            (inverse @ heights) ** 2 / precision + np.log(2 * np.pi / precision)
        ) / 2
        without = np.logaddexp.reduce(evidence[:, None] + neg_log_likelihood) - np.logaddexp.reduce(
            evidence
        )
        log_odds = np.where(
            outlier_priors > 0, without + np.log(outlier_priors / OFF_SURFACE_SPAN_UM + 1e-99), -9
        )
        if log_odds[worst := log_odds.argmax()] < 0 or (precision > 1e-9).sum(axis=1).min() < 4:
            break
        column = inverse[:, :, worst]
        inverse = inverse - column[:, :, None] * column[:, None] / precision[:, worst, None, None]
        evidence, outlier_priors[worst] = evidence + neg_log_likelihood[:, worst], 0
    weights = np.exp(evidence - evidence.max())
    return inverse, weights / weights.sum()


def _cell(place_mm: tuple[float, ...], side_mm: float) -> tuple[int, int]:
    return int(place_mm[0] // side_mm), int(place_mm[1] // side_mm)


def _covariance(points: Floats) -> Floats:
    """(roughness, point, point): a level, a tilt, a drift, Matérn 5/2 waves and scatter."""
    places, times = points[:, :2], points[:, 2]
    size_um, reach_mm, scatter_um = (ROUGHNESS[:, i, None, None] for i in range(3))
    apart = np.sqrt(5 * ((places[:, None] - places) ** 2).sum(axis=-1)) / reach_mm
    waves = size_um**2 * (1 + apart + apart**2 / 3) * np.exp(-apart)
    trend = 50.0**2 + TILT_UM_MM**2 * places @ places.T + DRIFT_UM_FRAME**2 * np.outer(times, times)
    return np.asarray(trend + waves + scatter_um**2 * np.eye(len(points)))
