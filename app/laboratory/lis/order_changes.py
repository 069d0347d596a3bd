"""What a message or a row of a list does to the orders."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from smearscan.app.case.records import Identifiers
from smearscan.app.case.requisition import Requisition
from smearscan.app.io.tables.cells import plain
from smearscan.app.laboratory.lis.order_store import OrderStore
from smearscan.app.laboratory.lis.orders import Order, barcode_key, stated
from smearscan.configs.lis import LisSettings
from smearscan.configs.settings import named_files, read_toml

Action = Literal["new", "change", "replace", "cancel", "release"]
MESSAGES_REMEMBERED = 200
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Change:
    action: Action
    """`change` keeps what it does not state, as HL7 has it. `replace` is a list's row."""
    order: Order
    cleared: frozenset[str] = frozenset()
    """The fields that a `change` empties."""


def known_tests(settings: LisSettings) -> dict[str, tuple[str, str]]:
    """The protocol and the profile for each test, by its `plain` code or name."""
    known: dict[str, tuple[str, str]] = {}
    for name, file in named_files("protocols").items():
        known |= dict.fromkeys((plain(name), plain(read_toml(file).get("title", name))), (name, ""))
    for code, choice in settings.tests.items():
        protocol, _, profile = choice.lower().partition("/")
        known[plain(code)] = protocol, profile
    return known


def apply_changes(store: OrderStore, changes: Iterable[Change]) -> None:
    """The changes of one message or list, which never replace each other's orders."""
    written: set[Path] = set()
    with _one_at_a_time, store.gathering():
        for change in changes:
            related = _related(store, change.order)
            repeated = set(change.order.messages)
            if not any(repeated.intersection(each.messages) for each in related.values()):
                earlier = {file: each for file, each in related.items() if file not in written}
                written.update(_apply(store, change, earlier))


def _related(store: OrderStore, new: Order) -> dict[Path, Order]:
    """The recent ones with its number or, where either has none, with its barcode."""
    found = {file: each for name in new.names for file, each in store.named(name).items()}
    return {
        file: old
        for file, old in found.items()
        if old.is_recent(store.settings.order_days) and old.counts_only == new.counts_only
        if (_same(old.number, new.number) if old.number and new.number else _one_sample(old, new))
    }


def _one_sample(old: Order, new: Order) -> bool:
    slides = old.identifiers.slide_id, new.identifiers.slide_id
    return _same(*slides) if all(slides) else bool(old.barcodes & new.barcodes)


def _apply(store: OrderStore, change: Change, related: dict[Path, Order]) -> list[Path]:
    new = change.order
    of_test = {file: old for file, old in related.items() if _same(old.test, new.test)}
    slide = new.identifiers.slide_id
    alike = {file: old for file, old in of_test.items() if _same(old.identifiers.slide_id, slide)}
    if change.action in ("cancel", "release"):
        for file, old in (alike or of_test if new.test else related).items():
            if not old.is_for_another_than(new):
                store.save(_following(old, old, new, cancelled=change.action == "cancel"), file)
        return []
    if change.action == "new":  # Another patient's stays, so that the bench is told of both.
        targets = {file: old for file, old in alike.items() if not old.is_for_another_than(new)}
    else:
        targets = alike or of_test or related
    if not targets:
        return [store.save(new)]
    for file, old in targets.items():
        kept = _merged(old, change) if change.action == "change" else new
        if change.action == "replace" and not old.is_for_another_than(new):
            kept = new.model_copy(update={"number": old.number, "quoted": old.quoted})
        store.save(_following(kept, old, new, cancelled=kept.cancelled), file)
    return list(targets)


def _following(order: Order, old: Order, new: Order, cancelled: bool) -> Order:
    messages = (*old.messages, *new.messages)[-MESSAGES_REMEMBERED:]
    return order.model_copy(update={"messages": messages, "cancelled": cancelled})


def _merged(old: Order, change: Change) -> Order:
    """Nothing of one patient passes to another."""
    new = change.order
    if old.is_for_another_than(new):
        sample = old.identifiers.model_copy(update={"patient_id": ""})
        old = old.model_copy(
            update={"identifiers": sample, "requisition": Requisition(), "quoted": {}}
        )
    request = stated([old.requisition, new.requisition])
    for name in change.cleared:
        request.pop(name, None)
    test = new if new.test else old
    merged = {
        "identifiers": Identifiers(**stated([old.identifiers, new.identifiers])),
        "requisition": Requisition(**request),
        "urgent": new.urgent or (old.urgent and "urgent" not in change.cleared),
        "number": new.number or old.number,
        "quoted": old.quoted | new.quoted,
        "cancelled": old.cancelled,
        **test.model_dump(include={"test", "protocol", "profile"}),
    }
    return new.model_copy(update=merged)


def _same(one: str, other: str) -> bool:
    return barcode_key(one) == barcode_key(other)
