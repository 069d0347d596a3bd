"""The choice of a readable rule on diagnosed cases, and its cross-validation.

The family of rules: suspicious with at least k nuclei from one DNA content upwards, or with at
least a share of nuclei from another. Every fold chooses its rule from its training cases alone.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_cdt
from sklearn.model_selection import StratifiedKFold

from smearscan.configs.dna_profile import Criterion
from smearscan.pipelines.dna.peaks import Mask, Values

EVENT_C = (4.4, 4.6, 4.8, 5.0, 5.2, 5.5, 6.0, 9.0)
EVENTS = (1, 2, 3, 4, 6)
SHARE_C = (2.5, 3.0, 3.5, 4.0)
PERCENT = (0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0)
SHARE_NUCLEI = 10
FOLDS = 10

COUNTS = [Criterion(from_c=c, nuclei=k) for c, k in product(EVENT_C, EVENTS)]
SHARES = [Criterion(from_c=c, percent=p, nuclei=SHARE_NUCLEI) for c, p in product(SHARE_C, PERCENT)]


class RuleFamily:
    def __init__(self, cases: Sequence[Values], carcinoma: Mask) -> None:
        self.carcinoma = carcinoma
        self.counts = _meets(cases, COUNTS)
        self.shares = _meets(cases, SHARES)

    def choose(self, cases: NDArray[np.intp]) -> tuple[int, int]:
        """Places in `COUNTS` and `SHARES`. Each half is chosen to stand alone."""
        truth = self.carcinoma[cases]
        counts, shares = self.counts[:, cases], self.shares[:, cases]
        youden = counts[:, truth].mean(axis=1) - counts[:, ~truth].mean(axis=1)
        # The share only backs the count up, so it may raise no false alarm of its own, and keeps
        # one step away from any that does.
        harmless = ~shares[:, ~truth].any(axis=1).reshape(len(SHARE_C), len(PERCENT))
        clearance = distance_transform_cdt(harmless).ravel()
        gain = shares[:, truth].mean(axis=1) + np.minimum(clearance, 2)
        best = np.flatnonzero(youden == youden.max())
        return int(best[len(best) // 2]), int(gain.argmax())

    def rule(self) -> tuple[Criterion, Criterion]:
        count, share = self.choose(np.arange(len(self.carcinoma)))
        return COUNTS[count], SHARES[share]

    def cross_validate(self, seed: int) -> Mask:
        """Whether each case is suspicious by a rule that was chosen without it."""
        called = np.zeros(len(self.carcinoma), bool)
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
        for train, test in folds.split(called, self.carcinoma):
            count, share = self.choose(train)
            called[test] = self.counts[count, test] | self.shares[share, test]
        return called


def _meets(cases: Sequence[Values], criteria: Sequence[Criterion]) -> Mask:
    return np.array(
        [
            [np.count_nonzero(case >= each.lowest_c) >= each.needed(len(case)) for case in cases]
            for each in criteria
        ]
    )
