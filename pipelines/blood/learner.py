"""Adapting the default classifier: a new head over the bundle's vectors."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from smearscan.pipelines.blood.classifier import CellClassifier
from smearscan.pipelines.blood.head import ClassifierHead, shipped_head
from smearscan.pipelines.blood.segmentation import outline_cells
from smearscan.pipelines.bundle import Arrays, Bundle
from smearscan.pipelines.field import Field, Finding, Floats
from smearscan.pipelines.learner import Example, Learner
from smearscan.pipelines.model import Model

TASK = "cell type"
FEWEST_EXAMPLES = 5
"""A label with fewer examples than this counts as untrained, and is protected."""
REHEARSAL, UNTRAINED_REHEARSAL = 3.0, 40.0
"""The total sample weight of each label's shipped exemplars, in cells of the laboratory."""
L2_PENALTY = 0.001
MOST_WEIGHT = 50
"""A label weighs at most as much as this many cells, so that neutrophils do not drown the rest."""
MOST_EXEMPLARS = 200
"""Of the laboratory's cells, a model keeps the vectors of this many a label."""


class BloodLearner(Learner):
    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle)
        self._classifier, self._head = CellClassifier(Model(bundle)), shipped_head(bundle)

    def outline(self, crop: Field) -> Finding:
        (cell,), _ = outline_cells(crop, bundle=self.bundle)
        x_px, y_px = cell.centre_px.tolist()
        return Finding(x_px, y_px, cell.outlines_px(cell.body)[0], "", 0)

    def examples(self, crop: Field, finding: Finding) -> list[Example]:
        """Also for a label that the bundle lacks: a comparison must count that as an error."""
        if not finding.accepted:
            return []
        centre_px = np.array([finding.x_px, finding.y_px])
        vector = self._classifier.embed(crop, centre_px, finding.outline_px)
        return [Example(TASK, finding.label, vector)]

    def fit(self, examples: Sequence[Example]) -> Arrays:
        head, classes = self._head, len(self._head.labels)
        usable = [example for example in examples if example.label in head.labels]
        labels = np.array([head.labels.index(example.label) for example in usable], np.intp)
        vectors = np.reshape([example.vector for example in usable], (-1, len(head.weights)))
        counts = np.bincount(labels, minlength=classes)
        untrained = counts < FEWEST_EXAMPLES
        rehearsal = np.where(untrained, UNTRAINED_REHEARSAL, REHEARSAL)[head.exemplar_labels]
        rehearsed = np.bincount(head.exemplar_labels)[head.exemplar_labels]
        weights, bias = nearest_head(
            (head.weights, head.bias),
            np.vstack([vectors, head.exemplars]).astype(np.float32),
            np.eye(classes)[np.concatenate([labels, head.exemplar_labels])],
            np.concatenate([np.minimum(1, MOST_WEIGHT / counts[labels]), rehearsal / rehearsed]),
            L2_PENALTY,
        )
        kept = np.hstack([np.flatnonzero(labels == n)[:MOST_EXEMPLARS] for n in range(classes)])
        return {
            "weights": weights,
            "bias": bias,
            "known": vectors[kept].astype(np.float32),
            "labels": labels[kept].astype(np.int32),
            "kept": untrained,
        }

    def predict(self, arrays: Arrays | None, examples: Sequence[Example]) -> list[str]:
        vectors = np.stack([example.vector for example in examples])
        probabilities = ClassifierHead(self._head, arrays).probabilities(vectors)
        return [self._head.labels[best] for best in probabilities.argmax(axis=1)]

    def shipped_fingerprints(self) -> frozenset[str]:
        return self._head.fingerprints


def nearest_head(
    head: tuple[Floats, Floats],
    vectors: Floats,
    targets: np.ndarray,
    sample_weights: np.ndarray,
    penalty: float,
) -> tuple[Floats, Floats]:
    """Logistic regression whose penalty is the distance from `head`, not from 0.

    `vectors` is (N, D), `targets` (N, classes) and `sample_weights` (N,).
    """
    classes = targets.shape[1]
    middle = vectors.mean(axis=0)
    spread = np.sqrt(vectors.var(axis=0).sum())
    inputs = np.column_stack([(vectors - middle) / spread, np.full(len(vectors), 0.5, np.float32)])
    shipped = vectors @ head[0] + head[1]

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = flat.reshape(-1, classes).astype(np.float32)
        logs = log_softmax(shipped + inputs @ change, axis=1)
        errors = (sample_weights[:, None] * (np.exp(logs) - targets)).astype(np.float32)
        value = penalty * (flat @ flat) / 2 - sample_weights @ (logs * targets).sum(axis=1)
        return value, (inputs.T @ errors).ravel() + penalty * flat

    start = np.zeros(inputs.shape[1] * classes)
    found = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": 120})
    change = found.x.reshape(-1, classes)
    weights = change[:-1] / spread
    bias = 0.5 * change[-1] - middle @ weights
    return (head[0] + weights).astype(np.float32), (head[1] + bias).astype(np.float32)
