"""Whether each nucleus is sharp enough to measure."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from smearscan.pipelines.dna import defocus_network
from smearscan.pipelines.dna.bundles import BUNDLES
from smearscan.pipelines.dna.finder_network import probability
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.dna.published.defocus import published_classifier
from smearscan.pipelines.dna.published.defocus_features import FEATURES, PUBLISHED_SETTINGS, measure
from smearscan.pipelines.field import Field, Floats
from smearscan.pipelines.model import Model

_COLUMNS = [feature.column for feature in FEATURES]


@dataclass(frozen=True)
class FocusCall:
    blurred: bool
    confidence: float
    defocus_um: float
    """An estimate of the unsigned distance from focus."""
    features: dict[str, float]


class DefocusClassifier:
    def __init__(self, kind: Literal["default", "published"], model: Model | None = None) -> None:
        model = model or Model(BUNDLES.default)
        self._network, self._published = model.bundle.network("defocus"), None
        try:
            self._correction = defocus_network.correction(self._network, model.arrays)
            if kind == "published":
                self._published = published_classifier(model.bundle, model.arrays)
        except ValueError as error:
            raise model.damaged() from error

    def classify(self, field: Field, patches: list[Patch]) -> list[FocusCall]:
        """The four published features are reported at the published settings, whoever decides."""
        if not patches:
            return []
        probabilities, distances_um = self._call(field, patches)
        return [
            FocusCall(
                blurred >= 0.5,
                max(blurred, 1 - blurred),
                distance_um,
                dict(zip(_COLUMNS, measure(field, patch, PUBLISHED_SETTINGS), strict=True)),
            )
            for patch, blurred, distance_um in zip(
                patches, probabilities.tolist(), distances_um.tolist(), strict=True
            )
        ]

    def _call(self, field: Field, patches: list[Patch]) -> tuple[Floats, Floats]:
        if published := self._published:
            features = [measure(field, patch, published.settings) for patch in patches]
            return published.vote(np.array(features, np.float32))
        rows = defocus_network.embed(self._network, field, patches)
        logits = defocus_network.logits(rows, self._correction)
        return probability(logits), defocus_network.defocus_um(rows)
