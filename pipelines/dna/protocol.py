"""The `dna` protocol: DNA image cytometry of Feulgen-stained nuclei."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from smearscan.configs.dna_profile import DnaProfile
from smearscan.configs.dna_protocol import DnaSettings
from smearscan.configs.dna_reporting import DnaReporting
from smearscan.pipelines.dna.assessment import assess
from smearscan.pipelines.dna.bundles import BUNDLES
from smearscan.pipelines.dna.first_reference import first_reference
from smearscan.pipelines.dna.method import describe_method
from smearscan.pipelines.dna.migrations import PROFILE_STEPS, SETTINGS_STEPS
from smearscan.pipelines.dna.nuclei import Nuclei
from smearscan.pipelines.dna.preconditions import check_preconditions
from smearscan.pipelines.dna.reference import choose_reference
from smearscan.pipelines.dna.survey import NUCLEI, route_deposit
from smearscan.pipelines.dna.unmeasured import (
    beyond_doubt,
    deciding_c,
    plan_retakes,
    without_white_events,
)
from smearscan.pipelines.field import Field, FieldAnalysis, Finding
from smearscan.pipelines.learner import Learner
from smearscan.pipelines.model import BundledProtocol
from smearscan.pipelines.panels import Fact
from smearscan.pipelines.protocol import Assessment, Quantity, Retake
from smearscan.pipelines.result import Check
from smearscan.pipelines.survey import FieldFeatures, ScanArea, Stop

if TYPE_CHECKING:
    from smearscan.pipelines.dna.analysis import DnaAnalyser


class DnaProtocol(BundledProtocol[DnaSettings]):
    bundles = BUNDLES
    settings_type = DnaSettings
    profile_type = DnaProfile
    reporting_type = DnaReporting
    leading_columns = ("dna_c",)
    quantity = Quantity("DNA", "c", column="dna_c", estimate_column="rough_c")
    acronyms = ("iod", "od", "cv", "ad")
    settings_migrations = SETTINGS_STEPS
    profile_migrations = PROFILE_STEPS

    @cached_property
    def _analyser(self) -> "DnaAnalyser":
        # Reviewing a case or reading a table needs none of the imaging libraries.
        from smearscan.pipelines.dna.analysis import DnaAnalyser

        return DnaAnalyser(self.settings.imaging, self.loaded_model)

    def analyse(self, field: Field) -> FieldAnalysis:
        seen = self._analyser.analyse(field)
        nuclei = sum(each.reject_reason != "artefact" for each in seen.findings)
        return replace(seen, features={**seen.features, NUCLEI: float(nuclei)})

    def route(self, area: ScanArea, grid: Sequence[Stop], stored: FieldFeatures) -> Iterator[Stop]:
        return route_deposit(area, grid, stored)

    def remeasure(self, crop: Field, finding: Finding) -> Finding:
        return self._analyser.remeasure(crop, finding)

    def reclassify(self, crop: Field, finding: Finding) -> Finding:
        return self._analyser.reclassify(crop, finding)

    def lossless_margin_um(self, finding: Finding) -> float | None:
        return self.settings.lossless_margin_um or self.settings.crop_margin_um

    def model_identity(self) -> dict[str, str]:
        return self._analyser.identity()

    def check_images(self, pixel_um: float, colour: bool) -> None:
        self._analyser.check_images(pixel_um, colour)

    def learner(self) -> Learner:
        from smearscan.pipelines.dna.learner import DnaLearner

        return DnaLearner(self.loaded_model.bundle, self.settings.imaging)

    def assess(self, objects: pd.DataFrame) -> Assessment:
        nuclei = Nuclei.of(objects)
        reference = choose_reference(objects, nuclei, self.settings.reference)
        nuclei = without_white_events(nuclei, reference.dna_c(nuclei), deciding_c(self.profile))
        return assess(objects, nuclei, reference, self.settings, self.profile)

    def assess_first_release(self, objects: pd.DataFrame) -> Assessment:
        nuclei = Nuclei.of(objects)
        reference = first_reference(nuclei, self.settings.reference)
        return assess(objects, nuclei, reference, self.settings, self.profile)

    def usual_preparation(self) -> dict[str, str]:
        return self.settings.preparation.model_dump()

    def describe_method(self, objects: pd.DataFrame, calibration: Mapping[str, Any]) -> list[Fact]:
        return describe_method(objects, calibration)

    def check_preconditions(self, fields: pd.DataFrame, objects: pd.DataFrame) -> list[Check]:
        return check_preconditions(fields, objects, self.settings.reference)

    def wanted(self) -> int:
        return max(self._least, self.profile.search_nuclei if self.profile else 0)

    def counting_share(self, objects: pd.DataFrame) -> float:
        nuclei = Nuclei.of(objects)
        return float(nuclei.analysed.sum() / max(nuclei.accepted.sum(), 1))

    @property
    def _least(self) -> int:
        needed = self.profile.nuclei_for_negative if self.profile else 0
        return max(self.settings.enough_nuclei, needed)

    def caption(self, row: Any) -> str:
        if pd.isna(row["dna_c"]):
            return "not measured"
        return f"{'reference ' if row['is_reference'] else ''}{row['dna_c']:.2f} c"

    def enough(self, objects: pd.DataFrame) -> bool:
        if len(objects) < self._least:
            return False
        nuclei, rules = Nuclei.of(objects), self.settings.reference
        reference, count = choose_reference(objects, nuclei, rules), int(nuclei.analysed.sum())
        if count < self._least or len(reference.iod) < rules.min_nuclei:
            return False
        return count >= self.wanted() or beyond_doubt(nuclei, reference.dna_c(nuclei), self.profile)

    def retakes(self, objects: pd.DataFrame) -> list[Retake]:
        if objects.empty:
            return []
        nuclei = Nuclei.of(objects)
        dna_c = choose_reference(objects, nuclei, self.settings.reference).dna_c(nuclei)
        fields = int(objects["field"].max() - objects["field"].min()) + 1
        return plan_retakes(nuclei, dna_c, self.profile, fields)
