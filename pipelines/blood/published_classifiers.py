"""The paper's polynomial SVM and 400-200 network: normal against blast, from sixteen features."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.special import expit

from smearscan.pipelines.field import Image

WEIGHTS = Path(__file__).with_name("published_classifiers.npz")
SVM_DEGREE = 5


class PublishedClassifier:
    def __init__(self, name: str, arrays: Mapping[str, Image] | None = None) -> None:
        """`name` is `published-svm` or `published-network`. The shipped `arrays` are the default."""
        self._name = name
        if arrays is None:
            with np.load(WEIGHTS) as stored:
                arrays = dict(stored)
        self._arrays = arrays

    def identity(self) -> dict[str, str]:
        digest = hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()
        return {"classifier": self._name, "classifier_sha256": digest}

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
