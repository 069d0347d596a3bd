"""One field of the `dna` protocol: find the nuclei, measure them, sort them, check their focus."""

from dataclasses import replace
from functools import partial

import numpy as np

from smearscan.configs.dna import DnaImaging
from smearscan.configs.errors import UserError
from smearscan.pipelines.dna import appearance, finder_network
from smearscan.pipelines.dna.bundles import BUNDLES
from smearscan.pipelines.dna.candidate import Candidate, central
from smearscan.pipelines.dna.defocus import DefocusClassifier, FocusCall
from smearscan.pipelines.dna.densitometry import USUAL_GLARE
from smearscan.pipelines.dna.evidence import measure_field
from smearscan.pipelines.dna.finder import find
from smearscan.pipelines.dna.light import Light
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.dna.photometry import measure
from smearscan.pipelines.dna.published.segmentation import segment_hsv
from smearscan.pipelines.dna.shape import describe, mottle
from smearscan.pipelines.dna.sorter import OUTPUTS, SorterHead, has_inputs
from smearscan.pipelines.field import Field, FieldAnalysis, Finding, RejectReason
from smearscan.pipelines.model import Model

PIXEL_RANGE_UM = (0.04, 1.0)
_CLEAR_OF_EDGE_UM = 0.4
_BLACK = 0.008
"""Two counts in eight bits. A pixel with no more light than this above the glare is black."""
_PLAINLY_ONE = -1.5
"""The sorter's doublet logit below which a clump that the finder would part is one nucleus."""
_SURE = 0.6
"""Below this probability of the doublet or artefact call, an object is unsure and must be seen."""


class DnaAnalyser:
    def __init__(self, imaging: DnaImaging, model: Model | None = None) -> None:
        self.imaging = imaging
        self._model = model or Model(BUNDLES.default)
        self._finder = self._model.bundle.network("finder")
        self._defocus = DefocusClassifier(imaging.defocus, self._model)
        self._sorter = SorterHead(self._model)

    def identity(self) -> dict[str, str]:
        imaging, adaptation = self.imaging, self._model.adaptation
        name = f"{imaging.segmentation} segmentation, {imaging.defocus} defocus classifier"
        if adaptation:
            name += f", adapted by {adaptation.name}"
        return self._model.identity | {"name": name}

    def check_images(self, pixel_um: float, colour: bool) -> None:
        low, high = PIXEL_RANGE_UM
        if not low <= pixel_um <= high:
            raise UserError(
                f"Nuclei cannot be measured at {pixel_um:g} µm a pixel: it must be {low:g} to "
                f"{high:g}. Check the pixel size, or use another objective."
            )

    def analyse(self, field: Field) -> FieldAnalysis:
        light = Light(field, self._finder.input.pixel_um)
        candidates = self._candidates(light)
        findings = self._measured(candidates, light)
        backgrounds_od = [finding.features["background_od"] for finding in findings]
        scores = appearance.score(self._model.bundle, candidates, backgrounds_od, field.pixel_um)
        for finding, logits in zip(findings, scores, strict=True):
            finding.features.update(logits)
        patches = [Patch(c.box[1].start, c.box[0].start, c.mask) for c in candidates]
        return FieldAnalysis(self._called(field, findings, patches), measure_field(light))

    def remeasure(self, crop: Field, finding: Finding) -> Finding:
        """Replace the networks' outputs among the features. Photometry and shape stay."""
        if not has_inputs(finding.features):
            return finding
        (again,) = self.analyse(replace(crop, single_cell=True)).findings
        names = "finder_score", *appearance.score_names(self._model.bundle)
        return replace(finding, features=finding.features | {n: again.features[n] for n in names})

    def reclassify(self, crop: Field, finding: Finding) -> Finding:
        """Call a stored object again. `finding` is in the crop's pixels."""
        if not has_inputs(finding.features):
            return finding
        return self._called(crop, [finding], [Patch.from_outline(finding.outline_px)])[0]

    def _candidates(self, light: Light) -> list[Candidate]:
        if self.imaging.segmentation == "hsv":
            candidates = segment_hsv(light, self.imaging.hsv, self.imaging.min_area_um2)
        else:
            maps = finder_network.mark(light.reduced, self._finder)
            candidates = find(light, maps, self.imaging.min_area_um2, partial(self._is_one, light))
        return [central(candidates, light)] if light.field.single_cell else candidates

    def _is_one(self, light: Light, whole: Candidate) -> bool:
        """Cut in two, a long nucleus of 8c would pass unseen as two of 4c."""
        background_od = self._measured([whole], light)[0].features["background_od"]
        (looks,) = appearance.score(
            self._model.bundle, [whole], [background_od], light.field.pixel_um
        )
        return looks["doublet_look"] < _PLAINLY_ONE

    def _measured(self, candidates: list[Candidate], light: Light) -> list[Finding]:
        field = light.field
        calibrated = field.illumination.glare if field.illumination else None
        glare = self.imaging.glare if calibrated is None else calibrated
        floor = _BLACK + (USUAL_GLARE if glare is None else glare)
        measured = list(zip(candidates, measure(candidates, light, glare), strict=True))
        for each, features in measured:
            features["black"] = int(np.count_nonzero(each.light[each.mask] < floor)) / each.area_px
            features |= describe(each)
        for each, features in measured:
            features["mottle"] = mottle(each, field.pixel_um, features["background_od"])
            features["finder_score"] = each.score
            features["edge_distance_um"] = each.edge_distance_px(light) * field.pixel_um
        return [
            Finding(*each.centre_px, each.outline_px(), "", 0, features=features)
            for each, features in measured
        ]

    def _called(self, field: Field, findings: list[Finding], patches: list[Patch]) -> list[Finding]:
        probabilities = self._sorter.sort([finding.features for finding in findings])
        # An artefact's focus decides nothing. In a crop of one cell it may be that cell, blurred.
        checked = [
            n
            for n, each in enumerate(probabilities)
            if field.single_cell or not self._is_artefact(each)
        ]
        focuses = dict(
            zip(checked, self._defocus.classify(field, [patches[n] for n in checked]), strict=True)
        )
        return [
            self._decided(finding, finding.features | probabilities[n], focuses.get(n))
            for n, finding in enumerate(findings)
        ]

    def _decided(
        self, finding: Finding, features: dict[str, float], focus: FocusCall | None
    ) -> Finding:
        if focus:
            features |= focus.features | {"defocus_um": focus.defocus_um}
        leukocyte = features["leukocyte_probability"] >= self.imaging.leukocyte_threshold
        of_type, *of_being_one = (max(features[name], 1 - features[name]) for name in OUTPUTS)
        return replace(
            finding,
            label="leukocyte" if leukocyte else "epithelial",
            confidence=min(of_type, *of_being_one),
            unsure=min(of_being_one) < _SURE,
            reject_reason=self._reject_reason(features, bool(focus and focus.blurred)),
            features=features,
        )

    def _is_artefact(self, features: dict[str, float]) -> bool:
        return features["artefact_probability"] >= self.imaging.artefact_threshold

    def _reject_reason(self, features: dict[str, float], blurred: bool) -> RejectReason:
        if self._is_artefact(features):
            return "defocused" if blurred else "artefact"
        if features["edge_distance_um"] < _CLEAR_OF_EDGE_UM:
            return "cut"
        # Before overlap: only a sharp image can tell one large nucleus from two.
        if blurred:
            return "defocused"
        if features["doublet_probability"] >= self.imaging.doublet_threshold:
            return "overlapping"
        return ""
