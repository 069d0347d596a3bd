"""The integrated optical density (IOD) of one object against its local background."""

import numpy as np

from smearscan.pipelines.dna.candidate import RING_UM, Candidate, distance_from, halo_um
from smearscan.pipelines.dna.densitometry import GLARE_STEPS, IOD_AT_GLARE
from smearscan.pipelines.dna.light import Light

_DARKEST = 0.004
"""One count in eight bits: density is not measurable beyond it."""


def measure(
    candidate: Candidate, light: Light, glare: float | None, blur_um: float
) -> dict[str, float]:
    """`iod` and its companions. Where `glare` is unknown, the IOD at each of `GLARE_STEPS` too."""
    pixel_um, halo = light.field.pixel_um, halo_um(blur_um)
    away_um = distance_from(candidate.mask) * pixel_um
    measured, ring = away_um <= halo, (away_um > halo) & (away_um <= halo + RING_UM)
    if candidate.others.any():
        from_others_um = distance_from(candidate.others) * pixel_um
        measured &= away_um <= from_others_um
        ring &= from_others_um > halo_um(0)
    background, unevenness = _background(candidate.light[ring])
    shadow = candidate.light[measured]

    def iod(stray: float) -> float:
        through = np.maximum(shadow - stray, _DARKEST) / max(background - stray, _DARKEST)
        return -float(np.log10(through).sum()) * pixel_um**2

    area_um2 = float(np.count_nonzero(candidate.mask)) * pixel_um**2
    total = iod(glare or 0.0)
    clipped = light.counts[candidate.box][measured | ring] >= light.field.white_level
    features = {
        "iod": total,
        "area_um2": area_um2,
        "mean_od": total / area_um2,
        "background_od": -float(np.log10(max(background, _DARKEST))),
        "background_spread": unevenness,
        "saturated": float(clipped.mean()),
    }
    if glare is None:
        features |= {name: iod(step) for name, step in zip(IOD_AT_GLARE, GLARE_STEPS, strict=True)}
    return features


def _background(ring: np.ndarray) -> tuple[float, float]:
    """The ring's level and relative spread. A median alone would keep the camera's coarse steps."""
    if ring.size < 8:
        return 1.0, 0.0
    ordered = np.sort(ring)
    low, middle, high = (float(ordered[ring.size * n // 4]) for n in (1, 2, 3))
    reach = 2 * (high - low) + 0.005
    kept = ordered[slice(*np.searchsorted(ordered, (middle - reach, middle + reach)))]
    return float(kept.mean()), (high - low) / max(middle, _DARKEST)
