"""Display text for labels, column names, counts and identifiers."""

from pathlib import Path

from smearscan.app.case.records import Identifiers
from smearscan.configs.protocol import ProtocolSettings
from smearscan.pipelines.registry import build_protocol, choose_recipe, protocol_names

REASONS = {
    "artefact": "artefact",
    "overlapping": "overlapping",
    "defocused": "blurred",
    "cut": "cut by edge",
}
_UNITS = {"um": "µm", "um2": "µm²", "c": "c"}
_RENAMED = {"rough": "estimated_dna"}
_CAPITALS = {"dna", "iod", "od", "cv", "nc", "ad"}


def display_name(name: str) -> str:
    """`oral-count` is "Oral count"."""
    words = name.replace("-", " ").replace("_", " ").split()
    said = " ".join(word.upper() if word in _CAPITALS else word for word in words)
    return said[:1].upper() + said[1:]


def title_and_unit(column: str) -> tuple[str, str]:
    """`cell_area_um2` is "Cell area" in "µm²"."""
    name, _, suffix = column.rpartition("_")
    name = _RENAMED.get(name, name)
    return (
        (display_name(name), _UNITS[suffix])
        if name and suffix in _UNITS
        else (display_name(column), "")
    )


def count_text(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def protocol_settings() -> dict[str, ProtocolSettings]:
    return {name: build_protocol(choose_recipe(name)).settings for name in protocol_names()}


def identity(ids: Identifiers, case: Path) -> str:
    parts = {"Slide": ids.slide_id, "Patient": ids.patient_id, "Accession": ids.accession}
    return "  ·  ".join(f"{title} {value}" for title, value in parts.items() if value) or case.name
