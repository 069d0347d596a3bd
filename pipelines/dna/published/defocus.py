"""The published defocus classifier: a grid search, then ten nearest neighbours on four features.

`grids` holds one row of `measure_grids` for each specimen of a gold standard.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smearscan.configs.errors import UserError
from smearscan.pipelines.bundle import Arrays, Bundle
from smearscan.pipelines.dna.published.defocus_features import FEATURES, Setting
from smearscan.pipelines.field import Floats

NEIGHBOURS = 10
TUNING_SET = (33, 86)
"""Focused and defocused nuclei in the grid search, as published."""
_SETTINGS = [setting for feature in FEATURES for setting in feature.grid]
_STARTS = np.cumsum([0, *(len(feature.grid) for feature in FEATURES)])


def nearest_neighbour_rate(values: Floats, blurred: NDArray[np.bool_]) -> float:
    """The share of objects whose nearest other object is of their class. A tie counts in part."""
    distances = np.abs(values[:, None] - values)
    np.fill_diagonal(distances, np.inf)
    nearest = distances == distances.min(axis=1, keepdims=True)
    return float(np.mean((nearest & (blurred[:, None] == blurred)).sum(1) / nearest.sum(1)))


@dataclass(frozen=True)
class Tuned:
    column: int
    rate: float

    @property
    def setting(self) -> Setting:
        return _SETTINGS[self.column]


def tune(grids: Floats, offsets_um: Floats) -> list[Tuned]:
    """Each feature's best setting on a small sample; of equals, the nearest to the published."""
    rng, blurred = np.random.default_rng(0), offsets_um > 0
    pools = np.flatnonzero(~blurred), np.flatnonzero(blurred)
    rows = np.hstack([rng.permutation(p)[:n] for p, n in zip(pools, TUNING_SET, strict=True)])
    best = []
    for feature, start in zip(FEATURES, _STARTS[:-1], strict=True):
        distances = np.abs(np.subtract(feature.grid, feature.published)).sum(axis=1)
        tried = [
            Tuned(column, nearest_neighbour_rate(grids[rows, column], blurred[rows]))
            for column in (start + distances.argsort(kind="stable")).tolist()
        ]
        best.append(max(tried, key=lambda tuned: tuned.rate))
    return best


def enough(offsets_um: Floats) -> bool:
    return min(int(np.sum(offsets_um > 0)), int(np.sum(offsets_um == 0))) >= NEIGHBOURS


@dataclass(frozen=True)
class NeighbourClassifier:
    columns: NDArray[np.int64]
    features: Floats
    offsets_um: Floats

    @classmethod
    def fit(cls, grids: Floats, offsets_um: Floats) -> "NeighbourClassifier":
        if not enough(offsets_um):
            raise UserError(
                f"The published classifier needs {NEIGHBOURS} nuclei in focus and {NEIGHBOURS} "
                "that are 20 µm or more from it. Collect more with `smearscan calibrate defocus`."
            )
        columns = np.array([tuned.column for tuned in tune(grids, offsets_um)], np.int64)
        return cls(columns, grids[:, columns], offsets_um)

    @property
    def settings(self) -> tuple[Setting, ...]:
        return tuple(_SETTINGS[column] for column in self.columns)

    def vote(self, features: Floats) -> tuple[Floats, Floats]:
        """The share of each row's neighbours that are defocused, and their mean offset in µm."""
        spread = self.features.std(axis=0, dtype=float) + 1e-12  # else AD contour alone decides
        rows, known = features / spread, self.features / spread
        distances = (known**2).sum(axis=1) - 2 * rows @ known.T
        nearest = self.offsets_um[distances.argpartition(NEIGHBOURS - 1)[:, :NEIGHBOURS]]
        return (nearest > 0).mean(axis=1), nearest.mean(axis=1)

    def rejects(self, grids: Floats) -> NDArray[np.bool_]:
        """A tied vote rejects."""
        return self.vote(grids[:, self.columns])[0] >= 0.5

    def arrays(self) -> Arrays:
        return {f"published.{name}": array for name, array in vars(self).items()}


def published_classifier(bundle: Bundle, arrays: Arrays) -> NeighbourClassifier:
    """The one in a model's arrays, or else the bundle's. `ValueError` if it is malformed."""
    adapted = any(name.startswith("published.") for name in arrays)
    source = arrays if adapted else bundle.arrays("published_defocus")
    columns, features, offsets_um = (
        source.get(f"published.{name}", np.zeros(0))
        for name in ("columns", "features", "offsets_um")
    )
    if (
        features.shape != (*offsets_um.shape, len(FEATURES))
        or offsets_um.ndim != 1
        or not enough(offsets_um)
        or np.searchsorted(_STARTS, columns, "right").tolist() != [1, 2, 3, 4]
    ):
        raise ValueError("not a published classifier")
    return NeighbourClassifier(columns.astype(np.int64), features, offsets_um)
