"""The default classifier of leukocytes: a network embeds each cell, and a head labels it."""

from collections.abc import Iterable, Sequence

import numpy as np

from smearscan.pipelines.blood.head import Call, ClassifierHead, shipped_head
from smearscan.pipelines.blood.view import cell_view
from smearscan.pipelines.field import Field, Floats
from smearscan.pipelines.model import Model

CONFIDENT = 0.9
"""A cell whose first view gives this probability gets no test-time augmentation."""


class CellClassifier:
    def __init__(self, model: Model) -> None:
        self._network = model.bundle.network("classifier")
        self._shipped = shipped_head(model.bundle)
        if model.adaptation and not self._shipped.fits(model.arrays):
            raise model.damaged()
        self._head = ClassifierHead(self._shipped, model.arrays)

    def classify(
        self, field: Field, centres_px: Floats, outlines_px: Sequence[Floats] | None = None
    ) -> list[Call]:
        """One call for each of (N, 2) centres. With outlines, a crop gives its field's call."""
        outlines = [None] * len(centres_px) if outlines_px is None else outlines_px
        return [
            self._head.call(self.embed(field, centre, outline))
            for centre, outline in zip(centres_px, outlines, strict=True)
        ]

    def embed(self, field: Field, centre_px: Floats, outline_px: Floats | None) -> Floats:
        """The cell's (D,) vector: the mean over four orientations, unless the first is clear."""
        view = cell_view(field, centre_px, outline_px, self._network.input)
        first = self._vectors(view, [0])
        if self._shipped.probabilities(first[0]).max() >= CONFIDENT:
            return np.asarray(first[0])
        return np.asarray(np.vstack([first, self._vectors(view, [1, 2, 3])]).mean(axis=0))

    def _vectors(self, view: Floats, turns: Iterable[int]) -> Floats:
        """One row for each of these quarter turns of the view. Odd ones are mirrored too."""
        turned = [np.rot90(view[:: -1 if turn % 2 else 1], turn) for turn in turns]
        return self._network.run(views=np.stack(turned))[0]
