"""The default classifier of leukocytes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.special import softmax

from smearscan.configs.errors import UserError
from smearscan.pipelines.blood.embedding import BLAST, LABELS, Memory, Network, shipped_network
from smearscan.pipelines.blood.view import Floats, cell_view
from smearscan.pipelines.field import Field
from smearscan.pipelines.model_file import Arrays, damaged, read_model

SETTLED = 0.9
"""A cell called this surely at first sight is not looked at from other sides."""
SURE = 0.85
POSSIBLE_BLAST = 0.1
LOCAL_LEAD = 0.02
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


class Head:
    """From vectors to calls: the shipped weights, or a laboratory's."""

    def __init__(self, memory: Memory, arrays: Arrays | None = None) -> None:
        self._memory, self._arrays = memory, arrays
        self._known = unit(np.vstack([memory.vectors, *([arrays["known"]] if arrays else [])]))
        self._labels = np.concatenate([memory.labels, *([arrays["labels"]] if arrays else [])])

    def probabilities(self, vectors: Floats) -> Floats:
        shipped = self._memory.probabilities(vectors)
        if not self._arrays:
            return shipped
        adapted = softmax(vectors @ self._arrays["weights"] + self._arrays["bias"], axis=-1)
        old, new = (each.argmax(axis=-1, keepdims=True) for each in (shipped, adapted))
        # A label of which the laboratory gave no examples is taken only from a cell that is
        # clearly more like one of the laboratory's own than like any remembered cell of that label.
        likeness = unit(vectors) @ self._known.T
        local = np.arange(len(self._known)) >= len(self._memory.labels)
        to_old, to_new = (
            np.where(among, likeness, -1).max(axis=-1, keepdims=True)
            for among in (~local & (self._labels == old), local & (self._labels == new))
        )
        return np.where(
            self._arrays["kept"][old] & (to_new < to_old + LOCAL_LEAD), shipped, adapted
        )

    def call(self, vector: Floats) -> Call:
        chances = self.probabilities(vector)
        best, likeness = int(chances.argmax()), float((self._known @ unit(vector)).max())
        # What the shipped weights suspect is shown, whatever a laboratory has taught since.
        shipped = self._memory.probabilities(vector)
        debris = self._memory.debris_probability(vector)
        strange = likeness < self._memory.least_likeness or debris >= POSSIBLE_DEBRIS
        return Call(
            label=LABELS[best],
            confidence=float(chances[best]),
            unsure=bool(chances[best] < SURE or strange),
            blast_probability=float(chances[BLAST]),
            possible_blast=bool(chances[BLAST] >= POSSIBLE_BLAST or shipped.argmax() == BLAST),
            debris=debris >= SURE_DEBRIS,
            features={"familiarity": likeness, "debris_probability": debris},
        )


class CellClassifier:
    def __init__(self, model: Path | None = None, network: Network | None = None) -> None:
        self._network = network or shipped_network()
        self._identity = {"name": "shipped", "sha256": self._network.sha256}
        arrays = None
        if model:
            arrays, self._identity = _read_adaptation(model, self._network)
        self._head = Head(self._network.memory, arrays)

    def identity(self) -> dict[str, str]:
        return self._identity

    def classify(
        self, field: Field, centres_px: Floats, outlines_px: Sequence[Floats] | None = None
    ) -> list[Call]:
        """With outlines, a cell's stored crop gives the same call as its field."""
        outlines = [None] * len(centres_px) if outlines_px is None else outlines_px
        return [
            self._head.call(vector_of(self._network, cell_view(field, centre, outline)))
            for centre, outline in zip(centres_px, outlines, strict=True)
        ]


def vector_of(network: Network, view: Floats) -> Floats:
    """The mean over four sides of the cell, unless the first leaves no doubt."""
    first = network.embed(view, range(1))
    if network.memory.probabilities(first[0]).max() >= SETTLED:
        return np.asarray(first[0])
    return np.asarray(np.vstack([first, network.embed(view, range(1, 4))]).mean(axis=0))


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6))


def _read_adaptation(path: Path, network: Network) -> tuple[Arrays, dict[str, str]]:
    model = read_model(path, "blood")
    if model.origin.base != network.sha256:
        raise UserError(
            f"{path} adapts another network than this smearscan has. "
            f"Use smearscan {model.origin.software}, or train it again from the same cells."
        )
    shapes = {name: array.shape for name, array in model.arrays.items()}
    weights = network.memory.weights.shape
    known = (*shapes.get("known", ())[:1], weights[0])
    wanted = {"weights": weights, "bias": weights[1:], "kept": weights[1:]}
    wanted |= {"known": known, "labels": known[:1]}
    if shapes != wanted or len(known) != 2:
        raise damaged(path)
    return model.arrays, model.identity
