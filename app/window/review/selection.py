"""The selected tiles of a gallery. Ranges run in reading order."""

import numpy as np
from numpy.typing import NDArray

from smearscan.pipelines.protocol import Ids


def is_in(ids: Ids, others: Ids) -> NDArray[np.bool_]:
    """Mask of the `ids` that are in `others`. For small integers a lookup table beats sorting."""
    return np.isin(ids, others, kind="table")


class Selection:
    def __init__(self) -> None:
        self.ids: Ids = np.empty(0, np.int64)
        self.cursor = self._anchor = 0
        self._chosen = np.zeros(0, bool)

    @property
    def current(self) -> int | None:
        return int(self.ids[self.cursor]) if len(self.ids) else None

    @property
    def chosen(self) -> list[int]:
        return list(self.ids[self._chosen].tolist())

    def holds(self, place: int) -> bool:
        return bool(self._chosen[place])

    def start(self, ids: Ids) -> None:
        self.ids, self._chosen = ids, np.zeros(len(ids), bool)
        self.move(0)

    def follow(self, ids: Ids) -> None:
        """Keep the selected objects after an edit, or the cursor's place if all have left."""
        chosen, current, anchor = self.ids[self._chosen], self.current, self._anchor
        anchored = self.ids[anchor : anchor + 1]
        self.ids, self._chosen = ids, is_in(ids, chosen)
        if self._chosen.any():
            self.cursor = int(np.argmax(ids == current if current in ids else self._chosen))
            self._anchor = int(np.argmax(ids == anchored)) if anchored in ids else self.cursor
        else:
            self.move(self.cursor)

    def move(self, place: int, extend: bool = False) -> None:
        self.cursor = max(0, min(place, len(self.ids) - 1))
        if not extend:
            self._anchor = self.cursor
        first, last = sorted((self._anchor, self.cursor))
        self._chosen[:] = False
        self._chosen[first : last + 1] = True

    def toggle(self, place: int) -> None:
        self.cursor = self._anchor = place
        self._chosen[place] ^= True

    def select_all(self) -> None:
        self._chosen[:] = True

    def advance(self) -> None:
        """Select the object after the selection, so that the next key edits another one."""
        places = np.flatnonzero(self._chosen)
        if len(places):
            self.move(places[-1] + 1 if places[-1] + 1 < len(self.ids) else places[0] - 1)
