"""Whether a table's values are in the unit that its header names: DNA index, or c."""

import numpy as np

from smearscan.pipelines.dna.peaks import Values, find_peaks

LOWEST_2C = 1.4
NEAR_2 = (1.75, 2.4)
BROADLY_NEAR_2 = 1.25
"""A peak from here on passes for 2c if a twentieth of the nuclei lie near 2."""
HIGHEST_PEAK_C = 16
PEAK_NUCLEI = 15
HEAP_NUCLEI = 6
HEAP_SHARE = 0.005


def unit_doubt(values: Values, as_indices: bool) -> str:
    """Why the positive `values` seem to be in another unit, and the remedy. Empty if they do not.

    Normal nuclei are the ruler, and even a tumour's table has some: at 1 as indices, at 2 as c.
    """
    enough = max(PEAK_NUCLEI, 0.01 * len(values))
    peaks = [each for each in find_peaks(values) if each.count >= enough]
    lowest = peaks[0].centre if peaks else 0
    if lowest * (2 if as_indices else 1) > HIGHEST_PEAK_C:
        return (
            f"the lowest peak lies at {lowest:.3g}, far above normal nuclei. "
            "Give calibrated values, not percentages or densities."
        )
    if not as_indices and (
        _heap_at_1(values) > HEAP_SHARE * len(values) or np.median(values) < LOWEST_2C
    ):
        return (
            "many nuclei lie near 1c, half of what normal ones hold. "
            "If the values are DNA indices, name the column dna_index."
        )
    at_2 = np.mean(np.abs(values - 2) < 0.2)
    like_2c = (BROADLY_NEAR_2 if at_2 > 0.05 else NEAR_2[0]) <= lowest <= NEAR_2[1]
    if as_indices and like_2c and not _heap_at_1(values):
        return (
            f"the lowest peak lies at a DNA index of {lowest:.2f}, and no normal nuclei gather at "
            "1. If the values are in c, name the column c. If they are a tumour's indices, add "
            "its reference cells, or a column c with twice each value."
        )
    return ""


def _heap_at_1(values: Values) -> int:
    """How many nuclei gather at 1. Debris does not: it grows denser towards its own peak."""
    near_1, above = np.histogram(values, (0.9, 1.1, 1.3))[0]
    return int(near_1) if near_1 >= 2 * above + HEAP_NUCLEI else 0
