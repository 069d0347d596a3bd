"""Giving outlined cells their labels, by the classifier that the settings choose."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from smearscan.pipelines.blood.features import FEATURES
from smearscan.pipelines.blood.network import SURE, Call, CellClassifier
from smearscan.pipelines.blood.published_classifiers import PublishedClassifier
from smearscan.pipelines.field import Field, Finding


class Caller:
    def __init__(self, classifier: str, model: Path | None) -> None:
        self._network = CellClassifier(model)
        self._published = None if classifier == "default" else PublishedClassifier(classifier)

    def identity(self) -> dict[str, str]:
        return self._network.identity() | (self._published.identity() if self._published else {})

    def label(self, field: Field, findings: list[Finding]) -> list[Finding]:
        centres = np.array([(each.x_px, each.y_px) for each in findings], np.float32)
        calls = self._network.classify(field, centres, [each.outline_px for each in findings])
        return [self._labelled(*pair) for pair in zip(findings, calls, strict=True)]

    def _labelled(self, finding: Finding, call: Call) -> Finding:
        if self._published and all(name in finding.features for name in FEATURES):
            values = np.array([[finding.features[name] for name in FEATURES]])
            call = _overruled(call, float(self._published.blast_probability(values)[0]))
        suspicion = {
            "blast_probability": call.blast_probability,
            "possible_blast": float(call.possible_blast),
        }
        return replace(
            finding,
            label=call.label,
            confidence=call.confidence,
            unsure=call.unsure,
            features=finding.features | call.features | suspicion,
        )


def _overruled(call: Call, blast: float) -> Call:
    """A published classifier says blast or normal. The network names the normal leukocytes."""
    if call.label in ("smudge", "platelet", "erythroblast"):
        return call
    normal = "lymphocyte" if call.label == "blast" else call.label
    confidence = blast if blast >= 0.5 else min(1 - blast, call.confidence)
    disagreed = (blast >= 0.5) != (call.label == "blast")
    return replace(
        call,
        label="blast" if blast >= 0.5 else normal,
        confidence=confidence,
        unsure=call.unsure or disagreed or confidence < SURE,
        blast_probability=blast,
        possible_blast=call.possible_blast or blast >= 0.5,
    )
