"""A bundle's classifier head: from the network's vector of a cell to its classes' probabilities.

A cell's descriptor is its (D,) vector, and then the masks' log odds of a smudge cell.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from smearscan.pipelines.bundle import Bundle, implementation
from smearscan.pipelines.field import Floats


@dataclass(frozen=True)
class CallRule:
    """How a head's probabilities become a call."""

    orientations: int
    """In how many a cell is seen, if the first leaves a doubt."""
    sure: float
    """A call of lower probability is unsure."""
    blast: float
    """From here a cell is a blast, even if another label is likelier."""
    possible_blast: float
    debris: float
    """From here an object is no leukocyte."""
    basophil_debris: float
    """And from here one that looks most like a basophil, as precipitated stain does."""
    smoothable: bool
    """Its vectors cluster by class, so a cell keeps its vector and probabilities."""

    def debris_limit(self, label: str) -> float:
        return self.basophil_debris if label == "basophil" else self.debris


HEADS = {
    "": CallRule(
        orientations=4,
        sure=0.85,
        blast=0.5,
        possible_blast=0.1,
        debris=0.7,
        basophil_debris=0.7,
        smoothable=False,
    ),
    "blast-first": CallRule(
        orientations=1,
        sure=0.9,
        blast=0.3,
        possible_blast=0.05,
        debris=0.5,
        basophil_debris=0.1,
        smoothable=True,
    ),
}
"""By the manifest's `head`, which release 0.1.0's bundle leaves empty."""


@dataclass(frozen=True)
class ShippedHead:
    """A linear head over vectors of length D, with exemplars of its training set."""

    classes: tuple[str, ...]
    rule: CallRule
    weights: Floats
    """(D, classes). With `bias`, it gives calibrated logits."""
    bias: Floats
    debris: Floats
    """D weights and a bias: the logit, beside the classes', of being no leukocyte at all."""
    smudge: Floats | None
    """Weights of `MASK_FEATURES`, and a bias, if the head heeds the finder's masks."""
    exemplars: Floats
    """(N, D) vectors of training cells under many stains. They define what is familiar, and are
    rehearsed against forgetting when a laboratory adapts the head."""
    exemplar_classes: NDArray[np.intp]
    """(N,) indices into `classes`."""
    least_similarity: float
    """A cell whose cosine similarity to every exemplar is below this is unfamiliar."""
    fingerprints: frozenset[str]

    def logits(self, vectors: Floats) -> Floats:
        """(..., D) to (..., classes)."""
        return vectors @ self.weights + self.bias

    def probabilities(self, vectors: Floats) -> Floats:
        return np.asarray(softmax(self.logits(vectors), axis=-1))

    def debris_probability(self, vector: Floats) -> float:
        logits = np.append(self.logits(vector), np.append(vector, 1) @ self.debris)
        return float(softmax(logits)[-1])


@cache
def shipped_head(bundle: Bundle) -> ShippedHead:
    stored = bundle.arrays("head")
    return ShippedHead(
        bundle.manifest.labels,
        implementation(bundle.manifest.head, HEADS),
        stored["weights"],
        stored["bias"],
        stored["debris"],
        stored.get("smudge"),
        stored["vectors"].astype(np.float32),
        stored["labels"].astype(np.intp),
        float(stored["least_likeness"]),
        frozenset(stored["fingerprints"].astype(str).tolist()),
    )


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6))
