"""Drive the microscope for a gold standard: nuclei in focus, then the same ones at set offsets."""

from collections.abc import Callable

import numpy as np

from smearscan.configs.dna import DnaImaging
from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.drivers.focus.tracker import FocusTracker
from smearscan.drivers.microscope import Microscope
from smearscan.drivers.paths import meander
from smearscan.pipelines.dna.analysis import DnaAnalyser
from smearscan.pipelines.dna.faint import outline_at, slope_energy
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.dna.published.gold_standard import (
    IN_FOCUS_UM,
    NEAR_OFFSETS_UM,
    PUBLISHED_OFFSETS_UM,
    GoldStandard,
    GoldStandardNucleus,
)
from smearscan.pipelines.field import Field, Finding

OFFSETS_UM = NEAR_OFFSETS_UM + PUBLISHED_OFFSETS_UM
"""Positive offsets part the objective and the slide."""
MOST_FIELDS = 200
_FEWEST_NUCLEI = 10
_BRACKET_UM = 1.5


def collect(
    microscope: Microscope,
    region: Region | None,
    nuclei: int,
    progress: Callable[[int], None] = lambda count: None,
) -> GoldStandard:
    """Visit fields outwards from the present place. `progress` gets the nuclei so far."""
    analyser, tracker = DnaAnalyser(DnaImaging()), FocusTracker(microscope)
    analyser.check_images(microscope.pixel_um, microscope.colour)
    specimens: list[GoldStandardNucleus] = []
    count = 0
    for x_um, y_um in _places(microscope, region):
        frame = tracker.capture(x_um, y_um)
        if frame.focus == "sharp":
            specimens += _series(microscope, analyser, frame.z_um)
        count = sum(not specimen.blurred for specimen in specimens)
        progress(count)
        if count >= nuclei:
            break
    if count < min(nuclei, _FEWEST_NUCLEI):
        raise UserError(
            f"Only {count} nuclei were found in focus. Focus on a part of the slide that has "
            "cells, or give a larger --region."
        )
    return GoldStandard(microscope.instrument.name, microscope.simulated, specimens)


def _places(microscope: Microscope, region: Region | None) -> list[tuple[float, float]]:
    region = region or microscope.instrument.default_region
    if region is None:
        raise UserError(f"{microscope.instrument.name} has no default region. Give a --region.")
    microscope.check_region(region)
    here = np.array(microscope.position()[:2])
    places = np.array(meander(region, microscope.field_um, (0, 0)))
    nearest = np.hypot(*(places - here).T).argsort(kind="stable")[:MOST_FIELDS]
    return [(x_um, y_um) for x_um, y_um in places[nearest].tolist()]


def _series(
    microscope: Microscope, analyser: DnaAnalyser, focus_um: float
) -> list[GoldStandardNucleus]:
    def plane(offset_um: float) -> tuple[Field, float]:
        z_um = microscope.limits.nearest_z(focus_um - microscope.stage.towards_slide * offset_um)
        microscope.move_to(z_um=z_um)
        # Far from focus every frame looks alike, which the checks take for a frozen camera.
        pixels = microscope.snap(checked=abs(offset_um) <= _BRACKET_UM).pixels
        return Field(pixels, microscope.pixel_um, microscope.white_level), abs(z_um - focus_um)

    bracket = [plane(offset_um)[0] for offset_um in (-_BRACKET_UM, 0, _BRACKET_UM)]
    found = [
        finding
        for finding in analyser.analyse(bracket[1]).findings
        if finding.reject_reason in ("", "defocused") and _in_focus(finding, bracket)
    ]
    pairs = [(each, sharp) for each in found if (sharp := _specimen(bracket[1], each, 0))]
    specimens = [sharp for _, sharp in pairs]
    for offset_um in OFFSETS_UM if pairs else ():
        field, reached_um = plane(offset_um)
        if reached_um >= 0.75 * abs(offset_um):  # else a limit of the focus drive is in the way
            seen = (_specimen(field, finding, round(reached_um, 1)) for finding, _ in pairs)
            specimens += [specimen for specimen in seen if specimen]
    microscope.move_to(z_um=focus_um)
    return specimens


def _in_focus(finding: Finding, bracket: list[Field]) -> bool:
    """Whether the nucleus's own sharpness peaks at the middle plane. No classifier has a say."""
    patch = Patch.from_outline(finding.outline_px)
    below, middle, above = (np.log(slope_energy(field, patch) + 1e-12) for field in bracket)
    bend = 2 * middle - below - above
    return bool(bend > 0.1 and abs(above - below) / (2 * bend) * _BRACKET_UM < 0.7 * IN_FOCUS_UM)


def _specimen(field: Field, finding: Finding, offset_um: float) -> GoldStandardNucleus | None:
    radius_um = float(np.ptp(finding.outline_px, axis=0).max()) / 2 * field.pixel_um
    reach_um = 1.5 * radius_um + 3 + 0.8 * offset_um
    patch = outline_at(field, finding.x_px, finding.y_px, reach_um)
    # Any objective spreads a nucleus wider than this. What is left is dust on the camera.
    if patch is None or max(patch.mask.shape) * field.pixel_um < 0.5 * offset_um:
        return None
    return GoldStandardNucleus.cut(field, patch, offset_um)
