"""The final IODs of a slide."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

GLARE_STEPS = (0.03, 0.06)
IOD_AT_GLARE = ("iod_glare_3", "iod_glare_6")


def slide_iod(objects: pd.DataFrame) -> NDArray[np.float64]:
    """One IOD an object, in OD × µm²."""
    return (
        objects["iod"].to_numpy(np.float64) if "iod" in objects else np.full(len(objects), np.nan)
    )
