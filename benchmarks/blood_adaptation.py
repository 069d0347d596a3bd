"""What `smearscan train` gains in a laboratory left out of training, and what it forgets.

Each draw takes up to N cells a class, at most all but four, and scores the other cells.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.blood_cells import Cells, scored_cells
from benchmarks.candidates import blood_candidate
from benchmarks.tables import print_table
from smearscan.pipelines.blood.bundles import BUNDLES
from smearscan.pipelines.blood.learner import BloodLearner
from smearscan.pipelines.learner import Example
from smearscan.pipelines.model import Model

SIZES = (5, 10, 20, 50)
PUBLIC = ("barcelona", "munich")
DRAWS = 20
LEAST_LEFT = 4


@dataclass(frozen=True)
class Adaptation:
    taught: int
    right: pd.Series
    """Each local cell's mean over the draws that left it out, so classes keep their shares."""
    blast_fall: float
    """The largest loss of sensitivity to public blasts in any draw, in percentage points."""
    other_fall: float
    """The same, for the worst of the other classes that were not taught."""


def examples_of(learner: BloodLearner, cells: Cells) -> list[Example]:
    return [example for cell in cells for example in learner.examples(*cell)]


def adapt(
    learner: BloodLearner, local: list[Example], public: list[Example], size: int
) -> Adaptation:
    """Teach up to `size` local cells a class, `DRAWS` times over."""
    labels = pd.Series([example.label for example in local])
    truths = pd.Series([example.label for example in public])
    right_before = truths == learner.predict(None, public)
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
    return Adaptation(taught.sum(), by_cell, worst["blast"], worst.drop("blast").max())


def _rows(learner: BloodLearner, local: list[Example], public: list[Example]) -> Iterator[list]:
    labels = pd.Series([example.label for example in local])
    yield [0, 0, _with_interval(labels == learner.predict(None, local)), "", ""]
    for size in SIZES:
        gained = adapt(learner, local, public, size)
        falls = f"{gained.blast_fall:z.1f}", f"{gained.other_fall:z.1f}"
        yield [size, gained.taught, _with_interval(gained.right), *falls]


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
    models = {"Zheng": Model(BUNDLES.default)}
    if given.without_bcisc:
        models["BCISC"] = blood_candidate(given.without_bcisc)
    for name, model in models.items():
        learner = BloodLearner(model.bundle)
        local = examples_of(learner, scored_cells(given.data, name.lower()))
        public = examples_of(learner, chain(*(scored_cells(given.data, n) for n in PUBLIC)))
        header = f"{name}: cells a class", "cells taught", "right"
        falls = "largest fall for blasts", "for another untaught class"
        print_table((*header, *falls), _rows(learner, local, public))


if __name__ == "__main__":
    main()
