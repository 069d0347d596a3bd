"""What a route may ask of the fields so far, in a quarter of the memory that dictionaries take."""

from array import array
from collections.abc import Iterator, Mapping, Sequence


class StoredFeatures(Mapping[str, Mapping[str, float]]):
    """Of each stored field and retake, by key. One thread adds while another reads."""

    def __init__(self) -> None:
        self._names: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._rows: dict[str, tuple[tuple[str, ...], Sequence[float]]] = {}

    def add(self, key: str, features: Mapping[str, float]) -> None:
        names = tuple(features)
        self._rows[key] = self._names.setdefault(names, names), array("d", features.values())

    def __getitem__(self, key: str) -> dict[str, float]:
        return dict(zip(*self._rows[key], strict=True))

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._rows))

    def __len__(self) -> int:
        return len(self._rows)
