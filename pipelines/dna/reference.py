"""The reference cells, which fix the integrated optical density that means 2c.

Within the diploid population they are chosen by their looks alone. Its spread is judged on the
machine's own choice, so that no edit in review can make a broad peak pass for a narrow one.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from smearscan.configs.dna_protocol import ReferenceRules
from smearscan.pipelines.dna.diploid_peak import find_diploid
from smearscan.pipelines.dna.morphology import Morphology, before_review
from smearscan.pipelines.dna.nuclei import Nuclei
from smearscan.pipelines.dna.peaks import Mask, Values, cv_percent, whole_peaks

ReferenceKind = Literal["epithelial nuclei", "leukocytes", "nuclei chosen in review"]
SAME_POPULATION = 1.15
"""Two references whose means differ by less than this factor are of one population."""


@dataclass(frozen=True)
class Reference:
    members: Mask
    source: ReferenceKind
    scaled_iod: Values
    """Of every object, with leukocytes put on the epithelial scale."""
    peers: Mask
    """The nuclei that the machine would choose from the members' peak, had nothing been edited."""
    leukocyte_iod: float | None = None
    """Where leukocytes put 2c, if the slide has a population of them."""
    disputed: bool = False
    """Small nuclei make a lower peak too, or may only be the smallest of the members' own kind."""
    least_cv_percent: float = 0.0
    """That of the machine's own reference, where a reviewer chose a population above it."""
    size: float | None = None
    """The members' median area over that of a normal nucleus, where the machine chose them."""

    @property
    def iod(self) -> Values:
        return self.scaled_iod[self.members]

    @property
    def iod_2c(self) -> float:
        return float(self.iod.mean()) if len(self.iod) else np.nan

    def dna_c(self, nuclei: Nuclei) -> Values:
        return 2 * nuclei.iod / self.iod_2c

    @property
    def presumed(self) -> bool:
        """Neither leukocytes nor a reviewer confirm that the members are diploid."""
        return self.source == "epithelial nuclei" and (self.disputed or not self.leukocyte_iod)

    @property
    def leukocyte_gap_percent(self) -> float | None:
        """How far the members lie above the leukocytes, unless they are the same."""
        if not self.leukocyte_iod or self.source == "leukocytes" or not self.members.any():
            return None
        return 100 * (self.iod_2c / self.leukocyte_iod - 1)

    @property
    def cv_percent(self) -> float | None:
        """That of the members or of their peers, whichever is wider."""
        if len(self.iod) < 2:
            return None
        peers = self.scaled_iod[self.peers]
        return max(cv_percent(self.iod), cv_percent(peers), self.least_cv_percent)


def choose_reference(objects: pd.DataFrame, nuclei: Nuclei, rules: ReferenceRules) -> Reference:
    """Cells that a person chose join the automatic ones, and replace them once they are enough."""
    looks = Morphology.of(objects, nuclei, rules.area_um2)
    reference = _select(nuclei, looks, rules)
    if not reference.members.any() or not (objects["corrected"] | (nuclei.choice >= 0)).any():
        return reference
    unedited = before_review(objects, nuclei)
    machines = _select(unedited, looks, rules)
    ratio = machines.iod_2c / reference.iod_2c
    if 1 / SAME_POPULATION <= ratio <= SAME_POPULATION:
        return replace(reference, peers=machines.members)
    # Only a population above the chosen one is tumour, whose spread says nothing of the stain.
    least = machines.cv_percent if ratio < 1 else None
    peers = _nearest_peak(reference.members, unedited, looks, rules)
    return replace(reference, peers=peers, least_cv_percent=least or 0.0)


def _select(nuclei: Nuclei, looks: Morphology, rules: ReferenceRules) -> Reference:
    iod, chosen = scaled_iod(nuclei, rules), nuclei.measured & (nuclei.choice == 1)
    if chosen.sum() >= rules.min_nuclei:
        return Reference(chosen, "nuclei chosen in review", iod, chosen)
    epithelial, small = (kind & (nuclei.choice != 0) for kind in _kinds(nuclei, looks))
    found = find_diploid(iod, looks, epithelial, small)
    normal, anchor = found.epithelial, found.leukocytes
    source: ReferenceKind = "epithelial nuclei"
    population = epithelial & normal.holds(iod) if normal else np.zeros_like(chosen)
    if anchor and population.sum() < min(rules.min_nuclei, anchor.count):
        gap = 100 * abs(normal.centre / anchor.centre - 1) if normal else 0.0
        if not found.looks_normal or gap <= rules.max_leukocyte_gap_percent:
            source, population = "leukocytes", small & anchor.holds(iod)
    members = looks.well_preserved(population, rules.min_nuclei) | chosen
    leukocyte_iod = anchor.centre if anchor else None
    size = looks.median_size(members) if members.any() else None
    alike = nuclei.measured & anchor.holds(iod) if anchor else members
    disputed = found.disputed or not looks.holds_leukocytes(alike)
    return Reference(members, source, iod, members, leukocyte_iod, disputed, size=size)


def scaled_iod(nuclei: Nuclei, rules: ReferenceRules) -> Values:
    return np.where(nuclei.leukocyte, nuclei.iod * rules.leukocyte_factor, nuclei.iod)


def _kinds(nuclei: Nuclei, looks: Morphology) -> tuple[Mask, Mask]:
    """The measured epithelial nuclei, and the small ones that may be leukocytes."""
    small = nuclei.leukocyte | looks.small
    return nuclei.measured & ~small, nuclei.measured & small & ~looks.pyknotic


def _nearest_peak(
    members: Mask, unedited: Nuclei, looks: Morphology, rules: ReferenceRules
) -> Mask:
    """Its well-preserved nuclei, among the kind of nucleus that most of the members are."""
    iod = scaled_iod(unedited, rules)
    kind = max(_kinds(unedited, looks), key=lambda each: int((each & members).sum()))
    if not kind.any():
        return members
    middle = float(np.median(iod[members]))
    peak = min(whole_peaks(iod[kind]), key=lambda each: abs(np.log(each.centre / middle)))
    return looks.well_preserved(kind & peak.holds(iod), rules.min_nuclei)
