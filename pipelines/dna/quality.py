"""The checks that a scanned case must pass before its histogram is believed."""

import numpy as np

from smearscan.configs.dna_protocol import DnaSettings, QualityRules, ReferenceRules
from smearscan.pipelines.dna.nuclei import Nuclei
from smearscan.pipelines.dna.reference import Reference
from smearscan.pipelines.result import Check

CLIPPED_SHARE = 0.01
"""A nucleus counts as saturated when more of the pixels in and around it are clipped."""


def check(key: str, title: str, passed: bool, finding: str, remedy: str) -> Check:
    detail = finding if passed else f"{finding} {remedy}"
    return Check(key=key, title=title, passed=passed, detail=detail)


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
            "Too few reference cells: scan more of the slide, or choose them in review.",
        ),
    ]
    if (cv := reference.cv_percent) is not None:
        checks += [*_precision(cv, count, rules), _size_effect(nuclei, reference, cv, rules)]
    if reference.leukocyte_iod and reference.source != "leukocytes":
        gap = 100 * abs(reference.iod_2c / reference.leukocyte_iod - 1)
        checks.append(
            check(
                "agreement_with_leukocytes",
                "Agreement with leukocytes",
                gap <= rules.max_leukocyte_gap_percent,
                f"The reference lies {gap:.1f} % from the leukocytes; "
                f"the limit is {rules.max_leukocyte_gap_percent:g} %.",
                "It may be tumour: choose reference cells in review, or set leukocyte_factor.",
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
            "Check the staining, the light and the reference cells.",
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


def _size_effect(nuclei: Nuclei, reference: Reference, cv: float, rules: ReferenceRules) -> Check:
    area = nuclei.area_um2[reference.members]
    varies = np.ptp(area) > 0 and np.ptp(reference.iod) > 0
    correlation = float(np.corrcoef(area, reference.iod)[0, 1]) if varies else 0.0
    effect = abs(correlation) * cv
    return check(
        "area_and_density",
        "Area and density",
        abs(correlation) < rules.max_area_correlation
        or effect <= rules.harmless_area_effect_percent,
        f"Area and density of the reference correlate by {correlation:.2f}, "
        f"which explains a spread of {effect:.1f} %.",
        "That points to stray light: clean the optics and calibrate the glare.",
    )
