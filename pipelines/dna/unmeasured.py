"""Which blurred or cut nuclei could change the result, and which of them to image again."""

import numpy as np

from smearscan.configs.dna_profile import DnaProfile
from smearscan.pipelines.dna.nuclei import Nuclei
from smearscan.pipelines.dna.peaks import Mask, Values
from smearscan.pipelines.dna.ranking import FEW
from smearscan.pipelines.protocol import Retake

EVENT_C = 5.0
FIELDS_PER_RETAKE = 25
"""A retake takes the time of three to four fields, and all together may add 15 % to a scan."""
_KEPT = (0, 2.5, 4, 6.5, 12), (0.95, 0.87, 0.74, 0.63, 0.52)
"""By µm of defocus, the share of their DNA that 19 in 20 simulated nuclei still show."""


def deciding_c(profile: DnaProfile | None) -> float:
    """The DNA content from which single nuclei count. The tissue may be changed in review."""
    criteria = profile.suspicious if profile else ()
    return min([EVENT_C, *(each.lowest_c for each in criteria if not each.percent)])


def beyond_doubt(nuclei: Nuclei, dna_c: Values, profile: DnaProfile | None) -> bool:
    """Whether there are so many events that no further nucleus can matter."""
    criteria = profile.suspicious if profile else ()
    lowest_c = min((each.lowest_c for each in criteria if not each.percent), default=EVENT_C)
    events = nuclei.analysed & (dna_c >= max(lowest_c, EVENT_C))
    return int(events.sum()) >= _plenty(profile)


def _plenty(profile: DnaProfile | None) -> int:
    return FEW + (max(each.nuclei for each in profile.suspicious) if profile else 1)


def could_matter(nuclei: Nuclei, dna_c: Values, event_c: float) -> Mask:
    spoilt = nuclei.rejected["defocused"] | nuclei.cut
    added = nuclei.accepted & ~nuclei.leukocyte & np.isnan(nuclei.iod)
    return (spoilt & (_highest_c(nuclei, dna_c) >= event_c)) | added


def plan_retakes(
    nuclei: Nuclei, dna_c: Values, profile: DnaProfile | None, fields: int
) -> list[Retake]:
    """All that read as events already, then the likeliest others for as long as time allows."""
    if beyond_doubt(nuclei, dna_c, profile):
        return []
    event_c = deciding_c(profile)
    candidates = np.flatnonzero(could_matter(nuclei, dna_c, event_c) & ~nuclei.accepted)
    likeliest = candidates[np.argsort(-dna_c[candidates])]
    certain = min(int((dna_c[candidates] >= event_c).sum()), _plenty(profile))
    return [
        Retake(int(nuclei.ids[at]), float(nuclei.defocus_um[at]))
        for at in likeliest[: max(certain, fields // FIELDS_PER_RETAKE)]
    ]


def _highest_c(nuclei: Nuclei, rough_c: Values) -> Values:
    """An upper bound on each DNA content, since a blurred or cut nucleus reads low."""
    kept = np.interp(nuclei.defocus_um, *_KEPT)
    return np.asarray(rough_c / np.where(nuclei.cut, np.minimum(kept, 0.85), kept))
