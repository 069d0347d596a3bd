"""Adapting the defocus and object classifiers to a laboratory.

Each is a binary classifier. The shipped logit stays, and a linear correction is added to it, so
calls that the laboratory's examples do not contradict are left as they were.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from smearscan.configs.dna import DnaImaging
from smearscan.pipelines.bundle import Arrays, Bundle
from smearscan.pipelines.descent import descend
from smearscan.pipelines.dna import defocus_network, sorter
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.dna.published.defocus import (
    NeighbourClassifier,
    enough,
    published_classifier,
)
from smearscan.pipelines.dna.published.defocus_features import measure_grids
from smearscan.pipelines.dna.published.gold_standard import read_gold_standard
from smearscan.pipelines.field import Field, Finding, Floats
from smearscan.pipelines.learner import Example, Learner


@dataclass(frozen=True)
class BinaryTask:
    name: str
    negative: str
    positive: str

    def example(self, positive: bool, vector: NDArray[np.floating]) -> Example:
        return Example(
            self.name, self.positive if positive else self.negative, vector.astype(np.float32)
        )

    def table(self, examples: Sequence[Example]) -> tuple[Floats, NDArray[np.bool_]]:
        own = [example for example in examples if example.task == self.name]
        positives = np.array([example.label == self.positive for example in own], bool)
        return np.array([example.vector for example in own]), positives


FOCUS = BinaryTask("focus", "sharp", "defocused")
PUBLISHED = BinaryTask("focus, published classifier", "sharp", "defocused")
SORTING = (  # in the order of sorter.OUTPUTS
    BinaryTask("cell type", "epithelial", "leukocyte"),
    BinaryTask("overlap", "single", "overlapping"),
    BinaryTask("artefact", "nucleus", "artefact"),
)
_FEWEST = 3
"""Examples of each class, below which a task is left as shipped."""
_CLEAR_LOGIT = 2.0
"""How far past the threshold a corrected example should come to lie."""
_DNA_CONTENT = ("area_um2", "mean_od")
"""Healthy slides would train a rejection of large or dark nuclei, and so of the tumour."""


class DnaLearner(Learner):
    def __init__(self, bundle: Bundle, imaging: DnaImaging) -> None:
        super().__init__(bundle)
        self._defocus = bundle.network("defocus")
        self._thresholds = (
            imaging.leukocyte_threshold,
            imaging.doublet_threshold,
            imaging.artefact_threshold,
        )

    def examples(self, crop: Field, finding: Finding) -> list[Example]:
        reason, examples = finding.reject_reason, []
        if reason in ("", "defocused"):
            (row,) = defocus_network.embed(
                self._defocus, crop, [Patch.from_outline(finding.outline_px)]
            )
            examples.append(FOCUS.example(bool(reason), row))
        if not sorter.has_inputs(finding.features):
            return examples
        vector, (cell_type, overlap, artefact) = sorter.vector(finding.features), SORTING
        if not reason:
            examples.append(cell_type.example(finding.label == "leukocyte", vector))
        if reason in ("", "overlapping"):
            examples.append(overlap.example(bool(reason), vector))
        if reason in ("", "overlapping", "artefact"):
            examples.append(artefact.example(reason == "artefact", vector))
        return examples

    def read(self, path: Path) -> list[tuple[str, Example]]:
        """A gold standard. It is one slide, and so is held out whole."""
        examples = []
        for specimen in read_gold_standard(path).specimens:
            group, blurred = "slide", specimen.blurred
            (row,) = defocus_network.embed(self._defocus, specimen.field, [specimen.patch])
            examples.append((group, FOCUS.example(blurred, row)))
            if specimen.as_published:
                vector = np.r_[specimen.offset_um, measure_grids(specimen.field, specimen.patch)]
                examples.append((group, PUBLISHED.example(blurred, vector)))
        return examples

    def simulated(self, path: Path) -> bool:
        return read_gold_standard(path).simulated

    def fit(self, examples: Sequence[Example]) -> Arrays:
        arrays = {**_fit_sorter(self.bundle, examples, self._thresholds)}
        rows, blurred = FOCUS.table(examples)
        if _both(blurred):
            shipped = rows[:, defocus_network.LOGIT]
            arrays["focus.correction"] = fit_correction(rows, shipped, blurred)
        vectors, _ = PUBLISHED.table(examples)
        if len(vectors) and enough(vectors[:, 0]):
            arrays |= NeighbourClassifier.fit(vectors[:, 1:], vectors[:, 0]).arrays()
        return arrays

    def predict(self, arrays: Arrays | None, examples: Sequence[Example]) -> list[str]:
        labels = np.empty(len(examples), object)
        tasks = np.array([example.task for example in examples], str)
        for task in (FOCUS, PUBLISHED, *SORTING):
            vectors, _ = task.table(examples)
            if len(vectors):
                positives = self._is_positive(task, arrays or {}, vectors)
                labels[tasks == task.name] = np.where(positives, task.positive, task.negative)
        return [str(label) for label in labels]

    def _is_positive(self, task: BinaryTask, arrays: Arrays, vectors: Floats) -> NDArray[np.bool_]:
        if task is FOCUS:
            correction = defocus_network.correction(self._defocus, arrays)
            return defocus_network.logits(vectors, correction) >= 0
        if task is PUBLISHED:
            return published_classifier(self.bundle, arrays).rejects(vectors[:, 1:])
        index = SORTING.index(task)
        logits = sorter.shipped_logits(self.bundle, vectors.astype(float))[:, index]
        if "sorter.weights" in arrays:
            weights = sorter.widened(arrays["sorter.weights"])
            logits += vectors @ weights[index] + arrays["sorter.bias"][index]
        return np.asarray(expit(logits) >= self._thresholds[index])


def _both(positives: NDArray[np.bool_]) -> bool:
    return min(int(positives.sum()), int((~positives).sum())) >= _FEWEST


def _fit_sorter(bundle: Bundle, examples: Sequence[Example], thresholds: Sequence[float]) -> Arrays:
    weights = np.zeros((len(SORTING), len(sorter.INPUTS) + 1), np.float32)
    for index, task in enumerate(SORTING):
        vectors, positives = task.table(examples)
        if _both(positives):
            rejects = task.positive != "leukocyte"
            used = ~np.isin(sorter.INPUTS, _DNA_CONTENT if rejects else ())
            shipped = sorter.shipped_logits(bundle, vectors.astype(float))[:, index]
            shipped = shipped - logit(min(thresholds[index], 1 - 1e-6))
            weights[index, np.r_[used, True]] = fit_correction(vectors[:, used], shipped, positives)
    return {"sorter.weights": weights[:, :-1], "sorter.bias": weights[:, -1]}


def fit_correction(
    vectors: Floats, shipped: NDArray[np.floating], positives: NDArray[np.bool_]
) -> Floats:
    """A small linear change to `shipped`, which is 0 at the threshold: weights, then a constant.

    Only the examples that it calls wrongly ask for a change. The others resist one.
    Both classes weigh the same, so that a rare one is not given up for a common one.
    """
    middle, spread = vectors.mean(axis=0), vectors.std(axis=0)
    # A column that hardly varies here would get a weight that explodes on other slides.
    spread = np.where(spread > 1e-4, np.maximum(spread, 0.02), np.inf)
    design = np.column_stack([(vectors - middle) / spread, np.full(len(vectors), 3.0)])
    sign = np.where(positives, 1.0, -1.0)
    weight = 0.5 / np.where(positives, positives.mean(), 1 - positives.mean())
    margin = sign * shipped
    wanted = np.where(margin > 0, np.minimum(margin, _CLEAR_LOGIT), _CLEAR_LOGIT)

    def loss(change: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        shortfall = np.maximum(wanted - margin - sign * (design @ change), 0)
        cost = np.hypot(1, shortfall)  # It grows linearly, so one wrong label cannot rule.
        slope = change - design.T @ (weight * sign * shortfall / cost)
        return float(weight @ (cost - 1) + change @ change / 2), slope

    change = descend(loss, design.shape[1])
    weights = change[:-1] / spread
    return np.asarray(np.r_[weights, 3 * change[-1] - weights @ middle], np.float32)
