"""Whether nuclei come in two sizes, by a Gaussian mixture on the logarithm of their areas."""

import numpy as np

from smearscan.pipelines.dna.peaks import Values

LEAST_RATIO = 1.7
LEAST_GAP = 2.7
"""In standard deviations. The sizes in one stemline are not quite log-normal."""
LEAST_DEVIANCE = 7.0
"""Twice the gain in log-likelihood. One size seldom gives this by chance."""
_STRAY_BELOW, _STRAY_ABOVE = 0.01, 0.05
"""The likelihood of what is neither kind. Most are blurred nuclei, which look larger."""
_LEAST_SPREAD = 0.12


def two_sizes(area: Values) -> tuple[float, float] | None:
    """The smaller and the larger usual area, or None if one size explains them."""
    sizes = np.log(area)
    low, middle, high = np.quantile(sizes, (0.02, 0.5, 0.75))
    _, _, alone = _fitted(sizes, np.array([middle]))
    (small, large), spread, mixed = _fitted(sizes, np.array([low, high]))
    apart = large - small > max(np.log(LEAST_RATIO), LEAST_GAP * spread)
    if not apart or 2 * (mixed - alone) < LEAST_DEVIANCE:
        return None
    return float(np.exp(small)), float(np.exp(large))


def _fitted(sizes: Values, means: Values) -> tuple[Values, float, float]:
    """The means, their common spread and the log-likelihood, by expectation-maximisation."""
    shares, spread = np.full(len(means), 1 / len(means)), 0.25
    stray = np.where(sizes > np.median(sizes), _STRAY_ABOVE, _STRAY_BELOW)
    for _ in range(25):
        squares = (sizes[:, None] - means) ** 2
        parts = shares * np.exp(-squares / (2 * spread**2)) / (spread * np.sqrt(2 * np.pi))
        likelihood = parts.sum(1) + stray
        weights = parts / likelihood[:, None] + 1e-12
        shares, means = weights.sum(0) / weights.sum(), sizes @ weights / weights.sum(0)
        spread = max(float(np.sqrt((weights * squares).sum() / weights.sum())), _LEAST_SPREAD)
    return means, spread, float(np.log(likelihood).sum())
