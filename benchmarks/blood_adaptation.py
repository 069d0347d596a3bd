"""What `smearscan train` gains in a laboratory left out of training, and what it forgets.

Each draw takes up to N cells a class, at most all but four, and scores the other cells.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.blood_cells import scored_cells
from benchmarks.candidates import blood_candidate
from benchmarks.tables import print_table
from smearscan.pipelines.blood.bundles import BUNDLES
from smearscan.pipelines.blood.learner import BloodLearner
from smearscan.pipelines.learner import Example
from smearscan.pipelines.model import Model

SIZES = (5, 10, 20, 50)
DRAWS = 20
LEAST_LEFT = 4


def examples_of(learner: BloodLearner, data: Path, *laboratories: str) -> list[Example]:
    cells = (cell for name in laboratories for cell in scored_cells(data, name))
    return [example for cell in cells for example in learner.examples(*cell)]


def curve(learner: BloodLearner, local: list[Example], public: list[Example]) -> Iterator[list]:
    """A cell scores its mean over the draws that left it out, so classes keep their shares."""
    labels = pd.Series([example.label for example in local])
    truths = pd.Series([example.label for example in public])
    right_before = truths == learner.predict(None, public)
    yield [0, 0, _with_interval(labels == learner.predict(None, local)), "", ""]
    for size in SIZES:
        scores, losses = [], []
        most = (labels.groupby(labels).transform("size") - LEAST_LEFT).clip(0, size)
        for seed in range(DRAWS):
            shuffled = labels.sample(frac=1, random_state=seed)
            taught = shuffled.groupby(shuffled).cumcount().sort_index() < most
            arrays = learner.fit([local[n] for n in labels.index[taught]])
            scores.append((labels == learner.predict(arrays, local))[~taught])
            lost = right_before.astype(int) - (truths == learner.predict(arrays, public))
            losses.append(100 * lost.groupby(truths).mean().drop(labels[taught].unique()))
        worst = pd.concat(losses, axis=1).max(axis=1)
        by_cell = pd.concat(scores).groupby(level=0).mean()
        falls = (f"{value:z.1f}" for value in (worst["blast"], worst.drop("blast").max()))
        yield [size, taught.sum(), _with_interval(by_cell), *falls]


def _with_interval(scores: pd.Series) -> str:
    """A 95 % bootstrap interval over cells."""
    means = np.random.default_rng(0).choice(scores.to_numpy(float), (2000, len(scores))).mean(1)
    low, high = 100 * np.quantile(means, (0.025, 0.975))
    return f"{100 * scores.mean():.1f} % ({low:.1f} to {high:.1f})"


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--without-bcisc", type=Path, metavar="ONNX")
    given = parser.parse_args(argv)
    networks = {"Zheng": Model(BUNDLES.default)}
    if given.without_bcisc:
        networks["BCISC"] = blood_candidate(given.without_bcisc)
    for name, network in networks.items():
        learner = BloodLearner(network.bundle)
        local = examples_of(learner, given.data, name.lower())
        public = examples_of(learner, given.data, "barcelona", "munich")
        header = f"{name}: cells a class", "cells taught", "right"
        falls = "largest fall for blasts", "for another untaught class"
        print_table((*header, *falls), curve(learner, local, public))


if __name__ == "__main__":
    main()
