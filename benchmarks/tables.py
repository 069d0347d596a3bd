"""Figures and tables as the docs hold them."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from smearscan.app.io.markdown import markdown
from smearscan.pipelines.statistics import share_text


def share(flags: pd.Series) -> str:
    return share_text(int(flags.sum()), len(flags))


def mean_text(values: Sequence[float]) -> str:
    """The mean, and half the width of its 95 % interval."""
    return f"{np.mean(values):.3f} ± {1.96 * np.std(values, ddof=1) / np.sqrt(len(values)):.3f}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{markdown(header, list(rows))}", flush=True)
