"""Signs that reference cells which nothing confirms are a tumour.

A pure tumour reads as diploid. What can give it away is the size of its nuclei, the share of them
that is dividing, or a few normal cells beneath it that are too few to make a peak.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from smearscan.configs.dna_protocol import ReferenceRules
from smearscan.pipelines.dna.morphology import Morphology
from smearscan.pipelines.dna.nuclei import Nuclei
from smearscan.pipelines.dna.peaks import Mask, Values
from smearscan.pipelines.dna.quality import check
from smearscan.pipelines.dna.reference import Reference
from smearscan.pipelines.result import Check

LARGEST_NORMAL = 1.36
"""Over the normal area. A stemline at 3c has nuclei of about this size."""
DOUBLED_C, MOST_DOUBLED_PERCENT = (3.6, 4.4), 4.0
FEWEST_ALIKE = 3
LOWEST = 0.3
"""Over the reference. Normal cells would lie here beneath a stemline at 6.7c."""
FOOT, ALIKE = 3.5, 2.0
"""In CVs: how far the reference's own peak reaches, and how far alike cells lie from their mean."""
NARROWEST_CV = 0.03
CHANCE, CHANCE_OF_LEUKOCYTES = 0.05, 0.2
_REMEDY = "They may be tumour: choose reference cells by their looks."


@dataclass(frozen=True)
class Presumption:
    checks: tuple[Check, ...]
    beneath: Mask
    """Alike cells with less DNA than the reference. Rejecting them settles their check."""

    @property
    def contradicted(self) -> bool:
        """By DNA contents. Large nuclei alone are as likely a matter of the preparation."""
        return any(each.fails and each.key != "reference_size" for each in self.checks)


def examine(
    nuclei: Nuclei, reference: Reference, looks: Morphology, rules: ReferenceRules
) -> Presumption:
    """Only the check of the size is listed when it passes."""
    if not reference.presumed or reference.size is None:
        return Presumption((), np.zeros_like(reference.members))
    beneath = _alike_beneath(nuclei, reference, looks, rules.max_leukocyte_gap_percent)
    others = _dividing(reference.dna_c(nuclei)[nuclei.analysed]), _lowest(reference, beneath)
    return Presumption((_size(reference.size, rules), *(x for x in others if x.fails)), beneath)


def _size(size: float, rules: ReferenceRules) -> Check:
    return check(
        "reference_size",
        "Reference size",
        size <= LARGEST_NORMAL,
        f"The reference nuclei, which no leukocytes confirm, measure "
        f"{size * rules.area_um2:.0f} µm²; the limit is {LARGEST_NORMAL * rules.area_um2:.0f}.",
        f"{_REMEDY} If your normal nuclei are this large, set area_um2.",
    )


def _dividing(dna_c: Values) -> Check:
    percent = 100 * float(np.mean((dna_c >= DOUBLED_C[0]) & (dna_c <= DOUBLED_C[1])))
    return check(
        "reference_dividing",
        "Resting reference",
        percent <= MOST_DOUBLED_PERCENT,
        f"{percent:.1f} % of the nuclei hold twice the DNA of the reference nuclei, which no "
        f"leukocytes confirm; the limit is {MOST_DOUBLED_PERCENT:g} %.",
        _REMEDY,
    )


def _lowest(reference: Reference, beneath: Mask) -> Check:
    dna_c = 2 * reference.scaled_iod[beneath] / reference.iod_2c
    return check(
        "reference_lowest",
        "Lowest population",
        not len(dna_c),
        f"{len(dna_c):,} well-preserved cells agree on {dna_c.sum() / max(len(dna_c), 1):.2f}c, "
        "beneath reference nuclei that no leukocytes confirm.",
        "If these cells are normal, the reference is tumour: scan more of the slide, and choose "
        "reference cells by their looks. If they are degenerate, reject them.",
    )


def _alike_beneath(
    nuclei: Nuclei, reference: Reference, looks: Morphology, gap_percent: float
) -> Mask:
    """Among all nuclei, or else among the leukocytes, which a tail of degenerate ones can hide."""
    sound = nuclei.measured & (nuclei.choice != 0) & ~looks.pyknotic
    depth = np.log(reference.iod_2c / reference.scaled_iod)
    cv = max((reference.cv_percent or 0) / 100, NARROWEST_CV)
    foot = max(FOOT * cv, np.log1p(gap_percent / 100))
    for kind, chance in ((looks.intact, CHANCE), (nuclei.leukocyte, CHANCE_OF_LEUKOCYTES)):
        strays = sound & kind & (depth > foot) & (depth < -np.log(LOWEST))
        if found := _cluster(np.sort(depth[strays]), foot, 2 * ALIKE * cv, chance):
            return np.asarray(strays & (depth >= found[0]) & (depth <= found[1]))
    return np.zeros(len(sound), bool)


def _cluster(
    depths: Values, foot: float, width: float, chance: float
) -> tuple[float, float] | None:
    """The ends of a run of sorted depths, at most `width` long, that chance does not explain.

    Degenerate nuclei thin out with depth. So a run must stand out both from all the strays and
    from its neighbours on both sides. One that leans on the peak's foot is the peak's own tail.
    """
    if len(depths) < FEWEST_ALIKE:
        return None
    starts, ends = np.arange(len(depths)), np.searchsorted(depths, depths + width, "right")
    counts, share = ends - starts, min(width / (-np.log(LOWEST) - foot), 1)
    among_all = len(depths) * bdtrc(np.maximum(counts - 2, 0), len(depths) - 1, share)
    clear_above = starts <= counts * (depths - foot) / width / 2
    clear_below = np.searchsorted(depths, depths + 2 * width) - ends <= counts / 8
    sure = (counts >= FEWEST_ALIKE) & (among_all < chance) & clear_above & clear_below
    sure &= depths[(starts + ends - 1) // 2] > foot + width / 2
    if not sure.any():
        return None
    best = int(np.argmax(counts * sure))
    return float(depths[best]), float(depths[ends[best] - 1])
