"""Adapting the defocus and object classifiers to a laboratory.

Each is a yes-or-no question. The shipped logit stays, and a linear correction is added to it, so
what the laboratory's examples do not contradict is left as it was.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from smearscan.configs.dna import DnaImaging
from smearscan.pipelines.dna import defocus_network, sorter
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.dna.published.defocus import (
    Floats,
    PublishedClassifier,
    enough,
    published_classifier,
)
from smearscan.pipelines.dna.published.defocus_features import measure_grids
from smearscan.pipelines.dna.published.gold_standard import read_gold_standard
from smearscan.pipelines.field import Field, Finding
from smearscan.pipelines.learner import Example, Learner
from smearscan.pipelines.model_file import Arrays


@dataclass(frozen=True)
class Question:
    task: str
    no: str
    yes: str

    def example(self, answer: bool, vector: NDArray[np.floating]) -> Example:
        return Example(self.task, self.yes if answer else self.no, vector.astype(np.float32))

    def table(self, examples: Sequence[Example]) -> tuple[Floats, NDArray[np.bool_]]:
        own = [example for example in examples if example.task == self.task]
        answers = np.array([example.label == self.yes for example in own], bool)
        return np.array([example.vector for example in own]), answers


FOCUS = Question("focus", "sharp", "defocused")
PUBLISHED = Question("focus, published classifier", "sharp", "defocused")
SORTING = (  # in the order of sorter.OUTPUTS
    Question("cell type", "epithelial", "leukocyte"),
    Question("overlap", "single", "overlapping"),
    Question("artefact", "nucleus", "artefact"),
)
_FEWEST = 3
"""Examples of each answer, below which a question is left as shipped."""
_DNA_CONTENT = ("area_um2", "mean_od")
"""Healthy slides would teach that whatever is large or dark is no nucleus, and lose the tumour."""


class DnaLearner(Learner):
    def __init__(self, imaging: DnaImaging) -> None:
        self._thresholds = (
            imaging.leukocyte_threshold,
            imaging.doublet_threshold,
            imaging.artefact_threshold,
        )

    @property
    def base(self) -> str:
        return defocus_network.base()

    def describe(self, crop: Field, finding: Finding) -> list[Example]:
        reason, examples = finding.reject_reason, []
        if reason in ("", "defocused"):
            (row,) = defocus_network.read(crop, [Patch.from_outline(finding.outline_px)])
            examples.append(FOCUS.example(bool(reason), row))
        if not np.isfinite([finding.features.get(name, np.nan) for name in sorter.INPUTS]).all():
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
            (row,) = defocus_network.read(specimen.field, [specimen.patch])
            examples.append((group, FOCUS.example(blurred, row)))
            if specimen.as_published:
                vector = np.r_[specimen.offset_um, measure_grids(specimen.field, specimen.patch)]
                examples.append((group, PUBLISHED.example(blurred, vector)))
        return examples

    def simulated(self, path: Path) -> bool:
        return read_gold_standard(path).simulated

    def fit(self, examples: Sequence[Example]) -> Arrays:
        arrays = {**_fit_sorter(examples)}
        rows, blurred = FOCUS.table(examples)
        if _both(blurred):
            shipped = rows[:, defocus_network.LOGIT]
            arrays["focus.correction"] = fit_correction(rows, shipped, blurred)
        vectors, _ = PUBLISHED.table(examples)
        if len(vectors) and enough(vectors[:, 0]):
            arrays |= PublishedClassifier.fit(vectors[:, 1:], vectors[:, 0]).arrays()
        return arrays

    def predict(self, arrays: Arrays | None, examples: Sequence[Example]) -> list[str]:
        labels = np.empty(len(examples), object)
        tasks = np.array([example.task for example in examples], str)
        for question in (FOCUS, PUBLISHED, *SORTING):
            vectors, _ = question.table(examples)
            if len(vectors):
                answers = self._answer(question, arrays or {}, vectors)
                labels[tasks == question.task] = np.where(answers, question.yes, question.no)
        return [str(label) for label in labels]

    def _answer(self, question: Question, arrays: Arrays, vectors: Floats) -> NDArray[np.bool_]:
        if question is FOCUS:
            return defocus_network.logits(vectors, defocus_network.correction(arrays)) >= 0
        if question is PUBLISHED:
            return published_classifier(arrays).rejects(vectors[:, 1:])
        index = SORTING.index(question)
        logits = sorter.shipped_logits(vectors.astype(float))[:, index]
        if "sorter.weights" in arrays:
            logits += vectors @ arrays["sorter.weights"][index] + arrays["sorter.bias"][index]
        return np.asarray(expit(logits) >= self._thresholds[index])


def _both(answers: NDArray[np.bool_]) -> bool:
    return min(int(answers.sum()), int((~answers).sum())) >= _FEWEST


def _fit_sorter(examples: Sequence[Example]) -> Arrays:
    weights = np.zeros((len(SORTING), len(sorter.INPUTS) + 1), np.float32)
    for index, question in enumerate(SORTING):
        vectors, answers = question.table(examples)
        if _both(answers):
            rejects = question.yes != "leukocyte"
            used = ~np.isin(sorter.INPUTS, _DNA_CONTENT if rejects else ())
            shipped = sorter.shipped_logits(vectors.astype(float))[:, index]
            weights[index, np.r_[used, True]] = fit_correction(vectors[:, used], shipped, answers)
    return {"sorter.weights": weights[:, :-1], "sorter.bias": weights[:, -1]}


def fit_correction(
    vectors: Floats, shipped: NDArray[np.floating], answers: NDArray[np.bool_]
) -> Floats:
    """Logistic regression on top of `shipped`, drawn towards no change: weights, then a constant.

    Both answers weigh the same, so that a rare one is not given up for a common one.
    """
    middle, spread = vectors.mean(axis=0), vectors.std(axis=0)
    # A column that hardly varies here would get a weight that explodes on other slides.
    spread = np.where(spread > 1e-4, np.maximum(spread, 0.02), np.inf)
    design = np.column_stack([(vectors - middle) / spread, np.full(len(vectors), 3.0)])
    sign = np.where(answers, 1.0, -1.0)
    weight = 0.5 / np.where(answers, answers.mean(), 1 - answers.mean())

    def loss(change: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        margin = sign * (shipped + design @ change)
        slope = change - design.T @ (weight * sign * expit(-margin))
        return float(weight @ np.logaddexp(0, -margin) + change @ change / 2), slope

    change = minimize(loss, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B").x
    weights = change[:-1] / spread
    return np.asarray(np.r_[weights, 3 * change[-1] - weights @ middle], np.float32)
