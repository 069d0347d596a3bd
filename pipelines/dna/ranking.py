"""The order in which a reviewer sees nuclei, and the few that must be seen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from smearscan.pipelines.dna.morphology import Morphology
from smearscan.pipelines.dna.nuclei import Nuclei
from smearscan.pipelines.dna.peaks import Mask, Values
from smearscan.pipelines.dna.ploidy import Interpretation
from smearscan.pipelines.protocol import Gallery, Ids

FEW = 20
"""A verdict that would survive the loss of this many nuclei does not rest on a few."""
SAMPLE = 8
"""Of a whole population, this many are verified."""
MOST_SORTED_OUT = 200
"""Of the high objects that were not counted as nuclei. A healthy scan has 80 to 240."""
RANGES = (
    ("above-9c", "Above 9c", np.nextafter(9, 10)),
    ("5c-9c", "5c to 9c", 5.0),
    ("4.4c-5c", "4.4c to 5c", 4.4),
    ("4c", "Around 4c", 3.6),
    ("2.2c-3.6c", "2.2c to 3.6c", 2.2),
    ("2c", "Around 2c", 1.8),
    ("below-2c", "Below 1.8c", 0.0),
)
REJECTED_TITLES = {
    "overlapping": "Rejected: overlapping",
    "defocused": "Rejected: blurred",
    "cut": "Rejected: cut by the edge",
    "artefact": "Rejected: artefacts",
}


@dataclass(frozen=True)
class Ranking:
    nuclei: Nuclei
    dna_c: Values
    """Of every object. For a rejected one it is only rough."""
    order: Ids
    """Positions, by falling DNA content."""
    reference: Mask
    missed: Mask
    """Not measured, yet possibly high enough to count."""
    looks: Morphology
    beneath: Mask
    """Alike cells with less DNA than reference cells that nothing confirms."""

    def highest_first(self, mask: Mask) -> Ids:
        return self.nuclei.ids[self.order[mask[self.order]]]

    def _candidates(self) -> Ids:
        """Intact epithelial nuclei first, otherwise as scanned: size would tell of DNA too."""
        nuclei, looks = self.nuclei, self.looks
        offered = nuclei.measured & ~looks.pyknotic
        rank = 2 * ~looks.intact + (nuclei.leukocyte | looks.small)
        return nuclei.ids[offered][np.argsort(rank[offered], kind="stable")]

    def _sorted_out(self, high: Mask) -> Ids:
        """The likeliest nuclei first. The sorter can be sure that a bizarre one is debris."""
        nuclei = self.nuclei
        rejected = nuclei.rejected["overlapping"] | nuclei.rejected["artefact"]
        chosen = high & (rejected | (nuclei.accepted & nuclei.leukocyte))
        return nuclei.ids[chosen][np.argsort(nuclei.doubt[chosen], kind="stable")][:MOST_SORTED_OUT]

    def galleries(self) -> tuple[Gallery, ...]:
        nuclei = self.nuclei
        left, ranges = nuclei.analysed & ~np.isnan(self.dna_c), []
        unscaled = nuclei.accepted & ~nuclei.leukocyte & ~left
        for key, title, lowest in RANGES:
            inside = left & (self.dna_c >= lowest)
            left = left & ~inside
            ranges.append(Gallery(key, title, self.highest_first(inside), "epithelial"))
        leukocytes = self.highest_first(nuclei.accepted & nuclei.leukocyte)
        rare = [
            Gallery("missed", "Not measured, could matter", self.highest_first(self.missed)),
            Gallery("unscaled", "Without a DNA content", self.highest_first(unscaled)),
        ]
        return (
            *ranges[:2],
            *(gallery for gallery in rare if len(gallery.ids)),
            *ranges[2:],
            Gallery("reference", "Reference cells", nuclei.ids[self.reference], blind=True),
            Gallery("candidates", "Reference candidates", self._candidates(), blind=True),
            Gallery("leukocyte", "Leukocytes", leukocytes, "leukocyte"),
            *(
                Gallery(reason, title, self.highest_first(nuclei.rejected[reason]))
                for reason, title in REJECTED_TITLES.items()
            ),
        )

    def deciding(self, interpretation: Interpretation, event_c: float) -> Ids:
        """Each nucleus that the reviewer rejects brings in the next, so the list stays short."""
        nuclei, suspicious = self.nuclei, interpretation.verdict == "suspicious"
        high = self.dna_c >= event_c
        counted = [each for each in interpretation.met if not each.aneuploid]
        events = max([FEW, *(each.nuclei for each in counted)])
        parts = [self.highest_first(nuclei.analysed & high)[:events]]
        for each in counted:
            meeting = self.highest_first(nuclei.analysed & (self.dna_c >= each.lowest_c))
            needed = each.needed(int(nuclei.analysed.sum()))
            parts.append(meeting[: needed if len(meeting) < needed + FEW else SAMPLE])
        # Samples go by id, which an edit does not reshuffle.
        parts += [
            nuclei.ids[nuclei.analysed & each.peak.holds(self.dna_c)][:SAMPLE]
            for each in interpretation.populations
            if each.aneuploid
        ]
        parts.append(self.highest_first(self.missed)[: SAMPLE if suspicious else None])
        if not suspicious:
            parts.append(self._sorted_out(high))
        parts.append(nuclei.ids[self.reference][:SAMPLE])
        if not suspicious:
            parts.append(nuclei.ids[self.beneath][:SAMPLE])
        return pd.unique(np.concatenate(parts))
