"""Adapting the default classifier: a new last layer over the shipped network's vectors."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from smearscan.pipelines.blood.classifier import Head, vector_of
from smearscan.pipelines.blood.embedding import LABELS, Network, shipped_network
from smearscan.pipelines.blood.segmentation import outline_cells
from smearscan.pipelines.blood.view import Floats, cell_view
from smearscan.pipelines.field import Field, Finding
from smearscan.pipelines.learner import Example, Learner
from smearscan.pipelines.model_file import Arrays

TASK = "cell type"
LEAST_TO_TEACH = 5
"""With fewer examples of a label than this, the laboratory has not shown what it looks like."""
REHEARSAL, UNTAUGHT_REHEARSAL = 3.0, 40.0
"""What the remembered cells of each label weigh together, in cells of the laboratory."""
STIFFNESS = 0.001
MOST_WEIGHT = 50
"""A label weighs at most as much as this many cells, so that neutrophils do not drown the rest."""
MOST_KNOWN = 200


class BloodLearner(Learner):
    def __init__(self, network: Network | None = None) -> None:
        self._network = network or shipped_network()

    @property
    def base(self) -> str:
        return self._network.sha256

    def outline(self, crop: Field) -> Finding:
        (cell,), _ = outline_cells(crop)
        x_px, y_px = cell.centre_px.tolist()
        return Finding(x_px, y_px, cell.outlines_px(cell.body)[0], "", 0)

    def describe(self, crop: Field, finding: Finding) -> list[Example]:
        if not finding.accepted or finding.label not in LABELS:
            return []
        view = cell_view(crop, np.array([finding.x_px, finding.y_px]), finding.outline_px)
        return [Example(TASK, finding.label, vector_of(self._network, view))]

    def fit(self, examples: Sequence[Example]) -> Arrays:
        memory = self._network.memory
        labels = np.array([LABELS.index(example.label) for example in examples], np.intp)
        vectors = np.reshape([each.vector for each in examples], (-1, len(memory.weights)))
        counts = np.bincount(labels, minlength=len(LABELS))
        untaught = counts < LEAST_TO_TEACH
        rehearsal = np.where(untaught, UNTAUGHT_REHEARSAL, REHEARSAL)[memory.labels]
        remembered = np.bincount(memory.labels)[memory.labels]
        weights, bias = nearest_head(
            (memory.weights, memory.bias),
            np.vstack([vectors, memory.vectors]).astype(np.float32),
            np.eye(len(LABELS))[np.concatenate([labels, memory.labels])],
            np.concatenate([np.minimum(1, MOST_WEIGHT / counts[labels]), rehearsal / remembered]),
            STIFFNESS,
        )
        known = np.concatenate(
            [np.flatnonzero(labels == n)[:MOST_KNOWN] for n in range(len(LABELS))]
        )
        return {
            "weights": weights,
            "bias": bias,
            "known": vectors[known].astype(np.float32),
            "labels": labels[known].astype(np.int32),
            "kept": untaught,
        }

    def predict(self, arrays: Arrays | None, examples: Sequence[Example]) -> list[str]:
        vectors = np.stack([example.vector for example in examples])
        chances = Head(self._network.memory, arrays).probabilities(vectors)
        return [LABELS[best] for best in chances.argmax(axis=1)]

    def shipped_fingerprints(self) -> frozenset[str]:
        return self._network.memory.fingerprints


def nearest_head(
    head: tuple[Floats, Floats],
    vectors: Floats,
    wanted: np.ndarray,
    shares: np.ndarray,
    stiffness: float,
) -> tuple[Floats, Floats]:
    """Logistic regression whose penalty is the distance from `head`, not from 0."""
    middle = vectors.mean(axis=0)
    spread = np.sqrt(vectors.var(axis=0).sum())
    inputs = np.column_stack([(vectors - middle) / spread, np.full(len(vectors), 0.5, np.float32)])
    shipped = vectors @ head[0] + head[1]

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(-1, len(LABELS)).astype(np.float32)
        logs = log_softmax(shipped + inputs @ change, axis=1)
        misses = (shares[:, None] * (np.exp(logs) - wanted)).astype(np.float32)
        value = stiffness * (flat @ flat) / 2 - shares @ (logs * wanted).sum(axis=1)
        return value, (inputs.T @ misses).ravel() + stiffness * flat

    start = np.zeros(inputs.shape[1] * len(LABELS))
    found = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": 120})
    change = found.x.reshape(-1, len(LABELS))
    weights = change[:-1] / spread
    bias = 0.5 * change[-1] - middle @ weights
    return (head[0] + weights).astype(np.float32), (head[1] + bias).astype(np.float32)
