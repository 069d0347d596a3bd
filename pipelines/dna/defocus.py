"""Whether each nucleus is sharp enough to measure."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from smearscan.pipelines.dna import defocus_network
from smearscan.pipelines.dna.finder_network import probability
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.dna.published.defocus import REFERENCE, Floats, published_classifier
from smearscan.pipelines.dna.published.defocus_features import FEATURES, PUBLISHED_SETTINGS, measure
from smearscan.pipelines.field import Field
from smearscan.pipelines.model_file import damaged, file_sha256, read_model

_COLUMNS = [feature.column for feature in FEATURES]


@dataclass(frozen=True)
class Focus:
    blurred: bool
    confidence: float
    defocus_um: float
    """An estimate of the distance from focus, either way."""
    features: dict[str, float]


class DefocusJudge:
    def __init__(self, kind: Literal["default", "published"], model: Path | None = None) -> None:
        self.kind = kind
        self._model = read_model(model, "dna") if model else None
        arrays = self._model.arrays if self._model else {}
        try:
            self._correction = defocus_network.correction(arrays)
            self._published = published_classifier(arrays) if kind == "published" else None
        except ValueError as error:
            raise damaged(model or REFERENCE) from error
        if self._model and self._model.origin.base != defocus_network.base():
            raise defocus_network.other_base(self._model.identity["name"])

    def identity(self) -> dict[str, str]:
        shipped = file_sha256(REFERENCE if self._published else defocus_network.NETWORK)
        if self._model is None:
            return {"name": f"{self.kind} defocus classifier", "sha256": shipped}
        own = self._model.identity
        return {
            "name": f"{self.kind} defocus classifier, adapted by {own['name']}",
            "sha256": hashlib.sha256((shipped + own["sha256"]).encode()).hexdigest(),
        }

    def judge(self, field: Field, patches: list[Patch]) -> list[Focus]:
        """The four published features are reported at the published settings, whoever decides."""
        if not patches:
            return []
        chances, distances_um = self._call(field, patches)
        return [
            Focus(
                chance >= 0.5,
                max(chance, 1 - chance),
                distance_um,
                dict(zip(_COLUMNS, measure(field, patch, PUBLISHED_SETTINGS), strict=True)),
            )
            for patch, chance, distance_um in zip(
                patches, chances.tolist(), distances_um.tolist(), strict=True
            )
        ]

    def _call(self, field: Field, patches: list[Patch]) -> tuple[Floats, Floats]:
        if published := self._published:
            features = [measure(field, patch, published.settings) for patch in patches]
            return published.vote(np.array(features, np.float32))
        rows = defocus_network.read(field, patches)
        logits = defocus_network.logits(rows, self._correction)
        return probability(logits), defocus_network.defocus_um(rows)
