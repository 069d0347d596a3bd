"""A new model beside the present one, on examples that neither was trained on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from smearscan.app.learning.agreement import Share
from smearscan.app.learning.training_set import LabelledExample
from smearscan.pipelines.learner import Learner
from smearscan.pipelines.model_file import Model

FOLDS = 4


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
        table = pd.DataFrame(
            [(name, *(Share.of(row[model]).text for model in row)) for name, row in rows],
            columns=[f"{task}, held out", f"present ({self.present_name})", "new"],
        )
        return f"{table.to_string(index=False)}\n{_verdict(right)}"


def held_out_calls(
    learner: Learner, lessons: Sequence[LabelledExample], present: Model | None
) -> tuple[pd.DataFrame, list[str]]:
    """Cross-validate by group. Groups that the present model knows are not scored."""
    notes = []
    groups = np.array([lesson.group for lesson in lessons])
    if len(set(groups)) == 1:
        groups = np.array([lesson.fingerprint for lesson in lessons])
        notes.append("With one case, its own cells were held out, which flatters the new model.")
    known = learner.shipped_fingerprints().union(present.origin.fingerprints if present else ())
    spent = {g for g, lesson in zip(groups, lessons, strict=True) if lesson.fingerprint in known}
    fair = np.array([group not in spent for group in groups])
    if not fair.all():
        notes.append(
            f"{(~fair).sum()} examples are not scored: the present model learnt from them."
        )
    rows: list[tuple[str, ...]] = []
    for held in _folds(groups, [lesson.example.label for lesson in lessons]):
        if scored := [lessons[i].example for i in np.flatnonzero(held & fair).tolist()]:
            arrays = learner.fit([lessons[i].example for i in np.flatnonzero(~held).tolist()])
            before = learner.predict(present.arrays if present else None, scored)
            calls = zip(scored, before, learner.predict(arrays, scored), strict=True)
            rows += [(example.task, example.label, old, new) for example, old, new in calls]
    return pd.DataFrame(rows, columns=["task", "truth", "present", "new"]), notes


def _folds(groups: np.ndarray, labels: list[str]) -> Iterator[np.ndarray]:
    """Groups are dealt out in turn, in the order of their labels, so that folds are alike."""
    order = dict.fromkeys(groups[np.argsort(labels, kind="stable")])
    places = {group: place % FOLDS for place, group in enumerate(order)}
    folds = np.array([places[group] for group in groups])
    return (folds == fold for fold in range(FOLDS))


def _verdict(right: pd.DataFrame) -> str:
    gained = int((right["new"] & ~right["present"]).sum())
    lost = int((right["present"] & ~right["new"]).sum())
    counts = f"The new model mends {gained} calls and spoils {lost}"
    if gained + lost == 0 or binomtest(gained, gained + lost).pvalue >= 0.05:
        return f"{counts}: no clear difference."
    return f"{counts}: it is {'better' if gained > lost else 'worse'} (McNemar, p < 0.05)."
