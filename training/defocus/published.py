"""Fit the published classifier that ships: `python -m training.defocus.published`."""

import numpy as np

from smearscan.app.studies.defocus.gold_standards import simulated
from smearscan.pipelines.dna.published.defocus import REFERENCE, PublishedClassifier
from smearscan.pipelines.dna.published.defocus_features import measure_grids

SEEDS = (9001, 9002, 9003, 9004)
"""Slides that no evaluation uses."""


def main() -> None:
    slides = [simulated(seed, nuclei=70) for seed in SEEDS]
    specimens = [each for slide in slides for each in slide.specimens if each.as_published]
    grids = np.array([measure_grids(each.field, each.patch) for each in specimens])
    offsets_um = np.array([each.offset_um for each in specimens], np.float32)
    classifier = PublishedClassifier.fit(grids, offsets_um)
    np.savez_compressed(REFERENCE, **classifier.arrays())
    print(f"{len(specimens)} specimens, settings {classifier.settings}")


if __name__ == "__main__":
    main()
