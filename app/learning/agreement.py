"""How well two sets of calls agree."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from smearscan.pipelines.statistics import share_text

RESAMPLES = 2000
LEAST_CASES_TO_RESAMPLE = 5
Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Share:
    count: int
    total: int

    @classmethod
    def of(cls, truths: "pd.Series[bool]") -> Self:
        return cls(int(truths.sum()), len(truths))

    @property
    def text(self) -> str:
        return share_text(self.count, self.total)


def confusion(calls: pd.DataFrame, names: list[str]) -> Counts:
    """Rows are the `truth` column, and columns the `call` column, in the order of `names`."""
    counts, index = np.zeros((len(names), len(names)), np.int64), pd.Index(names)
    rows, columns = (index.get_indexer(pd.Index(calls[side])) for side in ("truth", "call"))
    np.add.at(counts, (rows, columns), 1)
    return counts


def class_shares(counts: Counts, place: int) -> tuple[Share, Share, Share]:
    """Sensitivity, specificity and positive predictive value of one class."""
    hits, true, called = counts[place, place], counts[place].sum(), counts[:, place].sum()
    others = counts.sum() - true
    pairs = (hits, true), (others - called + hits, others), (hits, called)
    sensitivity, specificity, predictive = (Share(int(k), int(n)) for k, n in pairs)
    return sensitivity, specificity, predictive


def kappa(counts: NDArray[np.integer]) -> NDArray[np.float64]:
    """Cohen's kappa over the last two axes. NaN where both sides used one class only."""
    shares = counts / counts.sum(axis=(-2, -1), keepdims=True)
    chance = (shares.sum(axis=-1) * shares.sum(axis=-2)).sum(axis=-1)
    beyond = np.trace(shares, axis1=-2, axis2=-1) - chance
    return np.asarray(beyond / np.where(chance < 1, 1 - chance, np.nan))


def kappa_interval(by_case: Counts) -> tuple[float, float]:
    """A 95 % bootstrap interval from (cases, K, K) counts: by case if there are enough."""
    random, cases, pooled = np.random.default_rng(0), len(by_case), by_case.sum(axis=0)
    if cases >= LEAST_CASES_TO_RESAMPLE:
        times = random.multinomial(cases, np.full(cases, 1 / cases), RESAMPLES)
        drawn = np.tensordot(times, by_case, 1)
    else:
        drawn = random.multinomial(pooled.sum(), pooled.ravel() / pooled.sum(), RESAMPLES)
    values = pd.Series(kappa(drawn.reshape(RESAMPLES, *pooled.shape)))
    return float(values.quantile(0.025)), float(values.quantile(0.975))


def limits_of_agreement(differences: "pd.Series[float]") -> tuple[float, float, float]:
    """Bland and Altman's bias, and its lower and upper limits. The limits need two cases."""
    bias, spread = float(differences.mean()), 1.96 * float(differences.std())
    return bias, bias - spread, bias + spread
