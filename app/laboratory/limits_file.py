"""Saving a stand's limits in its instrument file, whose comments and other keys are kept."""

from collections.abc import Iterator, MutableMapping, Sequence
from typing import Any

import tomlkit

from smearscan.app.laboratory.instruments import own_instrument, own_text
from smearscan.app.laboratory.stand_limits import StandLimits
from smearscan.configs.durable import write_durably
from smearscan.configs.errors import UserError
from smearscan.configs.instrument import Instrument, load_instrument
from smearscan.configs.settings import read_toml
from smearscan.drivers.frame import Position

Table = MutableMapping[str, Any]
KEYS = tuple(StandLimits.model_fields)


class Unconfirmed(UserError):
    """Nothing was saved. Ask about `changes`, and pass them back as `confirmed`."""

    def __init__(self, changes: Sequence[str]) -> None:
        super().__init__(" ".join(changes))
        self.changes = changes


def save_limits(
    source: str,
    protocol: str,
    limits: StandLimits,
    position: Position | None,
    confirmed: Sequence[str] = (),
) -> str:
    """Return the name under which the instrument is now found. Nothing moves.

    A key goes where `protocol` reads it: into its own table if it is there, or else to the top.
    `position` is where the axes stand, if the microscope is open.
    """
    old = load_instrument(source, protocol)
    faults = [*limits.contradictions(), *limits.omissions()]
    if faults := faults or list(limits.exclusions(position, old) if position else ()):
        raise UserError(" ".join(faults))
    _edited(own_text(old), old, protocol, limits)  # Refuse before asking, and before copying.
    if (changes := list(limits.widenings(old))) and changes != list(confirmed):
        raise Unconfirmed(changes)
    name = own_instrument(source)
    own = load_instrument(name, protocol)
    try:
        text = _edited(own_text(own), old, protocol, limits)
        newline = "\r\n" if b"\r\n" in own.file.read_bytes() else "\n"
        write_durably(own.file, text.replace("\n", newline).encode())
    except OSError as error:
        raise UserError(f"Cannot write {own.file}: {error.strerror}.") from error
    return name


def overrides(instrument: Instrument, protocol: str) -> Iterator[str]:
    """A sentence for each protocol that has limits of its own."""
    tables = {} if instrument.bare else read_toml(instrument.file).get("protocols", {})
    for name, table in tables.items():
        if keys := ", ".join(key for key in KEYS if key in table):
            if name == protocol:
                yield f"These apply to the protocol {name} alone: {keys}."
            else:
                yield f"The protocol {name} keeps its own {keys}. Choose it to change that."


def with_limits(instrument: Instrument, saved: Instrument) -> Instrument:
    """`instrument` with the limits of `saved`, and with its files if it is a copy."""
    keys = KEYS if saved.file == instrument.file else (*KEYS, "file", "cfg")
    return instrument.model_copy(update={key: getattr(saved, key) for key in keys})


def _edited(text: str, old: Instrument, protocol: str, limits: StandLimits) -> str:
    document: Any = tomlkit.parse(text.replace("\xa0", " "))
    table = document.get("protocols", {}).get(protocol, {})
    for key, value in limits.model_dump().items():
        if getattr(limits, key) == getattr(old, key):
            continue
        if value is None and key in table and key in document:
            raise UserError(
                f"{key} cannot be emptied for {protocol}: the file also sets it for all protocols. "
                "Enter a value."
            )
        _put(table if key in table else document, key, value)
    edited: str = tomlkit.dumps(document)
    _check_other_protocols(tomlkit.parse(edited).unwrap())
    return edited


def _put(table: Table, key: str, value: Any) -> None:
    if value is None:
        del table[key]
    elif isinstance(value, dict):
        if key not in table:
            table[key] = tomlkit.inline_table()
        for part, number in value.items():
            table[key][part] = _plain(number)
    else:
        table[key] = list(map(_plain, value)) if isinstance(value, tuple) else _plain(value)


def _plain(number: float) -> float:
    return int(number) if abs(number) < 1e15 and number == int(number) else number


def _check_other_protocols(values: dict[str, Any]) -> None:
    """A region beyond the travel is let pass: it only keeps that protocol's scan from starting."""
    tables = {f"the protocol {name}": own for name, own in values.get("protocols", {}).items()}
    tables["the other protocols"] = {}
    for title, table in tables.items():
        merged = {k: v for k, v in (values | table).items() if k in KEYS and k != "default_region"}
        if fault := next(StandLimits(**merged).contradictions(), None):
            raise UserError(f"This contradicts what is set for {title}. {fault}")
