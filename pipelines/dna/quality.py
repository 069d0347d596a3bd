"""The checks that a scanned case must pass before its histogram is believed."""

import numpy as np

from smearscan.configs.dna_protocol import DnaSettings, QualityRules, ReferenceRules
from smearscan.pipelines.dna.morphology import CLIPPED_SHARE
from smearscan.pipelines.dna.nuclei import Nuclei
from smearscan.pipelines.dna.peaks import cv_percent
from smearscan.pipelines.dna.reference import Reference
from smearscan.pipelines.result import Check

CHANCE = 3.0
"""In standard errors."""
HARMLESS_SHIFT_PERCENT = 2.0


def check(key: str, title: str, passed: bool, finding: str, remedy: str) -> Check:
    detail = finding if passed else f"{finding} {remedy}"
    return Check(key=key, title=title, passed=passed, detail=detail, essential=True)


def scale_checks(nuclei: Nuclei, reference: Reference, settings: DnaSettings) -> list[Check]:
    """If one of these fails, no DNA content on the slide can be trusted."""
    rules, count = settings.reference, len(reference.iod)
    checks = [
        _saturation(nuclei, settings.quality),
        check(
            "reference_cells",
            "Reference cells",
            count >= rules.min_nuclei,
            f"{count:,} {reference.source} are the reference; {rules.min_nuclei} are needed.",
            "Too few reference cells: scan more of the slide, or choose them by their looks.",
        ),
    ]
    if (cv := reference.cv_percent) is not None:
        checks += _precision(cv, count, rules)
        if count >= rules.min_nuclei:  # Among fewer, a strong correlation may be chance.
            checks.append(_size_effect(nuclei, reference, rules))
        if not np.array_equal(reference.members, reference.peers):
            checks.append(_fair_choice(reference, cv))
    if (above := reference.leukocyte_gap_percent) is not None:
        gap = abs(above)
        checks.append(
            check(
                "agreement_with_leukocytes",
                "Agreement with leukocytes",
                gap <= rules.max_leukocyte_gap_percent,
                f"The reference lies {gap:.1f} % from the leukocytes; "
                f"the limit is {rules.max_leukocyte_gap_percent:g} %.",
                "Either it is tumour, or the leukocytes are pyknotic nuclei or stain differently: "
                "choose reference cells by their looks, or set leukocyte_factor.",
            )
        )
    return checks


def focus_check(nuclei: Nuclei, rules: QualityRules) -> Check:
    blurred = int((nuclei.rejected["defocused"] & ~nuclei.leukocyte).sum())
    percent = 100 * blurred / max(blurred + int(nuclei.analysed.sum()), 1)
    return check(
        "focus",
        "Focus",
        percent <= rules.max_blurred_percent,
        f"{percent:.1f} % of nuclei were too blurred to measure; "
        f"the limit is {rules.max_blurred_percent:g} %.",
        "Clean the slide and scan it again.",
    )


def _saturation(nuclei: Nuclei, rules: QualityRules) -> Check:
    # Clipping can itself get nuclei rejected, so rejected ones count too.
    clipped = nuclei.saturated > CLIPPED_SHARE
    percent = 100 * max(
        float(part.mean()) if len(part) else 0.0 for part in (clipped, clipped[nuclei.measured])
    )
    return check(
        "saturation",
        "Saturation",
        percent <= rules.max_saturated_percent,
        f"{percent:.1f} % of nuclei have saturated pixels; "
        f"the limit is {rules.max_saturated_percent:g} %.",
        "Shorten the exposure or dim the lamp, and image the slide again.",
    )


def _precision(cv: float, count: int, rules: ReferenceRules) -> list[Check]:
    error = cv / count**0.5
    return [
        check(
            "reference_cv",
            "Reference CV",
            cv <= rules.max_cv_percent,
            f"The reference CV is {cv:.1f} %; the limit is {rules.max_cv_percent:g} %.",
            "Check the light and the Feulgen stain, and prepare the slide again. "
            "No choice of reference cells can narrow it.",
        ),
        check(
            "reference_error",
            "Reference error",
            error < rules.max_error_percent,
            f"The standard error of the reference is {error:.2f} %; "
            f"the limit is {rules.max_error_percent:g} %.",
            "Scan more of the slide.",
        ),
    ]


def _fair_choice(reference: Reference, cv: float) -> Check:
    """A reference from the top of its peak would make every nucleus read low."""
    above = 100 * (reference.iod_2c / float(reference.scaled_iod[reference.peers].mean()) - 1)
    limit = max(CHANCE * cv / len(reference.iod) ** 0.5, HARMLESS_SHIFT_PERCENT)
    return check(
        "reference_choice",
        "Choice of reference",
        above <= limit,
        f"After review, the reference lies {abs(above):.1f} % {'above' if above > 0 else 'below'} "
        f"the rest of its peak; the limit is {limit:.1f} % above.",
        "That could hide high nuclei: undo the choice, and choose by looks alone.",
    )


def _size_effect(nuclei: Nuclei, reference: Reference, rules: ReferenceRules) -> Check:
    area, iod = nuclei.area_um2[reference.peers], reference.scaled_iod[reference.peers]
    varies = np.ptp(area) > 0 and np.ptp(iod) > 0
    correlation = float(np.corrcoef(area, iod)[0, 1]) if varies else 0.0
    effect = abs(correlation) * cv_percent(iod)
    return check(
        "area_and_density",
        "Area and density",
        abs(correlation) < rules.max_area_correlation
        or effect <= rules.harmless_area_effect_percent,
        f"Area and density of the reference correlate by {correlation:.2f}, "
        f"which explains a spread of {effect:.1f} %.",
        "That points to stray light or a contrast curve: clean the optics, calibrate the glare, "
        "and switch the camera's enhancements off.",
    )
