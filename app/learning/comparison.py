"""A new model beside the present one, on examples that neither was trained on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from smearscan.app.case.text import aligned
from smearscan.app.learning.agreement import Share
from smearscan.app.learning.labels import counted
from smearscan.app.learning.training_set import LabelledExample
from smearscan.pipelines.learner import Learner
from smearscan.pipelines.model import SHIPPED
from smearscan.pipelines.model_file import ModelFile

FOLDS = 4
Key = tuple[int, int]
"""An example's loader, and its place among that loader's. It is the same under every bundle."""
Examples = Mapping[Key, LabelledExample]


@dataclass(frozen=True)
class Baseline:
    """The model in use, applied to the examples as its own bundle embeds them."""

    name: str
    calls: dict[Key, str]
    trained_on: set[Key]

    @classmethod
    def of(cls, learner: Learner, model: ModelFile | None, examples: Examples) -> "Baseline":
        known = learner.shipped_fingerprints().union(model.origin.fingerprints if model else ())
        inputs = [each.example for each in examples.values()]
        calls = learner.predict(model.arrays if model else None, inputs)
        trained_on = {key for key, each in examples.items() if each.fingerprint in known}
        return cls(
            model.name if model else SHIPPED, dict(zip(examples, calls, strict=True)), trained_on
        )


@dataclass(frozen=True)
class Comparison:
    calls: pd.DataFrame
    """One row a held-out example: `task`, `truth`, and the `present` and `new` models' calls."""
    present_name: str
    notes: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        tasks = [self._task(str(task), calls) for task, calls in self.calls.groupby("task")]
        return "\n\n".join([*tasks, "\n".join(self.notes)]).strip()

    def _task(self, task: str, calls: pd.DataFrame) -> str:
        right = calls[["present", "new"]].eq(calls["truth"], axis=0)
        rows = [*right.groupby(calls["truth"]), ("all", right)]
        titles = f"{task}, held out", f"present ({self.present_name})", "new"
        scores = [(str(name), *(Share.of(row[model]).text for model in row)) for name, row in rows]
        return "\n".join([*aligned([titles, *scores]), _verdict(right)])


def held_out_calls(
    learner: Learner, examples: Examples, baseline: Baseline
) -> tuple[pd.DataFrame, list[str]]:
    """Cross-validate by group, and score each example that `baseline` was not trained on."""
    keys, inputs = list(examples), [each.example for each in examples.values()]
    groups, notes = _groups(examples)
    fair = np.array([key not in baseline.trained_on for key in keys])
    if not fair.all():
        notes.append(
            f"Not scored: {counted((~fair).sum(), 'example')} that the present model learnt from."
        )
    if related := (fair & np.isin(groups, groups[~fair])).sum():
        notes.append(
            f"Scored all the same: {counted(related, 'other example')} of the same patients or "
            "slides, which may flatter the present model."
        )
    rows: list[tuple[str, ...]] = []
    for held in _folds(groups, [example.label for example in inputs]):
        if scored := np.flatnonzero(held & fair).tolist():
            arrays = learner.fit([inputs[n] for n in np.flatnonzero(~held).tolist()])
            calls = learner.predict(arrays, [inputs[n] for n in scored])
            rows += [
                (inputs[n].task, inputs[n].label, baseline.calls[keys[n]], call)
                for n, call in zip(scored, calls, strict=True)
            ]
    return pd.DataFrame(rows, columns=["task", "truth", "present", "new"]), notes


def _groups(examples: Examples) -> tuple[np.ndarray, list[str]]:
    """What is held out together: a patient, or with only one a slide, or with only one a cell."""
    every = examples.values()
    if len(set(patients := [each.patient for each in every])) > 1:
        return np.array(patients), []
    if len(set(slides := [each.slide for each in every])) > 1:
        note = "With one patient, whole slides were held out, which may flatter the new model."
        return np.array(slides), [note]
    note = "With one case, its own cells were held out, which flatters the new model."
    return np.array([each.fingerprint for each in every]), [note]


def _folds(groups: np.ndarray, labels: list[str]) -> Iterator[np.ndarray]:
    """Groups are dealt out in turn, in the order of their labels, so that folds are alike."""
    order = dict.fromkeys(groups[np.argsort(labels, kind="stable")])
    places = {group: place % FOLDS for place, group in enumerate(order)}
    folds = np.array([places[group] for group in groups])
    return (folds == fold for fold in range(FOLDS))


def _verdict(right: pd.DataFrame) -> str:
    gained = int((right["new"] & ~right["present"]).sum())
    lost = int((right["present"] & ~right["new"]).sum())
    counts = f"The new model mends {counted(gained, 'call')} and spoils {lost}"
    if gained + lost == 0 or binomtest(gained, gained + lost).pvalue >= 0.05:
        return f"{counts}: no clear difference."
    return f"{counts}: it is {'better' if gained > lost else 'worse'} (McNemar, p < 0.05)."
