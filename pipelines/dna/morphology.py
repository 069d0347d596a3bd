"""How nuclei look, for the choice of reference cells. Nothing here knows their DNA content."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from smearscan.pipelines.dna.nuclei import Nuclei
from smearscan.pipelines.dna.peaks import Mask, Values

PYKNOTIC, SMALL, ENLARGED = 0.33, 0.55, 1.2
"""Over the area of a normal epithelial nucleus. A lymphocyte's is about 0.47."""
USUAL_SIZE = 1.6
"""Reference cells lie within this factor of their population's median area."""
LEAST_SOLIDITY, MOST_ELONGATION = 0.9, 2.0
CLIPPED_SHARE = 0.01
"""A nucleus counts as saturated when more of the pixels in and around it are clipped."""
DOUBTFUL = 0.1
"""From this probability of being a doublet or debris, a nucleus cannot decide a case unseen."""


@dataclass(frozen=True)
class Morphology:
    size: Values
    """Area over that of a normal epithelial nucleus."""
    intact: Mask
    """Plainly one nucleus, smooth, rounded, touching no other and not clipped."""

    @classmethod
    def of(cls, objects: pd.DataFrame, nuclei: Nuclei, normal_um2: float) -> Self:
        shape = objects.reindex(columns=["solidity", "elongation", "contact"])
        solidity, elongation, contact = shape.to_numpy(float).T
        misshapen = (solidity < LEAST_SOLIDITY) | (elongation > MOST_ELONGATION) | (contact > 0)
        spoilt = misshapen | (nuclei.doubt >= DOUBTFUL) | (nuclei.saturated > CLIPPED_SHARE)
        return cls(nuclei.area_um2 / normal_um2, ~spoilt)

    @property
    def pyknotic(self) -> Mask:
        """Shrunken to less than any lymphocyte. Such a nucleus is too dense to measure well."""
        return self.size < PYKNOTIC

    @property
    def small(self) -> Mask:
        """Of a leukocyte's size, which a superficial cell's nucleus has too."""
        return self.size < SMALL

    def median_size(self, population: Mask) -> float:
        return float(np.median(self.size[population]))

    def holds_leukocytes(self, population: Mask) -> bool:
        """Whether it has more small nuclei than the spread of the others' sizes explains."""
        if not (others := population & ~self.small).any():
            return True
        small = int((population & self.small & ~self.pyknotic).sum())
        sizes, large = self.size[others], np.inf
        for _ in range(4):  # Cut off alike on both sides, their median is the true one.
            large = float(np.median(sizes[sizes <= large])) ** 2 / SMALL
        as_far_above = int((sizes > large).sum())
        return bool(small - as_far_above > 3 * (small + as_far_above) ** 0.5)

    def well_preserved(self, population: Mask, least: int) -> Mask:
        """Its intact nuclei of usual size, or all of it if those are fewer than `least`."""
        if not population.any():
            return population
        ratio = self.size / self.median_size(population)
        kept = population & self.intact & (ratio <= USUAL_SIZE) & (ratio >= 1 / USUAL_SIZE)
        return kept if kept.sum() >= least else population


def before_review(objects: pd.DataFrame, nuclei: Nuclei) -> Nuclei:
    """`nuclei` with the machine's calls, and no choice of reference cells."""
    return replace(
        nuclei,
        accepted=np.asarray(objects["machine_reject_reason"]) == "",
        leukocyte=np.asarray(objects["machine_label"]) == "leukocyte",
        choice=np.full_like(nuclei.choice, -1),
    )
