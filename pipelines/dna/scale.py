"""Whether nuclei have the size that the stated pixel size gives them.

Tumour nuclei can be four times the area of normal ones, and pyknotic ones less than half, so size
alone shows only a gross error. A finer ruler needs nuclei that are known to be normal: the lowest
DNA peak, where it holds both small dense nuclei (leukocytes) and large pale ones (epithelium).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.ndimage import binary_opening

from smearscan.pipelines.dna.mixture import two_sizes
from smearscan.pipelines.dna.peaks import Mask, Values
from smearscan.pipelines.result import Check
from smearscan.pipelines.strays import is_scan

LEUKOCYTE_AREA = 0.5
"""Over that of a normal epithelial nucleus. All limits on areas below are such ratios."""
TOLERATED = 1.42
"""Between a pixel size that is 20 % off and one that is off by 1.6 times."""
GROSS = ((10, 0.29, 4.5), (4, 0.13, 9.0))
"""With this many nuclei, three quarters are never below the first area or above the second."""
_SEVERAL_FIELDS, _MANY_NUCLEI = 3, 12
_RUN = 5
"""A change of objective during a scan shows in at least this many fields in a row."""
_KEPT = 24
_AREAS = [f"ruler_{n}_um2" for n in range(_KEPT)]
_DENSITIES = [f"ruler_{n}_od" for n in range(_KEPT)]
_PEAK = 0.16
"""Half the width of a DNA peak, in the logarithm of these rough measurements."""


def ruler_features(area_um2: Values, od: Values) -> dict[str, float]:
    """An even sample of a field's nuclei."""
    chosen = np.linspace(0, len(od) - 1, min(len(od), _KEPT)).round().astype(int)
    areas = dict(zip(_AREAS, area_um2[chosen].round(1).tolist(), strict=False))
    return areas | dict(zip(_DENSITIES, od[chosen].round(3).tolist(), strict=False))


@dataclass(frozen=True)
class Rulers:
    """(fields, nuclei), padded with NaN."""

    area: Values
    """Over that of a normal epithelial nucleus."""
    od: Values

    @classmethod
    def of(cls, fields: pd.DataFrame, normal_um2: float) -> Self:
        area_um2, od = (fields.reindex(columns=c).to_numpy(float) for c in (_AREAS, _DENSITIES))
        return cls(area_um2 / normal_um2, od)

    def pooled(self, fields: Mask | slice = slice(None)) -> tuple[Values, Values]:
        area, od = self.area[fields], self.od[fields]
        return area[area > 0], od[area > 0]


def scale_check(fields: pd.DataFrame, normal_um2: float) -> Check | None:
    """None without both leukocytes and normal epithelium, unless the error is gross."""
    area, od = Rulers.of(fields, normal_um2).pooled()
    kinds = normal_kinds(area, od)
    factor = _fine_error(kinds) or _gross_error(area)
    if factor:
        stated_um = float(fields["pixel_um"].median())
        detail = (
            f"The nuclei are about {max(factor, 1 / factor):.1f} times too "
            f"{'wide' if factor > 1 else 'narrow'} for {stated_um:.3g} µm a pixel: the pixel size "
            f"is likely near {stated_um / factor:.2g} µm. Check the objective, the camera's "
            "binning and the pixel size, and analyse again."
        )
    elif kinds:
        small, large = (each * normal_um2 for each in kinds)
        detail = (
            f"Nuclei of the lowest DNA peak measure about {small:.0f} µm² (small and dense) and "
            f"{large:.0f} µm² (large and pale), which does not contradict the pixel size."
        )
    else:
        return None
    # A few fields may all lie in one sheet of tumour.
    conclusive = not factor or len(area) >= 30
    return Check(
        key="nuclear_scale",
        title="Scale",
        precondition="scale",
        passed=not factor,
        detail=detail,
        conclusive=conclusive,
    )


def other_magnification(fields: pd.DataFrame, normal_um2: float) -> Mask:
    """The fields that are plainly at another scale than the rest, which are right."""
    rulers = Rulers.of(fields, normal_um2)
    counts = (rulers.area > 0).sum(1)
    if not counts.any():
        return np.zeros(len(fields), bool)
    area, od = (_quantiles(each, counts, 0.5) for each in (rulers.area, rulers.od))
    usual_area, usual_od = np.nanmedian(area), np.nanmedian(od)
    # Leukocytes, their lobes and pyknotic nuclei are small too, but denser for it.
    small = _quantiles(rulers.area, counts, 0.75) < min(0.36, usual_area / 2.5)
    as_dense = np.abs(np.log(od / usual_od)) < 0.3
    small &= (counts >= 5) & as_dense
    large = (counts >= 2) & (area > 2.3 * usual_area)
    wrong = (_fine_error(normal_kinds(*rulers.pooled(large))) or 1) > 1
    giants = large & as_dense & (_quantiles(rulers.area, counts, 0.25) > GROSS[-1][2])
    giants &= giants.sum() >= _SEVERAL_FIELDS or counts[giants].sum() >= _MANY_NUCLEI
    covers = fields["solid_cover"].to_numpy(float)
    others = small | giants | (large & wrong) | _magnified(rulers, counts, covers)
    if is_scan(fields):
        told = others | (counts >= 2)
        others[told] = binary_opening(others[told], np.ones(_RUN)) if told.any() else False
    return np.asarray(others)


def _magnified(rulers: Rulers, counts: np.ndarray, covers: Values) -> Mask:
    """The fields of large nuclei, if together they are an enlarged copy of the normal fields.

    Magnification multiplies every area by one factor, and changes neither the nuclei's density nor
    the share of the field that they cover. A tumour's nuclei are denser or more varied, lie closer
    for their size, or have normal ones among them.
    """
    area = _quantiles(rulers.area, counts, 0.5)
    normal = (counts >= 2) & (area > TOLERATED**-2) & (area < TOLERATED**2)
    if counts[normal].sum() < _MANY_NUCLEI:
        return np.zeros(len(counts), bool)
    large = (counts >= 2) & ~normal & (area > 2 * np.median(area[normal]))
    if large.sum() < 2 or counts[large].sum() < _MANY_NUCLEI:
        return np.zeros(len(counts), bool)
    (own_area, own_od), (area, od) = rulers.pooled(normal), rulers.pooled(large)
    factor = np.median(area) / np.median(own_area)

    def alike(values: Values, own: Values, within: float) -> bool:
        ratios = np.quantile(values, (0.25, 0.5, 0.75)) / np.quantile(own, (0.25, 0.5, 0.75))
        return bool(np.abs(np.log(ratios)).mean() < np.log(within))

    content = np.log(area * od / np.median(own_area * own_od))
    copy = (
        factor > 2.3
        and alike(od, own_od, 1.15)
        and alike(area / factor, own_area, 1.2)
        and 1 / 2.5 < np.median(covers[large]) / np.median(covers[normal]) < 2
        # Normal nuclei share one DNA peak, which magnification moves whole and does not widen.
        and abs(np.median(content) - np.log(factor)) < _PEAK
        and np.mean(np.abs(content - np.median(content)) < _PEAK) > 0.6
        and np.mean(np.abs(content) < 2 * _PEAK) < 0.08
    )
    return np.asarray(large & copy)


def normal_kinds(area: Values, od: Values) -> tuple[float, float] | None:
    """The usual areas of leukocytes and of epithelial nuclei, if the lowest DNA peak has both."""
    peak = area[_lowest_peak(np.log(area * od))]
    kinds = two_sizes(peak[:: len(peak) // 1000 + 1]) if len(peak) >= 12 else None
    if not kinds:
        return None
    # A few normal cells make no peak, but show that a peak of large nuclei is a tumour's.
    normal = np.count_nonzero((area > 0.3) & (area < 0.75))
    tumour = 1 < kinds[0] < 2.5 and normal > np.count_nonzero(peak < 1.3 * kinds[0])
    return None if tumour else kinds


def _lowest_peak(content: Values) -> Mask:
    """The nuclei of the lowest sizeable peak. None, unless it stands clear of what lies below."""
    ordered = np.sort(content)
    near = np.searchsorted(ordered, ordered + _PEAK) - np.searchsorted(ordered, ordered - _PEAK)
    sizeable = ordered[near >= max(8, 0.1 * len(ordered))]
    if not len(sizeable):
        return np.zeros(len(content), bool)
    densest = ordered[(near * (ordered <= sizeable[0] + 1.5 * _PEAK)).argmax()]
    away = (content - np.median(content[np.abs(content - densest) < _PEAK])) / _PEAK
    # Stray light makes dense nuclei read low.
    members, below = (away > -1.6) & (away < 1), (away > -4) & (away <= -1.6)
    return np.asarray(members & (below.sum() < 0.3 * members.sum()))


def _fine_error(kinds: tuple[float, float] | None) -> float | None:
    """The stated pixel size over the true one, if both kinds of nuclei put it out of bounds."""
    if not kinds:
        return None
    errors = np.log([kinds[0] / LEUKOCYTE_AREA, kinds[1]]) / 2
    wrong = abs(errors.mean()) > np.log(TOLERATED) and np.abs(errors).min() > np.log(1.3)
    return float(np.exp(errors.mean())) if wrong else None


def _gross_error(area: Values) -> float | None:
    for count, least, most in GROSS:
        if len(area) >= count:
            low, middle, high = np.quantile(area, (0.25, 0.5, 0.75))
            return float(np.sqrt(middle)) if high < least or low > most else None
    return None


def _quantiles(values: Values, counts: np.ndarray, share: float) -> Values:
    """Of each row's first `counts` values. NaN for an empty row."""
    places = np.rint(share * np.maximum(counts - 1, 0)).astype(int)
    return np.asarray(np.sort(values)[np.arange(len(values)), places])
