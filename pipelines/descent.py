"""The minimum of a smooth cost, for fitting linear models."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

Weights = NDArray[np.float64]


def descend(cost: Callable[[Weights], tuple[float, Weights]], size: int, **options: int) -> Weights:
    """By L-BFGS from zeros. `cost` gives its value and its (size,) gradient."""
    # NumPy and SciPy each bring a BLAS, and their idle threads take the cores from each other.
    with threadpool_limits(1, "blas"):
        found = minimize(cost, np.zeros(size), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x)
