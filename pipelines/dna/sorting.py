"""Epithelial nucleus, leukocyte, doublet or artefact, from an object's stored features."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

INPUTS = (
    "core_score", "nucleus_score", "leukocyte_score", "overlap_score", "debris_score", "blur_um",
    "area_um2", "mean_od", "background_od", "background_spread",
    "solidity", "elongation", "ellipse_misfit", "contact", "density_spread",
)  # fmt: skip
OUTPUTS = ("leukocyte_probability", "doublet_probability", "artefact_probability")


def vector(features: Mapping[str, float]) -> NDArray[np.float64]:
    return np.array([features[name] for name in INPUTS])


def shipped_logits(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    """(N, len(INPUTS)) to (N, len(OUTPUTS))."""
    of = dict(zip(INPUTS, vectors.T, strict=True))
    leukocyte = of["leukocyte_score"] + 1
    doublet = np.maximum(
        of["overlap_score"] + 80 * of["ellipse_misfit"] - 3, 200 * of["contact"] - 8
    )
    artefact = 3 * (0.4 - of["core_score"])
    return np.stack([leukocyte, doublet, artefact], axis=1)


class Sorter:
    def __init__(self, model: Path | None) -> None:
        self.model = model

    def sort(self, features: Mapping[str, float]) -> dict[str, float]:
        logits = shipped_logits(vector(features)[None])[0]
        return dict(zip(OUTPUTS, (1 / (1 + np.exp(-logits.clip(-30, 30)))).tolist(), strict=True))
