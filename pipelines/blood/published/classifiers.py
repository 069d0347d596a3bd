"""The paper's polynomial SVM and 400-200 network: normal against blast, from sixteen features."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from smearscan.pipelines.field import Image

SVM_DEGREE = 5


def part_role(finder: str) -> str:
    """Features depend on the outlines, so each finder has classifiers fitted to its own."""
    return f"published_on_{finder}_finder"


class BlastClassifier:
    def __init__(self, name: str, arrays: Mapping[str, Image]) -> None:
        """`name` is `published-svm` or `published-network`."""
        self._name, self._arrays = name, arrays

    def blast_probability(self, features: Image) -> Image:
        """From (N, 16) features to scores from 0 to 1. They rank cells but are not calibrated."""
        arrays = self._arrays
        # Clipped, since a fifth-degree polynomial runs wild beyond its data.
        signal = ((features - arrays["lowest"]) / arrays["span"]).clip(0, 1)
        if self._name == "published-svm":
            kernel = (signal @ arrays["support"].T) ** SVM_DEGREE
            return np.asarray(expit(kernel @ arrays["dual"] + arrays["intercept"]))
        for layer in range(2):
            signal = expit(signal @ arrays[f"weights{layer}"] + arrays[f"bias{layer}"])
        normal, blast = (signal @ arrays["weights2"] + arrays["bias2"]).T
        return np.asarray(((1 + blast - normal) / 2).clip(0, 1))
