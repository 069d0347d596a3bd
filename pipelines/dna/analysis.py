"""One field of the `dna` protocol: find the nuclei, measure them, sort them, judge their focus."""

import hashlib
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from smearscan.configs.dna import DnaImaging
from smearscan.configs.errors import UserError
from smearscan.pipelines.dna import network
from smearscan.pipelines.dna.candidate import Candidate, central
from smearscan.pipelines.dna.defocus import DefocusJudge, Focus
from smearscan.pipelines.dna.finder import evidence, find
from smearscan.pipelines.dna.light import Light
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.dna.photometry import measure
from smearscan.pipelines.dna.segmentation import segment_hsv
from smearscan.pipelines.dna.shape import describe
from smearscan.pipelines.dna.sorting import INPUTS, Sorter
from smearscan.pipelines.field import Field, FieldAnalysis, Finding, RejectReason

PIXEL_RANGE_UM = (0.04, 1.0)
_CLEAR_OF_EDGE_UM = 0.6
_SURE = 0.8


class DnaAnalyser:
    def __init__(
        self, imaging: DnaImaging, model: Path | None = None, weights: Path = network.WEIGHTS
    ) -> None:
        self.imaging = imaging
        self._weights = weights
        self._judge = DefocusJudge(imaging.defocus, model)
        self._sorter = Sorter(model)

    def identity(self) -> dict[str, str]:
        judge = self._judge.identity()
        digest = hashlib.sha256(self._weights.read_bytes() + judge["sha256"].encode())
        name = f"{self.imaging.segmentation} segmentation, {judge['name']}"
        return {"name": name, "sha256": digest.hexdigest()}

    def check_images(self, pixel_um: float, colour: bool) -> None:
        low, high = PIXEL_RANGE_UM
        if not low <= pixel_um <= high:
            raise UserError(
                f"Nuclei cannot be measured at {pixel_um:g} µm a pixel: it must be {low:g} to "
                f"{high:g}. Check the pixel size, or use another objective."
            )

    def analyse(self, field: Field) -> FieldAnalysis:
        light = Light(field)
        maps = network.mark(light.reduced, self._weights)
        candidates = self._candidates(light, maps)
        patches = [Patch(c.box[1].start, c.box[0].start, c.mask) for c in candidates]
        focuses = self._judge.judge(field, patches)
        findings = [
            self._called(self._measured(candidate, light, maps), focus)
            for candidate, focus in zip(candidates, focuses, strict=True)
        ]
        return FieldAnalysis(findings)

    def reclassify(self, crop: Field, finding: Finding) -> Finding:
        """Call a stored object again. `finding` is in the crop's pixels."""
        if any(name not in finding.features for name in INPUTS):
            return finding
        (focus,) = self._judge.judge(crop, [Patch.from_outline(finding.outline_px)])
        return self._called(finding, focus)

    def _candidates(self, light: Light, maps: network.Maps) -> list[Candidate]:
        if self.imaging.segmentation == "hsv":
            candidates = segment_hsv(light, self.imaging.hsv, self.imaging.min_area_um2)
        else:
            candidates = find(light, maps, self.imaging.min_area_um2)
        return [central(candidates, light)] if light.field.single_cell else candidates

    def _measured(self, candidate: Candidate, light: Light, maps: network.Maps) -> Finding:
        field = light.field
        calibrated = field.illumination.glare if field.illumination else None
        glare = self.imaging.glare if calibrated is None else calibrated
        features = evidence(candidate, light, maps)
        features |= measure(candidate, light, glare, features["blur_um"])
        features |= describe(candidate, field.pixel_um)
        features["edge_distance_um"] = candidate.edge_distance_px(light) * field.pixel_um
        corners = cv2.approxPolyDP(candidate.contour, 0.6, closed=True)[:, 0]
        if len(corners) < 3:
            corners = cv2.boxPoints(cv2.minAreaRect(candidate.contour))
        outline = corners + np.array([candidate.box[1].start, candidate.box[0].start])
        return Finding(*candidate.centre_px, outline.astype(np.float32), "", 0, features=features)

    def _called(self, finding: Finding, focus: Focus) -> Finding:
        chances = self._sorter.sort(finding.features)
        features = finding.features | chances | focus.features | {"defocus_um": focus.defocus_um}
        leukocyte = chances["leukocyte_probability"]
        confidence = min(max(chance, 1 - chance) for chance in chances.values())
        return replace(
            finding,
            label="leukocyte" if leukocyte >= self.imaging.leukocyte_threshold else "epithelial",
            confidence=confidence,
            unsure=confidence < _SURE,
            reject_reason=self._reject_reason(features, focus),
            features=features,
        )

    def _reject_reason(self, features: dict[str, float], focus: Focus) -> RejectReason:
        if features["artefact_probability"] >= self.imaging.artefact_threshold:
            return "artefact"
        if features["edge_distance_um"] < _CLEAR_OF_EDGE_UM:
            return "cut"
        # Before overlap: only a sharp image can tell one large nucleus from two.
        if focus.blurred:
            return "defocused"
        if features["doublet_probability"] >= self.imaging.doublet_threshold:
            return "overlapping"
        return ""
