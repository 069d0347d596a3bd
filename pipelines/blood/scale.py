"""Whether the stated pixel size is right, with the red cells as a ruler."""

import math

import numpy as np
import pandas as pd

from smearscan.pipelines.result import Check
from smearscan.pipelines.strays import is_scan, stray_check

RED_CELL_UM = 7.5
_PLAUSIBLE_UM = (5.2, 10.1)
"""Between normal cells at a pixel size 20 % off, and at one that is off by a factor of 1.6."""
_EXTREME_UM = (4.4, 11.0)
"""A severe microcytosis or macrocytosis, which passes if the leukocytes are of the usual size."""
_LEUKOCYTE_UM = (12.8, 17.5)
"""The upper quartile of their diameters, which the share of small lymphocytes hardly moves."""
_FEWEST_LEUKOCYTES, _FEW_IMAGES = 5, 3
_SCATTER = 0.25
"""Twice the standard error of the log of one red cell's diameter."""
_OTHER_MAGNIFICATION, _SURE_CELLS = 1.75, 6
_MANY_IMAGES = 0.1
"""As a share of all."""
_ENOUGH_TO_STOP = 30


def scale_check(films: pd.DataFrame, objects: pd.DataFrame) -> Check:
    """From the fields that show red cells, and the case's objects."""
    diameter_um, count = _diameter_um(films), float(_typical_cells(films).sum())
    # A field or two of red cells alone give no second opinion, and put no count at stake.
    red_cells_alone = len(films) < _FEW_IMAGES and not objects["accepted"].any()
    lenient = red_cells_alone or _usual_leukocytes(objects)
    passed = _is_within(diameter_um, _EXTREME_UM if lenient else _PLAUSIBLE_UM, count)
    stated_um = float(films["pixel_um"].median())
    detail = f"At {stated_um:.3g} µm a pixel, the red cells are {diameter_um:.1f} µm across"
    advice = (
        f", where about {RED_CELL_UM:g} µm is normal. The pixel size is probably about "
        f"{stated_um * RED_CELL_UM / diameter_um:.2g} µm. Check the objective, the camera's "
        "adapter and binning, and whether the images were resized. Then start a new case with the "
        "right pixel size."
    )
    return Check(
        key="red_cell_scale",
        title="Scale",
        precondition="scale",
        passed=passed,
        detail=detail + ("." if passed else advice),
        conclusive=passed or count >= _ENOUGH_TO_STOP,
    )


def magnification_check(films: pd.DataFrame) -> Check | None:
    """None unless it fails. A scan's fields all come through one objective."""
    if len(films) < 2 or is_scan(films):
        return None
    diameter_um = _diameter_um(films)
    ratio = films["red_cell_um"] / diameter_um
    alike = ratio.between(1 / _OTHER_MAGNIFICATION, _OTHER_MAGNIFICATION)
    off, cells = ~alike & (films["red_cells_of_stain"] >= 0.35), _typical_cells(films)
    # Through a stronger objective each image holds few cells, but they bear one another out.
    together = off.mean() >= _MANY_IMAGES and cells[off].sum() >= _SURE_CELLS
    odd = films[off & ((cells >= _SURE_CELLS) | together)]
    if odd.empty:
        return None
    found = (
        f"In {len(odd):,} of {len(films):,} images the red cells are {_diameter_um(odd):.1f} "
        f"µm across, and in the rest {diameter_um:.1f} µm. Those images are at another "
        "magnification, or were resized."
    )
    return stray_check("one_magnification", "One magnification", found, odd)


def _typical_cells(films: pd.DataFrame) -> "pd.Series[float]":
    return films["red_cells"] * films["red_cells_typical"]


def _diameter_um(films: pd.DataFrame) -> float:
    """The median image's. Of two in the middle it takes the more normal, and never their mean."""
    sizes = np.sort(films["red_cell_um"].to_numpy(float))
    middle = sizes[[(len(sizes) - 1) // 2, len(sizes) // 2]]
    return float(middle[np.argmin(abs(np.log(middle / RED_CELL_UM)))])


def _is_within(diameter_um: float, limits_um: tuple[float, float], count: float) -> bool:
    doubt = math.exp(_SCATTER / math.sqrt(count))
    return limits_um[0] / doubt <= diameter_um <= limits_um[1] * doubt


def _usual_leukocytes(objects: pd.DataFrame) -> bool:
    """A wrong scale would shrink or swell them along with the red cells."""
    if objects["accepted"].sum() < _FEWEST_LEUKOCYTES:
        return False
    area_um2 = objects.loc[objects["accepted"], "cell_area_um2"].quantile(0.75)
    return _LEUKOCYTE_UM[0] <= 2 * math.sqrt(area_um2 / math.pi) <= _LEUKOCYTE_UM[1]
