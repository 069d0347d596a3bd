"""The reference cells, which fix the integrated optical density that means 2c.

The tallest peak is never assumed to be normal, since tumour cells may outnumber all others.
Leukocytes are always diploid and show where to look. Without them the lowest population is taken.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from smearscan.configs.dna_protocol import ReferenceRules
from smearscan.pipelines.dna.nuclei import Nuclei
from smearscan.pipelines.dna.peaks import Mask, Peak, Values, find_peaks

Source = Literal["epithelial nuclei", "leukocytes", "nuclei chosen in review"]

POPULATION = 8
"""Fewer nuclei than this, or than `POPULATION_SHARE` of all, may be a chance heap of fragments."""
POPULATION_SHARE = 0.01
NEAR_LEUKOCYTES = (0.88, 1.25)
HYPODIPLOID = 0.7
"""The least DNA index at which a tumour is looked for below the normal cells."""


@dataclass(frozen=True)
class Reference:
    members: Mask
    source: Source
    iod: Values
    """Of the members, with leukocytes put on the epithelial scale."""
    leukocyte_iod: float | None
    """Where leukocytes put 2c, if the slide has a population of them."""

    @property
    def iod_2c(self) -> float:
        return float(self.iod.mean()) if len(self.iod) else np.nan

    @property
    def cv_percent(self) -> float | None:
        return 100 * float(self.iod.std(ddof=1)) / self.iod_2c if len(self.iod) > 1 else None


def choose_reference(nuclei: Nuclei, rules: ReferenceRules) -> Reference:
    """Cells that a person chose join the automatic ones, and replace them once they are enough."""
    iod = np.where(nuclei.leukocyte, nuclei.iod * rules.leukocyte_factor, nuclei.iod)
    chosen = nuclei.measured & (nuclei.choice == 1)
    if chosen.sum() >= rules.min_nuclei:
        return Reference(chosen, "nuclei chosen in review", iod[chosen], None)
    allowed = nuclei.measured & (nuclei.choice != 0)
    epithelial, leukocytes = allowed & ~nuclei.leukocyte, allowed & nuclei.leukocyte
    anchor = _leukocyte_peak(iod[leukocytes])
    normal = _normal_peak(iod[epithelial], nuclei.area_um2[epithelial], anchor)
    source: Source = "epithelial nuclei"
    members = epithelial & normal.holds(iod) if normal else np.zeros_like(chosen)
    if anchor and members.sum() < min(rules.min_nuclei, anchor.count):
        source, members = "leukocytes", leukocytes & anchor.holds(iod)
    members = members | chosen
    return Reference(members, source, iod[members], anchor.centre if anchor else None)


def _leukocyte_peak(iod: Values) -> Peak | None:
    peak = max(find_peaks(iod), key=lambda peak: peak.count, default=None)
    return peak if peak and peak.count >= POPULATION and peak.high / peak.low < 1.6 else None


def _normal_peak(iod: Values, area_um2: Values, anchor: Peak | None) -> Peak | None:
    peaks = find_peaks(iod)
    if anchor:
        low, high = NEAR_LEUKOCYTES
        near = [peak for peak in peaks if low <= peak.centre / anchor.centre <= high]
        return min(near, key=lambda peak: abs(peak.centre - anchor.centre), default=None)
    least = max(POPULATION, POPULATION_SHARE * len(iod))
    populations = [peak for peak in peaks if peak.count >= least] or peaks
    # A hypodiploid tumour lies just below the normal cells, but its nuclei are the larger ones.
    lowest = [peak for peak in populations if peak.centre * HYPODIPLOID <= populations[0].centre]
    return min(lowest, key=lambda peak: float(np.median(area_um2[peak.holds(iod)])), default=None)
