"""The blood protocol: a leukocyte differential with blasts, red cells and platelets."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from smearscan.configs.blood import LEUKOCYTES, BloodProfile, BloodSettings
from smearscan.configs.blood_reporting import BloodReporting
from smearscan.configs.errors import UserError
from smearscan.configs.film import FilmRules
from smearscan.configs.geometry import Region
from smearscan.pipelines.blood.blur import blur_um
from smearscan.pipelines.blood.bundles import BUNDLES
from smearscan.pipelines.blood.calls import ClassifierHead
from smearscan.pipelines.blood.cell import Cell
from smearscan.pipelines.blood.close_calls import is_close_call
from smearscan.pipelines.blood.differential import counted_enough, sum_up
from smearscan.pipelines.blood.evidence import measure_evidence
from smearscan.pipelines.blood.film.networks import film_networks
from smearscan.pipelines.blood.film.summary import sampled_enough, sum_up_film
from smearscan.pipelines.blood.film.tables import PLATELETS, RED_CELLS
from smearscan.pipelines.blood.film.tabulation import tabulate_film
from smearscan.pipelines.blood.final_calls import final_calls
from smearscan.pipelines.blood.galleries import Triage
from smearscan.pipelines.blood.head import shipped_head
from smearscan.pipelines.blood.labeller import CellLabeller
from smearscan.pipelines.blood.monolayer import monolayer_score
from smearscan.pipelines.blood.preconditions import check_film
from smearscan.pipelines.blood.published.features import measure
from smearscan.pipelines.blood.segmentation import outline_cells
from smearscan.pipelines.blood.survey import SUITABILITY, find_monolayer, route_outward
from smearscan.pipelines.blood.tally import tally
from smearscan.pipelines.cell_tables import Allowance, TableContext, Tabulation, Totals
from smearscan.pipelines.field import Field, FieldAnalysis, Finding, RejectReason
from smearscan.pipelines.final_calls import FinalCall, SignedCell
from smearscan.pipelines.learner import Learner
from smearscan.pipelines.model import BundledProtocol
from smearscan.pipelines.protocol import Assessment, Retake, Tally
from smearscan.pipelines.result import Check
from smearscan.pipelines.survey import FieldFeatures, Notify, Probe, ScanArea, Stop
from smearscan.pipelines.table_summary import TableSummary

HALF_CUT = 1.5
"""The `edge_share` of a round cell that is cut in half is 1.41. This leaves room for oval ones."""


class BloodProtocol(BundledProtocol[BloodSettings]):
    bundles = BUNDLES
    settings_type = BloodSettings
    profile_type = BloodProfile
    reporting_type = BloodReporting
    # The CSV is documented to have this column, though for blood it stays empty.
    leading_columns = ("dna_c", "subtype")
    acronyms = ("nc",)
    counted_cells = "leukocytes"
    makes_final_calls = True
    table_kinds = (RED_CELLS, PLATELETS)

    def __init__(
        self, settings: BloodSettings, profile: Any = None, model: Path | None = None
    ) -> None:
        self._film: FilmRules = profile.film if profile else FilmRules()
        grades = self._film.grades(settings.grades)
        super().__init__(settings.model_copy(update={"grades": grades}), profile, model)

    def analyse(self, field: Field) -> FieldAnalysis:
        self.check_images(field.pixel_um, colour=field.pixels.ndim == 3)
        cells, cover = outline_cells(field, self.settings.finder, self.loaded_model.bundle)
        cells = [cell for cell in cells if field.asks_for(*cell.centre_px)]
        findings = self._labeller.label(field, [self._measured(field, cell) for cell in cells])
        suitability = monolayer_score(cover, self.settings.monolayer_cover)
        features = {"red_cell_cover": cover, SUITABILITY: suitability}
        return FieldAnalysis(findings, features | measure_evidence(field, findings))

    def tabulate(self, field: Field, allowance: Allowance) -> Tabulation:
        networks = film_networks(self.loaded_model.bundle)
        return tabulate_film(field, allowance, self._film.fewest_red_cells, networks)

    def sum_up_tables(self, cells: Mapping[str, pd.DataFrame], known: TableContext) -> TableSummary:
        return sum_up_film(cells, known, self._film)

    def tabulated_enough(self, totals: Totals, fields: int) -> bool:
        return sampled_enough(totals, fields, self._film)

    def check_preconditions(self, fields: pd.DataFrame, objects: pd.DataFrame) -> list[Check]:
        return check_film(fields, objects)

    def reclassify(self, crop: Field, finding: Finding) -> Finding:
        return self._labeller.label(crop, [finding])[0]

    def final_calls(
        self, cells: Mapping[int, Finding], signed: Sequence[SignedCell]
    ) -> dict[int, FinalCall]:
        model = self.loaded_model
        return final_calls(cells, signed, ClassifierHead(shipped_head(model.bundle), model.arrays))

    def survey(self, region: Region, probe: Probe, notify: Notify) -> ScanArea:
        return find_monolayer(region, lambda *place: self.suitability(probe(*place)), notify)

    def route(self, area: ScanArea, grid: Sequence[Stop], stored: FieldFeatures) -> Iterator[Stop]:
        return route_outward(area, grid, stored)

    def suitability(self, field: Field) -> float:
        """From 0 to 1: how near the field's red cells are to a monolayer."""
        _, cover = outline_cells(field, self.settings.finder, self.loaded_model.bundle)
        return monolayer_score(cover, self.settings.monolayer_cover)

    def assess(self, objects: pd.DataFrame) -> Assessment:
        triage = Triage(objects, self.settings)
        result = sum_up(triage.count(), self.profile, self._titles, triage.count_with_guesses())
        derived = pd.DataFrame(index=objects.index)
        return Assessment(result, derived, *triage.galleries(), undecided=triage.undecided())

    def enough(self, objects: pd.DataFrame) -> bool:
        if self.profile is None or len(objects) < self.profile.wanted_leukocytes:
            return False
        return counted_enough(Triage(objects, self.settings).count(), self.profile)

    def wanted(self) -> int | None:
        return self.profile.wanted_leukocytes if self.profile else None

    def counted(self, objects: pd.DataFrame) -> int:
        return int((objects["accepted"] & objects["label"].isin(LEUKOCYTES)).sum())

    def tally(self, objects: Callable[[], pd.DataFrame]) -> Tally:
        if self.profile is None:
            return Tally()
        return tally(objects(), lambda some: Triage(some, self.settings).count(), self.profile)

    def retakes(self, objects: pd.DataFrame) -> list[Retake]:
        """Counting just the cells whose centres were in view favours neither large nor small."""
        reasons = objects["reject_reason"]
        mostly_seen = (reasons == "cut") & (objects.get("edge_share", 0.0) <= HALF_CUT)
        sharp = mostly_seen & (objects.get("blur_um", np.inf) <= self.settings.blur_limit_um)
        due = mostly_seen | (reasons == "defocused")
        return [Retake(int(key), sharp=bool(sharp[key])) for key in objects.index[due]]

    def picture_scores(self, objects: pd.DataFrame) -> NDArray[np.float64]:
        """Whole cells, the sure and sharp first. Smudge cells and platelets look like debris."""
        cut = objects.get("edge_share", 0.0) > 0
        fit = ~(objects["label"].isin(("smudge", "platelet")) | cut)
        sharpness = 1 / (1 + np.nan_to_num(objects.get("blur_um", 1.0), nan=1.0))
        merit = objects["confidence"] + sharpness
        return np.asarray(super().picture_scores(objects) * fit * merit)

    def lossless_margin_um(self, finding: Finding) -> float | None:
        rule = shipped_head(self.loaded_model.bundle).rule
        close = finding.reject_reason != "cut" and is_close_call(finding, rule)
        return self.settings.crop_margin_um if self.settings.lossless_crops or close else None

    def grading_score(self, features: Mapping[str, float]) -> float:
        return features.get(SUITABILITY, 0.0)

    def check_images(self, pixel_um: float, colour: bool) -> None:
        if not colour:
            raise UserError(
                "The image is grey, and leukocytes are told apart by their colours. "
                "Use a colour camera, or save the images in RGB. For a camera's raw Bayer frames, "
                "set bayer in the instrument file as `smearscan doctor` says."
            )
        if pixel_um > self.settings.coarsest_pixel_um:
            raise UserError(
                f"At {pixel_um:g} µm a pixel the image is too coarse to classify leukocytes: the "
                f"limit is {self.settings.coarsest_pixel_um:g} µm. Check the pixel size, or use "
                "a stronger objective."
            )

    def model_identity(self) -> dict[str, str]:
        return self._labeller.identity

    def learner(self) -> Learner:
        return self._learner

    @cached_property
    def _learner(self) -> Learner:
        from smearscan.pipelines.blood.learner import BloodLearner

        return BloodLearner(self.loaded_model.bundle)

    def _measured(self, field: Field, cell: Cell) -> Finding:
        features = measure(cell) | {"blur_um": blur_um(cell), "edge_share": cell.edge_share}
        reason: RejectReason = ""
        if cell.colourless:
            reason = "artefact"
        elif not field.single_cell and features["edge_share"] > self.settings.cut_limit:
            reason = "cut"
        elif features["blur_um"] > self.settings.blur_limit_um:
            reason = "defocused"
        x_px, y_px = cell.centre_px.tolist()
        return Finding(
            x_px=x_px,
            y_px=y_px,
            outline_px=cell.outline_px,
            label="",
            confidence=0.0,
            reject_reason=reason,
            nucleus_outlines_px=cell.outlines_px(cell.nucleus),
            features=features,
        )

    @cached_property
    def _labeller(self) -> CellLabeller:
        return CellLabeller(self.settings, self.loaded_model)

    @cached_property
    def _titles(self) -> dict[str, str]:
        return {label.name: label.title for label in self.settings.labels}
