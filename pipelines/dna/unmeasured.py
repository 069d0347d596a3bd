"""Which blurred or cut nuclei could change the result, had they been measured."""

import numpy as np

from smearscan.configs.dna_profile import DnaProfile
from smearscan.pipelines.dna.peaks import Mask, Values

EVENT_C = 5.0


def deciding_c(profile: DnaProfile | None) -> float:
    """The DNA content from which single nuclei count. The tissue may be changed in review."""
    criteria = profile.suspicious if profile else ()
    return min([EVENT_C, *(each.lowest_c for each in criteria if not each.percent)])


def highest_c(rough_c: Values, defocus_um: Values, cut: Mask) -> Values:
    """The most DNA that nuclei which read `rough_c` are likely to hold.

    Blur spreads light and not density, so a blurred nucleus always reads low.
    """
    kept = np.interp(np.abs(defocus_um), [0, 3, 8, 15], [0.95, 0.9, 0.8, 0.7])
    return np.asarray(rough_c / np.where(cut, np.minimum(kept, 0.85), kept))
