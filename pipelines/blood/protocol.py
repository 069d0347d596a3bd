"""The blood protocol: a leukocyte differential with blasts."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from smearscan.configs.blood import BloodProfile, BloodSettings
from smearscan.configs.errors import UserError
from smearscan.pipelines.blood.blur import blur_um
from smearscan.pipelines.blood.cell import Cell, Sighting, cut_out
from smearscan.pipelines.blood.central import central_cell
from smearscan.pipelines.blood.differential import counted_enough, sum_up
from smearscan.pipelines.blood.features import measure
from smearscan.pipelines.blood.galleries import Sorting
from smearscan.pipelines.blood.monolayer import monolayer_score, red_cell_cover
from smearscan.pipelines.blood.overview import Overview, overview_of
from smearscan.pipelines.blood.published_finder import find_published
from smearscan.pipelines.field import Field, FieldAnalysis, Finding, RejectReason
from smearscan.pipelines.protocol import Assessment, Protocol, Retake


class BloodProtocol(Protocol[BloodSettings]):
    settings_type = BloodSettings
    profile_type = BloodProfile

    def analyse(self, field: Field) -> FieldAnalysis:
        self.check_images(field.pixel_um, colour=field.pixels.ndim == 3)
        overview = overview_of(field)
        sightings = find_published(overview)
        cover = _cover(overview, sightings)
        if field.single_cell:
            sightings = [central_cell(overview, sightings)]
        cells = [cut_out(field, overview, sighting) for sighting in sightings]
        suitability = monolayer_score(cover, self.settings.monolayer_cover)
        features = {"red_cell_cover": cover, "suitability": suitability}
        return FieldAnalysis([self._finding(field, cell) for cell in cells], features)

    def _finding(self, field: Field, cell: Cell) -> Finding:
        features = measure(cell) | {"blur_um": blur_um(cell)}
        reason: RejectReason = ""
        if not field.single_cell and cell.edge_share > self.settings.cut_limit:
            reason = "cut"
        elif features["blur_um"] > self.settings.blur_limit_um:
            reason = "defocused"
        label = "neutrophil" if features["nucleus_form_factor"] < 0.6 else "lymphocyte"
        x_px, y_px = cell.centre_px.tolist()
        outline, nucleus = cell.outlines_px(cell.body)[0], cell.outlines_px(cell.nucleus)
        return Finding(x_px, y_px, outline, label, 0.5, True, reason, nucleus, features)

    def assess(self, objects: pd.DataFrame) -> Assessment:
        sorting = Sorting(objects, self._titles)
        result = sum_up(sorting.tally(), self.profile, self._titles)
        return Assessment(result, pd.DataFrame(index=objects.index), *sorting.galleries())

    def check_images(self, pixel_um: float, colour: bool) -> None:
        if not colour:
            raise UserError(
                "The image is grey, and leukocytes are told apart by their colours. "
                "Use a colour camera, or save the images in RGB."
            )
        if pixel_um > self.settings.coarsest_pixel_um:
            raise UserError(
                f"At {pixel_um:g} µm a pixel the image is too coarse to classify leukocytes: the "
                f"limit is {self.settings.coarsest_pixel_um:g} µm. Check the pixel size, or use "
                "a stronger objective."
            )

    def enough(self, objects: pd.DataFrame) -> bool:
        if self.profile is None or len(objects) < self.profile.wanted_leukocytes:
            return False
        return counted_enough(Sorting(objects, self._titles).tally(), self.profile)

    def wanted(self) -> int | None:
        return self.profile.wanted_leukocytes if self.profile else None

    def retakes(self, objects: pd.DataFrame) -> list[Retake]:
        lost = objects.index[objects["reject_reason"].isin(("defocused", "cut"))]
        return [Retake(int(object_id)) for object_id in lost]

    def suitability(self, field: Field) -> float:
        overview = overview_of(field)
        cover = _cover(overview, find_published(overview))
        return monolayer_score(cover, self.settings.monolayer_cover)

    @cached_property
    def _titles(self) -> dict[str, str]:
        return {label.name: label.title for label in self.settings.labels}


def _cover(overview: Overview, sightings: list[Sighting]) -> float:
    taken: Any = np.zeros(overview.pixels.shape[:2], np.uint8)
    for sighting in sightings:
        (x, y), (height, width) = sighting.corner, sighting.body.shape
        taken[y : y + height, x : x + width] |= sighting.body >= 0.5
    return red_cell_cover(overview, taken)
