"""Fit the published classifier that ships: `python -m training.defocus.published OUT.npz`."""

import argparse

import numpy as np

from smearscan.app.studies.defocus.gold_standards import simulated
from smearscan.pipelines.dna.published.defocus import NeighbourClassifier
from smearscan.pipelines.dna.published.defocus_features import measure_grids
from training.outputs import output_path

SEEDS = (9001, 9002, 9003, 9004)
"""Slides that no evaluation uses."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=output_path)
    out = parser.parse_args().out
    slides = [simulated(seed, nuclei=70) for seed in SEEDS]
    specimens = [each for slide in slides for each in slide.specimens if each.as_published]
    grids = np.array([measure_grids(each.field, each.patch) for each in specimens])
    offsets_um = np.array([each.offset_um for each in specimens], np.float32)
    classifier = NeighbourClassifier.fit(grids, offsets_um)
    np.savez_compressed(out, **classifier.arrays())
    print(f"{len(specimens)} specimens, settings {classifier.settings}")


if __name__ == "__main__":
    main()
