"""The default classifier of leukocytes: a network embeds each cell, and a head labels it."""

import numpy as np

from smearscan.pipelines.blood.calls import Call, ClassifierHead
from smearscan.pipelines.blood.head import shipped_head
from smearscan.pipelines.blood.smudge import mask_features, smudge_evidence
from smearscan.pipelines.blood.view import cell_view
from smearscan.pipelines.field import Field, Finding, Floats
from smearscan.pipelines.model import Model

CLEAR = 0.9
"""A cell whose first view gives this probability gets no test-time augmentation."""


class CellClassifier:
    def __init__(self, model: Model) -> None:
        self._network = model.bundle.network("classifier")
        self._shipped = shipped_head(model.bundle)
        try:
            self._head = ClassifierHead(self._shipped, model.arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise model.damaged() from error

    def classify(self, field: Field, cell: Finding) -> Call:
        """A stored crop gives the same call as its field."""
        return self._head.call(self.describe(field, cell))

    def describe(self, field: Field, cell: Finding) -> Floats:
        """The cell's descriptor. Its vector is a mean over orientations, unless one is clear."""
        spec, rule, weights = self._network.input, self._shipped.rule, self._shipped.smudge
        view = cell_view(field, np.array([cell.x_px, cell.y_px]), cell.outline_px, spec)
        vector = self._vector(view, 0)
        if rule.orientations > 1 and self._shipped.probabilities(vector).max() < CLEAR:
            others = (self._vector(view, turn) for turn in range(1, rule.orientations))
            vector = np.mean([vector, *others], axis=0)
        evidence = np.zeros((), np.float32)
        if weights is not None:
            features = mask_features(view, spec.width_um, cell, field.pixel_um)
            evidence = smudge_evidence(features, weights)
        return np.append(vector, evidence)

    def _vector(self, view: Floats, turn: int) -> Floats:
        """Of the view after this many quarter turns. Odd ones are mirrored too."""
        turned = np.rot90(view[:: -1 if turn % 2 else 1], turn)
        return np.asarray(self._network.run(views=np.ascontiguousarray(turned[None]))[0][0])
