"""Whether each nucleus is sharp enough to measure."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from smearscan.pipelines.dna.defocus_features import FEATURES, PUBLISHED_SETTINGS, measure
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.field import Field


@dataclass(frozen=True)
class Focus:
    blurred: bool
    confidence: float
    defocus_um: float
    features: dict[str, float]


class DefocusJudge:
    def __init__(self, kind: Literal["default", "published"], model: Path | None = None) -> None:
        self.kind = kind

    def identity(self) -> dict[str, str]:
        return {"name": "edge width", "sha256": ""}

    def judge(self, field: Field, patches: list[Patch]) -> list[Focus]:
        return [self._one(field, patch) for patch in patches]

    def _one(self, field: Field, patch: Patch) -> Focus:
        pixels, _ = patch.cut(field.pixels, round(2 / field.pixel_um))
        green = (pixels[..., 1] if pixels.ndim == 3 else pixels).astype(np.float32)
        slope = np.hypot(*np.gradient(cv2.GaussianBlur(green, (0, 0), 0.2 / field.pixel_um)))
        width_um = float(0.4 * np.ptp(green) / (slope.max() + 1e-6) * field.pixel_um)
        values = measure(field, patch, PUBLISHED_SETTINGS)
        features = {feature.column: value for feature, value in zip(FEATURES, values, strict=True)}
        return Focus(width_um > 0.9, 0.5, 3 * width_um, features)
