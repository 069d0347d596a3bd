"""Other programs' focus strategies, written from their descriptions. They only acquire.

Each visits `places` from a start in focus, and yields once a field.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.interpolate import RectBivariateSpline
from scipy.optimize import minimize_scalar

from smearscan.drivers.microscope import Microscope
from smearscan.drivers.sharpness import sharpness

Places = Sequence[tuple[float, float]]
BRENT_RANGE_UM = 10.0
PLANES = 10
PLANE_STEP_UM = 1.524
STOP_SHARE = 0.85
MAP_SIDE = 4


def brent_everywhere(microscope: Microscope, places: Places) -> Iterator[None]:
    """As Micro-Manager's OughtaFocus."""
    for place in places:
        z_um = microscope.move_to(*place)[2]
        best = minimize_scalar(
            lambda height_um: -_score(microscope, height_um),
            bounds=(z_um - BRENT_RANGE_UM / 2, z_um + BRENT_RANGE_UM / 2),
            method="bounded",
            options={"xatol": 1.0},
        )
        _take(microscope, best.x)
        yield


def sweep_everywhere(microscope: Microscope, places: Places, every: int = 1) -> Iterator[None]:
    """As Squid's contrast autofocus."""
    for number, place in enumerate(places):
        microscope.move_to(*place)
        _take(microscope, None if number % every else _sweep(microscope))
        yield


def sweep_every_third(microscope: Microscope, places: Places) -> Iterator[None]:
    """Squid's default."""
    return sweep_everywhere(microscope, places, 3)


def focus_map(microscope: Microscope, places: Places) -> Iterator[None]:
    """Squid's focus map: sweeps on a grid, then a spline."""
    xs, ys = np.linspace(np.min(places, axis=0), np.max(places, axis=0), MAP_SIDE).T
    heights_um = np.empty((MAP_SIDE, MAP_SIDE))
    for row in range(MAP_SIDE):
        for column in range(MAP_SIDE)[:: -1 if row % 2 else 1]:
            microscope.move_to(xs[column], ys[row])
            heights_um[column, row] = _sweep(microscope)
            microscope.move_to(z_um=heights_um[column, row], take_up=False)
    spline = RectBivariateSpline(xs, ys, heights_um)
    for place in places:
        z_um = microscope.limits.nearest_z(float(spline.ev(*place)))
        microscope.move_to(*place, z_um, take_up=False)
        _take(microscope, None)
        yield


def _sweep(microscope: Microscope) -> float:
    start_um, scores = microscope.position()[2], {}
    for plane in range(PLANES):
        z_um = microscope.limits.nearest_z(start_um + (plane + 1 - PLANES // 2) * PLANE_STEP_UM)
        scores[z_um] = _score(microscope, z_um)
        if scores[z_um] < STOP_SHARE * max(scores.values()):
            break
    return max(scores, key=scores.__getitem__)


def _score(microscope: Microscope, z_um: float) -> float:
    """Squared, since the programs use the energy of the Laplacian."""
    return sharpness(_take(microscope, z_um), microscope.pixel_um) ** 2


def _take(microscope: Microscope, z_um: float | None) -> np.ndarray:
    if z_um is not None:
        microscope.move_to(z_um=microscope.limits.nearest_z(z_um), take_up=False)
    return microscope.snap(checked=False).pixels
