"""The `dna` protocol: DNA image cytometry of Feulgen-stained nuclei."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from smearscan.configs.dna_profile import DnaProfile
from smearscan.configs.dna_protocol import DnaSettings
from smearscan.pipelines.dna.assessment import assess
from smearscan.pipelines.dna.nuclei import Nuclei
from smearscan.pipelines.dna.reference import choose_reference
from smearscan.pipelines.dna.unmeasured import deciding_c, highest_c
from smearscan.pipelines.field import Field, FieldAnalysis, Finding
from smearscan.pipelines.protocol import Assessment, Protocol, Retake

if TYPE_CHECKING:
    from smearscan.pipelines.dna.analysis import DnaAnalyser


class DnaProtocol(Protocol[DnaSettings]):
    settings_type = DnaSettings
    profile_type = DnaProfile

    @cached_property
    def _analyser(self) -> "DnaAnalyser":
        # Reviewing a case or reading a table needs none of the imaging libraries.
        from smearscan.pipelines.dna.analysis import DnaAnalyser

        return DnaAnalyser(self.settings.imaging, self.model)

    def analyse(self, field: Field) -> FieldAnalysis:
        return self._analyser.analyse(field)

    def model_identity(self) -> dict[str, str]:
        return self._analyser.identity()

    def check_images(self, pixel_um: float, colour: bool) -> None:
        self._analyser.check_images(pixel_um, colour)

    def assess(self, objects: pd.DataFrame) -> Assessment:
        return assess(objects, self.settings, self.profile)

    def enough(self, objects: pd.DataFrame) -> bool:
        needed = max(self.settings.enough_nuclei, self.profile.min_nuclei if self.profile else 0)
        if len(objects) < needed:
            return False
        nuclei, rules = Nuclei.of(objects), self.settings.reference
        return (
            int(nuclei.analysed.sum()) >= needed
            and len(choose_reference(nuclei, rules).iod) >= rules.min_nuclei
        )

    def retake(self, finding: Finding, objects: pd.DataFrame) -> Retake | None:
        if finding.reject_reason not in ("defocused", "cut") or objects.empty:
            return None
        iod_2c = choose_reference(Nuclei.of(objects), self.settings.reference).iod_2c
        defocus_um = finding.features.get("defocus_um", 0.0)
        most = highest_c(
            np.array(2 * finding.features.get("iod", 0.0) / iod_2c),
            np.array(defocus_um),
            np.array(finding.reject_reason == "cut"),
        )
        return Retake(defocus_um) if most >= deciding_c(self.profile) else None
