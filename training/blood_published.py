"""Fit the published classifiers on half of Munich's cells, once for each finder's outlines.

python -m training.blood_published DATA OUT
"""

import argparse
from pathlib import Path

import numpy as np

from smearscan.app.studies.blood.cell_features import measure_folder
from smearscan.app.studies.blood.tables import PublishedTables
from smearscan.pipelines.blood.bundles import BUNDLES
from smearscan.pipelines.blood.published.classifiers import part_role
from smearscan.pipelines.blood.segmentation import FINDERS
from training.datasets.images import PIXEL_UM
from training.outputs import output_path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=output_path, help="a folder")
    parser.add_argument("--finders", nargs="+", choices=FINDERS, default=list(FINDERS))
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    for finder in given.finders:
        cells = measure_folder(given.data / "cells-munich", PIXEL_UM["cells-munich"], finder)
        tables = PublishedTables.fit(cells)
        np.savez(given.out / BUNDLES.default.part(part_role(finder)).name, **tables.arrays)
        print(f"{finder} finder\n\n{tables.text}\n", flush=True)


if __name__ == "__main__":
    main()
