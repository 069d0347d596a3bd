"""The reference cells, which fix the integrated optical density that means 2c.

The tallest peak is never assumed to be normal, since tumour cells may outnumber all others.
Leukocytes are always diploid, so their peak anchors 2c. Without them the lowest peak is taken.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from smearscan.configs.dna_protocol import ReferenceRules
from smearscan.pipelines.dna.nuclei import Nuclei
from smearscan.pipelines.dna.peaks import HistogramPeak, Mask, Values, find_peaks

ReferenceKind = Literal["epithelial nuclei", "leukocytes", "nuclei chosen in review"]

POPULATION = 8
"""A peak of fewer nuclei than this may be due to chance."""
SHOULDER = 1.5
"""A lower prominence than a stemline needs: a few normal cells may lie at a tumour's foot."""
LEUKOCYTE_SIZED = 1.3
NEAR_LEUKOCYTES = (0.88, 1.25)
HYPODIPLOID = 0.7
"""The least DNA index at which a tumour is looked for below the normal cells."""


@dataclass(frozen=True)
class Reference:
    members: Mask
    source: ReferenceKind
    iod: Values
    """Of the members, with leukocytes put on the epithelial scale."""
    leukocyte_iod: float | None
    """Where leukocytes put 2c, if the slide has a population of them."""

    @property
    def iod_2c(self) -> float:
        return float(self.iod.mean()) if len(self.iod) else np.nan

    def dna_c(self, nuclei: Nuclei) -> Values:
        return 2 * nuclei.iod / self.iod_2c

    @property
    def presumed(self) -> bool:
        """Neither leukocytes nor a reviewer confirm that the members are diploid."""
        return self.source == "epithelial nuclei" and self.leukocyte_iod is None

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
    areas_um2 = {
        peak: float(np.median(nuclei.area_um2[epithelial & peak.holds(iod)]))
        for peak in find_peaks(iod[epithelial], SHOULDER)
    }
    if anchor:
        normal = _peak_beside(anchor, areas_um2, float(np.median(nuclei.area_um2[leukocytes])))
    else:
        normal = _lowest_population(areas_um2, iod[epithelial])
    source: ReferenceKind = "epithelial nuclei"
    members = epithelial & normal.holds(iod) if normal else np.zeros_like(chosen)
    if anchor and members.sum() < min(rules.min_nuclei, anchor.count):
        source, members = "leukocytes", leukocytes & anchor.holds(iod)
    members = members | chosen
    return Reference(members, source, iod[members], anchor.centre if anchor else None)


def _leukocyte_peak(iod: Values) -> HistogramPeak | None:
    """The lowest sizeable one: small tumour cells can pass for leukocytes, and outnumber them."""
    least = max(POPULATION, 0.1 * len(iod))
    peaks = (peak for peak in find_peaks(iod) if peak.count >= least and _stands_out(peak, iod))
    return next(peaks, None)


def _peak_beside(
    anchor: HistogramPeak, areas_um2: dict[HistogramPeak, float], leukocyte_um2: float
) -> HistogramPeak | None:
    low, high = NEAR_LEUKOCYTES
    near = [peak for peak in areas_um2 if low <= peak.centre / anchor.centre <= high]
    # Leukocytes that were called epithelial make a peak of their own, exactly at the anchor.
    larger = [peak for peak in near if areas_um2[peak] > LEUKOCYTE_SIZED * leukocyte_um2]
    return min(larger or near, key=lambda peak: abs(peak.centre - anchor.centre), default=None)


def _lowest_population(areas_um2: dict[HistogramPeak, float], iod: Values) -> HistogramPeak | None:
    lowest = next((peak for peak in areas_um2 if _stands_out(peak, iod)), None)
    if lowest is None:
        return max(areas_um2, key=lambda peak: peak.count, default=None)
    # A hypodiploid tumour lies just below the normal cells, but its nuclei are the larger ones.
    near = [
        peak
        for peak in areas_um2
        if HYPODIPLOID <= lowest.centre / peak.centre <= 1 and peak.count >= POPULATION
    ]
    return min(near, key=areas_um2.__getitem__, default=lowest)


def _stands_out(peak: HistogramPeak, iod: Values) -> bool:
    """Whether the count within 5 % of the peak clearly exceeds that at 70 to 91 % of it."""
    edges = peak.centre * np.array([0.7, 0.91, 0.95, 1.05])
    below, _, core = -np.diff([np.count_nonzero(iod >= edge) for edge in edges])
    return bool(core >= max(POPULATION, below + 2 * np.sqrt(core + below)))
