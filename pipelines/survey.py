"""How a protocol says where to scan and in which order. Places are in µm on the slide."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import pydantic

from smearscan.configs.geometry import Region
from smearscan.configs.settings import Settings
from smearscan.pipelines.field import Field

Probe = Callable[[float, float], Field]
"""Gives a focused image of the place (x_um, y_um). Each call may cost a focus search."""
Notify = Callable[[str], None]
"""Shows the user a sentence."""
FieldFeatures = Mapping[str, Mapping[str, float]]
"""The `FieldAnalysis.features` of each stored field, by its stop's key."""


class ScanArea(Settings):
    """What a survey chose. The case stores it, so that a resume needs no second survey."""

    region: Region
    along: Literal["x", "y"] = "x"
    """The axis along which the meander's lines run."""
    hints: dict[str, float] = pydantic.Field(default_factory=dict)
    """Whatever the protocol's `route` needs from its survey."""


@dataclass(frozen=True)
class Stop:
    """The centre of one field of the grid."""

    key: str
    x_um: float
    y_um: float
    required: bool = False
    """Visited even when the protocol has seen enough."""
