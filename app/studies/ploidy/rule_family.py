"""The choice of a readable rule on diagnosed cases, and its cross-validation.

Every rule of the family reads: suspicious with an aneuploid stemline, or with at least so many
nuclei, and such a share of them, from some DNA content upwards.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold

from smearscan.configs.dna_profile import Criterion
from smearscan.configs.dna_protocol import StemlineRules
from smearscan.pipelines.dna.peaks import Mask, Values
from smearscan.pipelines.dna.stemlines import find_populations

FOLDS = 10
FAMILY = [
    Criterion(from_c=c, nuclei=nuclei, percent=percent)
    for percent, nuclei, c in product(
        (0.0, 0.003, 0.01, 0.03, 0.1, 1.0),
        (1, 2, 3, 4, 6),
        (3.0, 3.6, 4.4, 4.6, 4.8, 5.0, 5.2, 5.5, 6.0, 9.0),
    )
]
"""Plainest first, which settles ties."""


class RuleFamily:
    def __init__(self, cases: Sequence[Values], carcinoma: Mask) -> None:
        self.carcinoma = carcinoma
        self.calls = np.array([_calls(case) for case in cases]).T

    def rule(self) -> Criterion:
        return FAMILY[self._choose(np.arange(len(self.carcinoma)))]

    def cross_validate(self, seed: int) -> Mask:
        """Whether each case is suspicious by a rule that was chosen without it."""
        called = np.zeros(len(self.carcinoma), bool)
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
        for train, test in folds.split(called, self.carcinoma):
            called[test] = self.calls[self._choose(train), test]
        return called

    def _choose(self, cases: NDArray[np.intp]) -> int:
        """The rule with the highest sum of sensitivity and specificity."""
        truth, calls = self.carcinoma[cases], self.calls[:, cases]
        return int((calls[:, truth].mean(axis=1) - calls[:, ~truth].mean(axis=1)).argmax())


def _calls(dna_c: Values) -> list[bool]:
    populations = find_populations(dna_c, StemlineRules())
    stemline = any(each.stemline and each.aneuploid for each in populations)
    return [
        stemline or int(np.count_nonzero(dna_c >= rule.lowest_c)) >= rule.needed(len(dna_c))
        for rule in FAMILY
    ]
