"""Multinomial logistic regression in which an example may belong to any of several classes."""

import numpy as np
from scipy.special import log_softmax, logsumexp

from smearscan.pipelines.descent import descend
from smearscan.pipelines.field import Floats, Image


def logistic_regression(
    vectors: Floats, admitted: Image, sample_weights: Image, penalty: float
) -> Floats:
    """The (D + 1, classes) weights and bias, under an L2 penalty.

    `vectors` is (N, D), `admitted` (N, classes) of bool, and `sample_weights` (N,).
    """
    classes, middle = admitted.shape[1], vectors.mean(axis=0)
    spread = np.sqrt(vectors.var(axis=0).sum())
    inputs = np.column_stack([(vectors - middle) / spread, np.full(len(vectors), 0.5, np.float32)])
    barred = np.where(admitted, 0, -np.inf)

    def cost(flat: Image) -> tuple[float, Image]:
        logs = log_softmax(inputs @ flat.reshape(-1, classes).astype(np.float32), axis=1)
        likelihoods = logsumexp(logs + barred, axis=1, keepdims=True)
        errors = sample_weights[:, None] * (np.exp(logs) - np.exp(logs + barred - likelihoods))
        value = penalty * (flat @ flat) / 2 - sample_weights @ likelihoods[:, 0]
        return value, (inputs.T @ errors.astype(np.float32)).ravel() + penalty * flat

    fitted = descend(cost, inputs.shape[1] * classes, maxiter=120).reshape(-1, classes)
    weights = fitted[:-1] / spread
    return np.asarray(np.vstack([weights, 0.5 * fitted[-1] - middle @ weights]), np.float32)
