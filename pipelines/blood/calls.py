"""A cell's first call: its label, its subtype and the doubts about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from smearscan.configs.blood import LABEL_OF
from smearscan.pipelines.blood.adapted_head import adapted_head
from smearscan.pipelines.blood.head import ShippedHead, unit
from smearscan.pipelines.bundle import Arrays
from smearscan.pipelines.field import Floats

POSSIBLE_BLAST = 0.1
"""From this probability of its own, a cell's neighbours can make it a blast."""
POSSIBLE_DEBRIS = 0.2
PROBABILITY = "probability_"
"""Before a class's name, it names the feature that holds the first call's probability of it."""


@dataclass(frozen=True)
class Call:
    label: str
    subtype: str
    confidence: float
    """The probability of `label`."""
    unsure: bool
    blast_probability: float
    possible_blast: bool
    debris: bool
    features: dict[str, float] = field(default_factory=dict)
    embedding: Floats | None = None


class ClassifierHead:
    """The shipped head, with a laboratory's adaptation if there is one."""

    def __init__(self, shipped: ShippedHead, adaptation: Arrays | None = None) -> None:
        self._shipped, self.rule = shipped, shipped.rule
        self._adapted = adapted_head(shipped, adaptation) if adaptation else None
        self.label_of = {name: LABEL_OF[name] for name in shipped.classes}
        """The label of each class, in the order of the probabilities."""
        exemplars = [shipped.exemplars]
        if self._adapted:
            self.label_of |= self._adapted.added
            exemplars.append(self._adapted.known)
        self._exemplars = unit(np.vstack(exemplars))
        self._classes, self._parents = map(np.array, zip(*self.label_of.items(), strict=True))

    def probabilities(self, descriptors: Floats) -> Floats:
        """(N, D + 1) to (N, classes). The masks weigh on smudge cells, and never on blasts."""
        chances = (self._adapted or self._shipped).probabilities(descriptors[:, :-1])
        others = self._parents != "blast"
        weighed = chances * others * np.exp(descriptors[:, -1:] * (self._classes == "smudge"))
        before, after = (each.sum(axis=1, keepdims=True) for each in (chances * others, weighed))
        return np.where(others, weighed * before / np.maximum(after, 1e-30), chances)

    def label_probabilities(self, probabilities: Floats) -> dict[str, float]:
        """One cell's (classes,) probabilities, summed by label."""
        labels = dict.fromkeys(self.label_of.values())
        return {name: min(float(probabilities @ (self._parents == name)), 1.0) for name in labels}

    def call(self, descriptor: Floats) -> Call:
        vector, (probabilities,) = descriptor[:-1], self.probabilities(descriptor[None])
        chances = self.label_probabilities(probabilities)
        label = self.label(chances)
        finest = str(self._classes[np.where(self._parents == label, probabilities, -1).argmax()])
        similarity = float((self._exemplars @ unit(vector)).max())
        debris = self._shipped.debris_probability(vector)
        doubts = {"familiarity": similarity, "debris_probability": debris}
        # A blast by the shipped weights is shown, whatever the laboratory's adaptation says.
        shipped = np.zeros_like(probabilities)
        shipped[: len(self._shipped.classes)] = self._shipped.probabilities(vector)
        shipped_blast = self.label(self.label_probabilities(shipped)) == "blast"
        names = (PROBABILITY + name for name in self.label_of)
        return Call(
            label=label,
            subtype="" if finest == label else finest,
            confidence=chances[label],
            unsure=chances[label] < self.rule.sure or self.is_unfamiliar(doubts),
            blast_probability=chances["blast"],
            possible_blast=chances["blast"] >= self.rule.possible_blast or shipped_blast,
            debris=debris >= self.rule.debris_limit(label),
            features=doubts
            | (
                dict(zip(names, probabilities.tolist(), strict=True))
                if self.rule.smoothable
                else {}
            ),
            embedding=vector if self.rule.smoothable else None,
        )

    def is_unfamiliar(self, features: Mapping[str, float]) -> bool:
        """Whether a call's features show a cell unlike any in training, or maybe no cell at all."""
        unlike = features["familiarity"] < self._shipped.least_similarity
        return unlike or features["debris_probability"] >= POSSIBLE_DEBRIS

    def label(self, chances: dict[str, float]) -> str:
        likeliest = max(chances, key=chances.__getitem__)
        return "blast" if chances["blast"] >= self.rule.blast else likeliest
