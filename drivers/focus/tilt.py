"""The tilt within one field. On the flank of a bubble its edges lie several µm from its centre."""

import numpy as np

from smearscan.drivers.focus.spectra import Floats
from smearscan.drivers.focus.stack import PatchFits, odds_at

LEAST_PATCHES = 5
GRID_STEP = 0.006
SLOPES = (np.indices((11, 11)).reshape(2, -1).T - 5) * GRID_STEP
"""In µm of height for each µm across the picture."""
USUAL_SLOPE = 0.003


def further_rises_um(fit: PatchFits, from_centre_um: Floats) -> Floats:
    """(patch,) heights above the centre of a robust plane fit, beyond the expected tilt."""
    useful = fit.error_um < 1.5
    if useful.sum() < LEAST_PATCHES:
        return np.zeros(len(useful))
    places_um, z_um, objects = from_centre_um[useful], fit.z_um[useful], fit.objects[useful]
    levelled_um = (z_um - SLOPES @ places_um.T).astype(np.float32)
    leeway_um = np.hypot(fit.error_um[useful], 0.3).astype(np.float32)
    # Any three strays lie on some plane, so a steep one must gather several more objects.
    steepness = np.hypot(*SLOPES.T) / GRID_STEP
    penalty = 4.5 * np.minimum(steepness, 2) + steepness / 2
    odds = odds_at(levelled_um[:, None] - levelled_um[..., None], leeway_um)
    scores = np.log1p(odds) @ objects - penalty[:, None]
    slope, level = np.unravel_index(scores.argmax(), scores.shape)
    weights = odds[slope, level] / (1 + odds[slope, level]) / fit.error_um[useful] ** 2
    terms = np.column_stack([places_um, np.ones(len(z_um))])
    stiffness = np.diag([1, 1, 0]) / (USUAL_SLOPE * (1 + steepness[slope])) ** 2
    plane = np.linalg.solve((terms.T * weights) @ terms + stiffness, (terms.T * weights) @ z_um)
    return np.asarray(from_centre_um @ plane[:2])
