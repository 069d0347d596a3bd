"""From DNA contents to a result. Scans and other cytometers' tables share all of this."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smearscan.configs.dna_profile import Criterion, DnaProfile
from smearscan.configs.dna_protocol import StemlineRules
from smearscan.pipelines.dna.peaks import Values
from smearscan.pipelines.dna.quality import check
from smearscan.pipelines.dna.stemlines import Population, find_populations
from smearscan.pipelines.panels import Axis, Figure, FigureTable, Histogram, ScatterPlot
from smearscan.pipelines.result import Check, Result, Verdict

BINS_PER_C = 10
LAST_C = 12
DNA_AXIS = Axis(column="dna_c", title="DNA content (c)", marks=(2, 4, 5, 9))
AREA_PLOT = ScatterPlot(
    key="area_um2_by_dna_c",
    title="Area against DNA content",
    x=DNA_AXIS,
    y=Axis(column="area_um2", title="Area (µm²)"),
    x_limits=(0, LAST_C),
)


@dataclass(frozen=True)
class Interpretation:
    """What a profile makes of a histogram, whatever its quality."""

    verdict: Verdict | None
    met: dict[Criterion, str]
    """The criteria behind the verdict, each with the sentence that says so."""
    populations: list[Population]


def interpret_histogram(
    dna_c: Values, profile: DnaProfile | None, rules: StemlineRules
) -> Interpretation:
    populations = find_populations(dna_c, rules)
    if profile is None:
        return Interpretation(None, {}, populations)
    grades: dict[Verdict, Sequence[Criterion]] = {
        "suspicious": profile.suspicious,
        "atypical": profile.atypical,
    }
    for verdict, criteria in grades.items():
        met = {each: why for each in criteria if (why := _evidence(each, dna_c, populations))}
        if met:
            return Interpretation(verdict, met, populations)
    return Interpretation("negative", {}, populations)


def ploidy_result(
    dna_c: Values,
    interpretation: Interpretation,
    profile: DnaProfile | None,
    scale_checks: Sequence[Check] = (),
    sample_checks: Sequence[Check] = (),
    more_figures: Sequence[Figure] = (),
) -> Result:
    """A failed check makes a case inadequate.

    The exception is a suspicious case whose scale is sound and whose sample is merely poor:
    measuring more nuclei could not take away those that were found.
    """
    checks = (*scale_checks, *sample_checks, _count_check(len(dna_c), profile))
    failures = [each.detail for each in checks if not each.passed]
    stands = interpretation.verdict == "suspicious" and all(each.passed for each in scale_checks)
    verdict, reasons = interpretation.verdict, [*interpretation.met.values(), *failures]
    if verdict is None:
        reasons = ["Choose a tissue profile to get a verdict.", *failures]
    elif failures and not stands:
        verdict = "inadequate"
        reasons = [*failures, *(f"Unconfirmed: {why}" for why in interpretation.met.values())]
    figures = (*_figures(dna_c, interpretation.populations), *more_figures)
    return Result(
        verdict=verdict,
        reasons=tuple(reasons or ["No criterion of the profile is met."]),
        panels=(
            _histogram(dna_c),
            AREA_PLOT,
            FigureTable(key="figures", title="Figures", figures=figures),
        ),
        checks=checks,
    )


def table_result(
    dna_c: Values, profile: DnaProfile, rules: StemlineRules, checks: Sequence[Check] = ()
) -> Result:
    """The result of DNA contents that are already calibrated and verified."""
    return ploidy_result(dna_c, interpret_histogram(dna_c, profile, rules), profile, checks)


def nuclei_text(count: int) -> str:
    return "1 nucleus" if count == 1 else f"{count:,} nuclei"


def _evidence(criterion: Criterion, dna_c: Values, populations: list[Population]) -> str:
    if criterion.aneuploid:
        peaks = [
            f"{each.peak.centre:.2f}c ({nuclei_text(each.peak.count)})"
            for each in populations
            if each.aneuploid
            and (each.stemline or (criterion.aneuploid == "peak" and each.peak.centre > 2))
        ]
        return f"Aneuploid {criterion.aneuploid} at {' and '.join(peaks)}." if peaks else ""
    count = int(np.count_nonzero(dna_c >= criterion.lowest_c))
    if count < criterion.needed(len(dna_c)):
        return ""
    share = f" ({100 * count / len(dna_c):.1f} %)" if criterion.percent else ""
    return f"{nuclei_text(count)}{share} {criterion.range_text}."


def _count_check(count: int, profile: DnaProfile | None) -> Check:
    needed = profile.min_nuclei if profile else DnaProfile.model_fields["min_nuclei"].default
    finding = f"{nuclei_text(count)} measured; {needed:,} are needed."
    return check("nuclei", "Nuclei", count >= needed, finding, "Too few nuclei: measure more.")


def _figures(dna_c: Values, populations: list[Population]) -> tuple[Figure, ...]:
    deviation = float(np.mean((dna_c - 2) ** 2)) if len(dna_c) else None
    grade = None if deviation is None else float(3 * np.log1p(deviation) / np.log(51))
    stemlines = [
        Figure(
            key=f"{kind}_{number}",
            title=f"{'Aneuploid' if each.aneuploid else 'Euploid'} {kind}",
            value=each.peak.centre,
            unit="c",
            decimals=2,
            count=each.peak.count,
        )
        for kind in ("stemline", "peak")
        for number, each in enumerate(
            (each for each in populations if each.stemline == (kind == "stemline")), 1
        )
    ]
    return (
        Figure(key="nuclei", title="Nuclei measured", value=len(dna_c)),
        *stemlines,
        Figure(key="events_5c", title="Nuclei at or above 5c", value=int((dna_c >= 5).sum())),
        Figure(key="events_9c", title="Nuclei above 9c", value=int((dna_c > 9).sum())),
        Figure(key="deviation_2c", title="2c deviation index", value=deviation, decimals=2),
        Figure(key="malignancy_grade", title="Malignancy grade", value=grade, decimals=2),
    )


def _histogram(dna_c: Values) -> Histogram:
    bins = LAST_C * BINS_PER_C
    places = np.minimum(dna_c * BINS_PER_C, bins - 1).astype(np.intp)
    return Histogram(
        key="dna_c",
        title="DNA content",
        x=DNA_AXIS,
        edges=tuple((np.arange(bins + 1) / BINS_PER_C).tolist()),
        counts=tuple(np.bincount(places, minlength=bins).tolist()),
    )
