"""One field of the `dna` protocol: find the nuclei, sort them, judge their focus, measure them."""

from pathlib import Path

import cv2
import numpy as np

from smearscan.configs.dna import DnaImaging
from smearscan.configs.errors import UserError
from smearscan.pipelines.dna.candidate import Candidate
from smearscan.pipelines.dna.defocus import DefocusJudge, Focus
from smearscan.pipelines.dna.light import Light
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.dna.photometry import measure
from smearscan.pipelines.dna.segmentation import segment_hsv
from smearscan.pipelines.dna.shape import describe
from smearscan.pipelines.field import Field, FieldAnalysis, Finding, RejectReason

PIXEL_RANGE_UM = (0.04, 1.0)


class DnaAnalyser:
    def __init__(self, imaging: DnaImaging, model: Path | None = None) -> None:
        self.imaging = imaging
        self.model = model
        self._judge = DefocusJudge(imaging.defocus, model)

    def identity(self) -> dict[str, str]:
        return {"name": self.imaging.segmentation, "sha256": ""}

    def check_images(self, pixel_um: float, colour: bool) -> None:
        low, high = PIXEL_RANGE_UM
        if not low <= pixel_um <= high:
            raise UserError(
                f"Nuclei cannot be measured at {pixel_um:g} µm a pixel: it must be {low:g} to "
                f"{high:g}. Check the pixel size, or use another objective."
            )

    def analyse(self, field: Field) -> FieldAnalysis:
        light = Light(field)
        smallest = self.imaging.min_area_um2 / field.pixel_um**2
        found = [c for c in segment_hsv(light, self.imaging.hsv) if c.mask.sum() >= smallest]
        patches = [Patch(c.box[1].start, c.box[0].start, c.mask) for c in found]
        focuses = self._judge.judge(field, patches)
        return FieldAnalysis(
            [self._finding(light, c, f) for c, f in zip(found, focuses, strict=True)]
        )

    def _finding(self, light: Light, candidate: Candidate, focus: Focus) -> Finding:
        field, mask = light.field, candidate.mask
        glare = field.illumination.glare if field.illumination else self.imaging.glare
        features = measure(candidate, light, glare) | describe(candidate, field.pixel_um)
        doublet = float(features["solidity"] < 0.96 or features["elongation"] > 1.7)
        artefact = float(features["solidity"] < 0.8)
        features |= focus.features | {
            "defocus_um": focus.defocus_um,
            "doublet_probability": doublet,
            "artefact_probability": artefact,
        }
        reason: RejectReason = ""
        if mask[[0, -1]].any() or mask[:, [0, -1]].any():
            reason = "cut"
        elif focus.blurred:
            reason = "defocused"
        elif artefact or doublet:
            reason = "artefact" if artefact else "overlapping"
        corner = np.array([candidate.box[1].start, candidate.box[0].start], np.float32)
        outline = cv2.approxPolyDP(candidate.contour, 0.7, True)[:, 0].astype(np.float32) + corner
        label = "leukocyte" if features["area_um2"] < 30 else "epithelial"
        return Finding(*candidate.centre_px, outline, label, 1.0, False, reason, features=features)
