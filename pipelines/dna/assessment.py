"""The result of a scanned case: its scale, its quality, its verdict and how firm that is."""

from dataclasses import replace

import numpy as np
import pandas as pd

from smearscan.configs.dna_profile import Criterion, DnaProfile
from smearscan.configs.dna_protocol import DnaSettings, ReferenceRules
from smearscan.pipelines.dna.figures import reference_histogram
from smearscan.pipelines.dna.morphology import DOUBTFUL, Morphology
from smearscan.pipelines.dna.nuclei import Nuclei
from smearscan.pipelines.dna.peaks import Mask, Values
from smearscan.pipelines.dna.ploidy import (
    Interpretation,
    interpret_histogram,
    nuclei_text,
    ploidy_result,
)
from smearscan.pipelines.dna.presumption import examine
from smearscan.pipelines.dna.quality import focus_check, scale_checks
from smearscan.pipelines.dna.ranking import FEW, SAMPLE, Ranking
from smearscan.pipelines.dna.reference import Reference
from smearscan.pipelines.dna.unmeasured import could_matter, deciding_c
from smearscan.pipelines.panels import Figure, FigureTable
from smearscan.pipelines.protocol import Assessment, QualityControl

DAILY_CHECKS = ("reference_cells", "reference_cv", "reference_error")
BY_LOOKS_ALONE = (
    "No leukocytes confirm the reference cells, so only their looks can rule out a pure tumour."
)


def assess(
    objects: pd.DataFrame,
    nuclei: Nuclei,
    reference: Reference,
    settings: DnaSettings,
    profile: DnaProfile | None,
) -> Assessment:
    dna_c = reference.dna_c(nuclei)
    analysed = nuclei.analysed & ~np.isnan(dna_c)
    interpretation = interpret_histogram(dna_c[analysed], profile, settings.stemlines)
    interpretation = _demote_doubtful(interpretation, nuclei, dna_c)
    missed = could_matter(nuclei, dna_c, deciding_c(profile))
    sample_checks = [focus_check(nuclei, settings.quality)]
    looks = Morphology.of(objects, nuclei, settings.reference.area_um2)
    presumption = examine(nuclei, reference, looks, settings.reference)
    if negative := interpretation.verdict == "negative":
        sample_checks += presumption.checks
    result = ploidy_result(
        dna_c[analysed],
        interpretation,
        profile,
        scale_checks(nuclei, reference, settings),
        sample_checks,
        [Figure(key="missed", title="Not measured, could matter", value=int(missed.sum()))],
    )
    caveats = (
        [] if result.verdict == "inadequate" else _caveats(interpretation, nuclei, dna_c, missed)
    )
    # A tumour with no other cells beside it reads as diploid, which only a person can see.
    by_looks = reference.presumed and result.verdict in ("negative", "atypical")
    if by_looks and (reference.members & nuclei.verified).sum() < SAMPLE:
        caveats.append("Verify that the reference cells look normal.")
    # By the leukocytes' scale, the reference itself would be an aneuploid peak.
    gap = reference.leukocyte_gap_percent or 0
    tumour_like = gap > settings.reference.max_leukocyte_gap_percent or (
        negative and presumption.contradicted
    )
    *charts, figures = result.panels
    apart = reference_histogram(2 * reference.iod / reference.iod_2c)
    changes = {
        "provisional": bool(caveats),
        "urgent": result.verdict == "inadequate" and tumour_like,
        "reasons": (*result.reasons, *[BY_LOOKS_ALONE] * by_looks, *caveats),
        "panels": (
            *charts,
            apart,
            figures,
            _reference_table(nuclei, reference, settings.reference),
        ),
    }
    result = result.model_copy(update=changes)
    dna_columns = {
        "dna_c": np.where(nuclei.measured, dna_c, np.nan),
        "rough_c": np.where(nuclei.measured, np.nan, dna_c),
        "is_reference": reference.members,
    }
    order = np.argsort(-np.nan_to_num(dna_c))
    ranking = Ranking(nuclei, dna_c, order, reference.members, missed, looks, presumption.beneath)
    daily_checks = tuple(check for check in result.checks if check.key in DAILY_CHECKS)
    return Assessment(
        result,
        pd.DataFrame(dna_columns, index=objects.index),
        ranking.galleries(),
        ranking.deciding(interpretation, deciding_c(profile)),
        quality_control=QualityControl(daily_checks, reference.cv_percent),
    )


def _demote_doubtful(
    interpretation: Interpretation, nuclei: Nuclei, dna_c: Values
) -> Interpretation:
    """Among thousands of objects, one doublet or lump of stain may pass for a high nucleus.

    So it takes one event that a person has seen, or two that leave little doubt.
    """
    weight = nuclei.analysed * np.where(nuclei.verified, 2, nuclei.doubt < DOUBTFUL)
    if interpretation.verdict != "suspicious" or any(
        each.aneuploid
        or weight[dna_c >= each.lowest_c].sum() >= 2
        or _is_robust(each, nuclei, dna_c)
        for each in interpretation.met
    ):
        return interpretation
    met = {
        each: f"{why} Until seen, that may be doublets or debris."
        for each, why in interpretation.met.items()
    }
    return replace(interpretation, verdict="atypical", met=met)


def _is_robust(criterion: Criterion, nuclei: Nuclei, dna_c: Values) -> bool:
    """Whether a criterion that is met would still be if a few unverified nuclei proved false."""
    if criterion.aneuploid:
        return True
    meeting = nuclei.analysed & (dna_c >= criterion.lowest_c)
    at_risk = min(FEW, int((meeting & ~nuclei.verified).sum()))
    return int(meeting.sum()) - at_risk >= criterion.needed(int(nuclei.analysed.sum()))


def _caveats(
    interpretation: Interpretation, nuclei: Nuclei, dna_c: Values, missed: Mask
) -> list[str]:
    caveats = []
    if interpretation.met and not any(
        _is_robust(each, nuclei, dna_c) for each in interpretation.met
    ):
        caveats.append("The verdict rests on a few nuclei that are not verified yet.")
    unseen = int((missed & ~nuclei.verified).sum())
    if unseen and interpretation.verdict in ("negative", "atypical"):
        caveats.append(f"{nuclei_text(unseen)} that could matter went unmeasured: see the gallery.")
    return caveats


def _reference_table(nuclei: Nuclei, reference: Reference, rules: ReferenceRules) -> FigureTable:
    cv = reference.cv_percent
    factor = rules.leukocyte_factor if (reference.members & nuclei.leukocyte).any() else 1.0
    figures = (
        Figure(key="reference_nuclei", title="Reference cells", value=len(reference.iod)),
        Figure(key="reference_cv", title="Reference CV", value=cv, unit="%", decimals=1),
        Figure(key="corrective_factor", title="Corrective factor", value=factor, decimals=2),
    )
    return FigureTable(key="reference", title=f"Reference: {reference.source}", figures=figures)
