"""Stemlines: histogram peaks, each with the doubling peak of its dividing cells."""

from dataclasses import dataclass

import numpy as np

from smearscan.configs.dna_protocol import StemlineRules
from smearscan.pipelines.dna.peaks import HistogramPeak, Values, find_peaks

DOUBLING_WIDTH = 1.08
DOUBLING_NUCLEI = 3
DOUBLING_SHARE = 0.005
FRAGMENTS_BELOW_C = 1.2


@dataclass(frozen=True)
class Population:
    peak: HistogramPeak
    stemline: bool
    """It has its doubling peak."""
    aneuploid: bool


def find_populations(dna_c: Values, rules: StemlineRules) -> list[Population]:
    """The peaks, lowest first, less those that are only the doubling of another."""
    least = max(rules.min_nuclei, len(dna_c) * rules.min_percent / 100)
    found: list[Population] = []
    for peak in find_peaks(dna_c):
        if peak.count < least or peak.centre < FRAGMENTS_BELOW_C:
            continue
        stemline = _has_doubling(dna_c, peak)
        if stemline or not any(_doubles(lower.peak, peak) for lower in found):
            euploid = any(low <= round(peak.centre, 2) <= high for low, high in rules.euploid_c)
            found.append(Population(peak, stemline, not euploid))
    return found


def _doubles(lower: HistogramPeak, peak: HistogramPeak) -> bool:
    ratio = peak.centre / (2 * lower.centre)
    return 1 / DOUBLING_WIDTH <= ratio <= DOUBLING_WIDTH and peak.count < lower.count


def _has_doubling(dna_c: Values, peak: HistogramPeak) -> bool:
    """Whether the count at twice the peak reaches the mean of the bins on either side."""
    edges = 2 * peak.centre * DOUBLING_WIDTH ** np.array([-3.0, -1.0, 1.0, 3.0])
    below, at, above = -np.diff([np.count_nonzero(dna_c >= edge) for edge in edges])
    return bool(at >= max(DOUBLING_NUCLEI, DOUBLING_SHARE * peak.count, (below + above) / 2))
