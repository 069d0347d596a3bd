"""Tables as the docs hold them."""

from collections.abc import Iterable, Sequence

import pandas as pd

from smearscan.pipelines.statistics import share_text


def share(flags: pd.Series) -> str:
    return share_text(int(flags.sum()), len(flags))


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (header, ["---"] * len(header)):
        print("|", " | ".join(map(str, row)), "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
