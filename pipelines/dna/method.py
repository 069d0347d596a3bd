"""What a report says of the calibration, of stray light and of its own figures."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from smearscan.configs.calibration import LINEAR_WITHIN
from smearscan.pipelines.dna.densitometry import estimate_glare
from smearscan.pipelines.panels import Fact

CALIBRATED = {"dark": "dark field", "flat": "flat field", "linearity": "linearity"}
TERMS = (
    "The reference cells' mean is 2c, or a DNA index of 1. A stemline is a peak with its doubling "
    "peak, and is aneuploid outside the normal ranges. The corrective factor puts leukocytes on "
    "the scale of epithelial nuclei."
)
DEVIATION = (
    "The mean of (c − 2)², and 3 · log(1 + that) ÷ log 51. Both describe the histogram's spread, "
    "are above zero in healthy tissue too, and play no part in the result."
)


def describe_method(objects: pd.DataFrame, calibration: Mapping[str, Any]) -> list[Fact]:
    said = _calibration(calibration), _nonlinearity(calibration.get("nonlinearity") or 0)
    return [
        Fact(key="calibration", title="Calibration", text=" ".join(filter(None, said))),
        Fact(key="glare", title="Glare", text=_glare(objects, calibration.get("glare"))),
        Fact(key="terms", title="Terms", text=TERMS),
        Fact(key="deviation_2c", title="2c deviation", text=DEVIATION),
    ]


def _calibration(calibration: Mapping[str, Any]) -> str:
    # A case of release 0.1.0 does not list the steps.
    done = set(calibration.get("measured", ()))
    if calibration and "measured" not in calibration:
        return "The instrument was calibrated; which steps were run is not recorded."
    measured = ", ".join(name for step, name in CALIBRATED.items() if step in done)
    missing = ", ".join(name for step, name in CALIBRATED.items() if step not in done)
    if not measured:
        return "None: the camera is taken to be linear. Density is read against the local glass."
    return f"Measured on the instrument: {measured}." + f" Not measured: {missing}." * bool(missing)


def _nonlinearity(share: float) -> str:
    if share <= LINEAR_WITHIN:
        return ""
    off, limit = 100 * share, 100 * LINEAR_WITHIN
    return f"The camera is NOT linear: it is {off:.1f} % off a line, and the limit is {limit:g} %."


def _glare(objects: pd.DataFrame, calibrated: float | None) -> str:
    estimate = estimate_glare(objects)
    estimated = "" if estimate is None else f"{100 * estimate:.1f} %, as estimated from the nuclei"
    if calibrated is not None:
        further = estimated and f", and for a further {estimated}"
        return f"Corrected for {100 * calibrated:.1f} %, as measured on the instrument{further}."
    return f"Not measured. Corrected for {estimated or 'the share that the settings state'}."
