"""The objects of a case, sorted for counting and for review."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from smearscan.pipelines.blood.differential import CellCount
from smearscan.pipelines.field import Image
from smearscan.pipelines.protocol import Gallery, Ids

_URGENT = ("immature_granulocyte", "reactive_lymphocyte", "erythroblast")


class Triage:
    """Masks over the rows of the objects table."""

    def __init__(self, objects: pd.DataFrame, titles: Mapping[str, str]) -> None:
        self._objects, self._titles = objects, titles
        self._labels, self._names = pd.factorize(objects["label"])
        self._accepted = self._column("accepted", bool)
        self._unseen = ~self._column("shown", bool)
        untouched = ~(self._column("corrected", bool) | self._column("added", bool))
        blast = self._is("blast")
        self._blasts = blast & self._accepted
        suspect = blast | (self._column("possible_blast", float) > 0)
        self._possible = suspect & untouched & ~self._blasts
        self._unidentified = self._column("unsure", bool) & untouched & self._accepted

    def count(self) -> CellCount:
        counts = np.bincount(self._labels[self._accepted], minlength=len(self._names))
        reasons = self._objects["reject_reason"][~self._accepted]
        return CellCount(
            counts=dict(zip(self._names, counts.tolist(), strict=True)),
            unreadable=int(reasons.isin(("defocused", "overlapping")).sum()),
            unidentified=int(self._unidentified.sum()),
            doubtful_blasts=int((self._possible & self._unseen).sum()),
            unverified=int(((self._accepted | self._possible) & self._unseen).sum()),
        )

    def galleries(self) -> tuple[tuple[Gallery, ...], Ids]:
        """The galleries, and what must be seen before signing: all that is counted or suspect."""
        ids = self._objects.index.to_numpy(np.int64)
        confidence = self._column("confidence", float)
        likeness = np.nan_to_num(self._column("blast_probability", float))

        def gallery(key: str, title: str, rows: Image, order: Image) -> Gallery:
            label = key if key in self._titles else None
            return Gallery(key, title, ids[rows][np.argsort(order[rows])], label)

        unidentified = self._unidentified & ~self._blasts & ~self._possible
        plain = self._accepted & ~self._possible & ~unidentified
        others = sorted(self._titles.keys() - {"blast"}, key=self._rank)
        to_see = (
            gallery("blast", self._titles["blast"], self._blasts, -likeness),
            gallery("possible_blast", "Possible blasts", self._possible, -likeness),
            gallery("unidentified", "Unidentified", unidentified, confidence),
            *(gallery(key, self._titles[key], plain & self._is(key), confidence) for key in others),
        )
        rejected = gallery("rejected", "Rejected", ~self._accepted & ~self._possible, -likeness)
        return (*to_see, rejected), np.concatenate([each.ids for each in to_see])

    def _rank(self, label: str) -> tuple[bool, int]:
        return label not in _URGENT, list(self._titles).index(label)

    def _is(self, label: str) -> Image:
        return np.asarray(self._names == label)[self._labels]

    def _column(self, name: str, kind: type[Any]) -> Image:
        if name not in self._objects:
            return np.zeros(len(self._objects), kind)
        return self._objects[name].to_numpy(kind)
