"""The classifier head: from the network's vector of a cell to its label."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from smearscan.pipelines.bundle import Arrays, Bundle
from smearscan.pipelines.field import Floats

SURE = 0.85
"""A call of lower probability is unsure."""
POSSIBLE_BLAST = 0.1
LOCAL_LEAD = 0.02
"""The margin of cosine similarity by which a laboratory's exemplar overrules a protected label."""
POSSIBLE_DEBRIS, SURE_DEBRIS = 0.2, 0.7


@dataclass(frozen=True)
class Call:
    label: str
    confidence: float
    unsure: bool
    blast_probability: float
    possible_blast: bool
    debris: bool
    features: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class ShippedHead:
    """A bundle's linear head over vectors of length D, with exemplars of its training set."""

    labels: tuple[str, ...]
    weights: Floats
    """(D, labels). With `bias`, it gives calibrated logits."""
    bias: Floats
    debris: Floats
    """D weights and a bias: the logit, beside the labels', of being no cell at all."""
    exemplars: Floats
    """(N, D) vectors of training cells under many stains. They define what is familiar, and are
    rehearsed against forgetting when a laboratory adapts the head."""
    exemplar_labels: NDArray[np.intp]
    """(N,) indices into `labels`."""
    least_similarity: float
    """A cell whose cosine similarity to every exemplar is below this is unfamiliar."""
    fingerprints: frozenset[str]

    def probabilities(self, vectors: Floats) -> Floats:
        """(..., D) to (..., labels)."""
        return np.asarray(softmax(vectors @ self.weights + self.bias, axis=-1))

    def debris_probability(self, vector: Floats) -> float:
        logits = np.append(vector @ self.weights + self.bias, np.append(vector, 1) @ self.debris)
        return float(softmax(logits)[-1])

    def fits(self, adaptation: Arrays) -> bool:
        """Whether a laboratory's arrays have the shapes and labels of this head."""
        length, classes = self.weights.shape
        shapes = {name: array.shape for name, array in adaptation.items()}
        count = shapes.get("labels", ())[:1]
        wanted = {"weights": (length, classes), "bias": (classes,), "kept": (classes,)}
        return len(count) == 1 and shapes == wanted | {"known": (*count, length), "labels": count}


@cache
def shipped_head(bundle: Bundle) -> ShippedHead:
    stored = bundle.arrays("head")
    return ShippedHead(
        bundle.manifest.labels,
        stored["weights"],
        stored["bias"],
        stored["debris"],
        stored["vectors"].astype(np.float32),
        stored["labels"].astype(np.intp),
        float(stored["least_likeness"]),
        frozenset(stored["fingerprints"].astype(str).tolist()),
    )


class ClassifierHead:
    """The shipped head, with a laboratory's adaptation if there is one."""

    def __init__(self, shipped: ShippedHead, adaptation: Arrays | None = None) -> None:
        self._shipped, self._adaptation = shipped, adaptation
        self._blast = shipped.labels.index("blast")
        vectors, labels = [shipped.exemplars], [shipped.exemplar_labels]
        if adaptation:
            vectors.append(adaptation["known"])
            labels.append(adaptation["labels"])
        self._exemplars, self._labels = unit(np.vstack(vectors)), np.concatenate(labels)

    def probabilities(self, vectors: Floats) -> Floats:
        """(..., D) to (..., labels)."""
        shipped, arrays = self._shipped.probabilities(vectors), self._adaptation
        if not arrays:
            return shipped
        adapted = softmax(vectors @ arrays["weights"] + arrays["bias"], axis=-1)
        old, new = (each.argmax(axis=-1, keepdims=True) for each in (shipped, adapted))
        # A cell loses a label of which the laboratory gave no examples only if it is clearly
        # closer to one of the laboratory's cells than to any shipped exemplar of that label.
        similarity = unit(vectors) @ self._exemplars.T
        local = np.arange(len(self._exemplars)) >= len(self._shipped.exemplars)
        to_old, to_new = (
            np.where(among, similarity, -1).max(axis=-1, keepdims=True)
            for among in (~local & (self._labels == old), local & (self._labels == new))
        )
        return np.where(arrays["kept"][old] & (to_new < to_old + LOCAL_LEAD), shipped, adapted)

    def call(self, vector: Floats) -> Call:
        probabilities = self.probabilities(vector)
        best, blast = int(probabilities.argmax()), probabilities[self._blast]
        similarity = float((self._exemplars @ unit(vector)).max())
        # A blast by the shipped weights is shown, whatever the laboratory's adaptation says.
        shipped_blast = self._shipped.probabilities(vector).argmax() == self._blast
        debris = self._shipped.debris_probability(vector)
        unfamiliar = similarity < self._shipped.least_similarity or debris >= POSSIBLE_DEBRIS
        return Call(
            label=self._shipped.labels[best],
            confidence=float(probabilities[best]),
            unsure=bool(probabilities[best] < SURE or unfamiliar),
            blast_probability=float(blast),
            possible_blast=bool(blast >= POSSIBLE_BLAST or shipped_blast),
            debris=debris >= SURE_DEBRIS,
            features={"familiarity": similarity, "debris_probability": debris},
        )


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6))
