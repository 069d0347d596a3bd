"""Labels as people write them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import cast

from smearscan.app.io.tables.cells import plain
from smearscan.configs.errors import UserError
from smearscan.configs.protocol import ProtocolSettings
from smearscan.pipelines.field import Finding, RejectReason

REASONS = ("defocused", "overlapping", "artefact", "cut")
MISSED = "missed"
"""The machine's call for a cell that it did not find."""


class Vocabulary:
    """A protocol's labels and the reasons for rejection, in any case, singular or plural."""

    def __init__(self, settings: ProtocolSettings) -> None:
        self.labels = [label.name for label in settings.labels]
        self._known = {_plain(label.title): label.name for label in settings.labels}
        self._known |= {_plain(name): name for name in (*self.labels, *REASONS)}

    def read(self, text: str, place: str) -> str:
        if _plain(text) not in self._known:
            raise UserError(
                f"{place}: {text!r} is an unknown label. "
                f"Rename it to one of {', '.join(self.labels)}."
            )
        return self._known[_plain(text)]

    def ordered(self, names: Iterable[str]) -> list[str]:
        present = set(names)
        return [name for name in (*self.labels, *REASONS, MISSED) if name in present]


def with_call(finding: Finding, call: str) -> Finding:
    """`finding` as accepted under this label, or rejected for this reason."""
    if call in REASONS:
        return replace(finding, reject_reason=cast(RejectReason, call))
    return replace(finding, label=call, reject_reason="")


def spoken(label: str) -> str:
    return label.replace("_", " ")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _plain(text: str) -> str:
    return plain(text).removesuffix("s")
