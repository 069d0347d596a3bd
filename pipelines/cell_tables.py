"""Cells too many to be objects, such as red cells: they are columns in a table for each field.

A protocol measures every cell of a field, and says which rows to store. The engine drops the cells
that an earlier field holds, adds up the tallies of the rest, and keeps pictures of a few.

A case's table reaches a protocol as a frame indexed by cell id. Its columns are `field`, `image`,
`x_px`, `y_px`, `x_um`, `y_um`; each of the kind's `marks`, as it holds after review; the
`machine_label`; `accepted`, `corrected`, `shown`, `pictured`; and the protocol's own.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from smearscan.configs.protocol import Label
from smearscan.pipelines.field import Floats, Image

Flags = NDArray[np.bool_]
Columns = dict[str, Image]
"""Arrays of numbers, truth values or text, each with a row for each cell."""
Totals = Mapping[str, float]
"""The tallies of a case's fields, summed. One that is absent is 0."""
RAYS = "rays_um"
"""The (N, K) column that outlines each cell: evenly spaced rays, from +x towards +y."""


@dataclass(frozen=True)
class Shortlist:
    """The cells that a reviewer will see first in one gallery. Only they get pictures."""

    key: str
    size: int
    by: str = ""
    """The column whose highest values in the whole case get on it. Without one, the first cells."""
    picture_um: float = 14.0


@dataclass(frozen=True)
class TableKind:
    name: str
    """As `export --table` takes it."""
    title: str
    marks: Mapping[str, tuple[Label, ...]]
    """What a reviewer may set, by column. The machine gives `label`. The others start empty."""
    steps: Mapping[str, float]
    """For each column of measurements, the step to which it is rounded in the case."""
    shortlists: tuple[Shortlist, ...] = ()
    leading_columns: tuple[str, ...] = ()
    """What the CSV gives straight after `label`, even with no row."""
    match_um: float = 2.0
    """Two cells from different fields that lie this close are one."""
    unusual: Callable[[Columns], Flags] | None = None
    """The cells that get a picture of their own where their field is stored coarsely."""


@dataclass(frozen=True)
class CellTable:
    """All the cells of one kind in one field."""

    columns: Columns
    """With `x_px`, `y_px`, `label` and `RAYS`."""
    listed: Flags
    """The rows to store. Those that get on a shortlist are stored too."""
    candidates: Mapping[str, Image] = field(default_factory=dict)
    """By a shortlist's key, the indices of the rows that may get on it, the best first."""
    tallies: Mapping[str, Image] = field(default_factory=dict)
    """A number for each row, stored or not. Each sum joins the field's tallies."""


@dataclass(frozen=True)
class Tabulation:
    tables: Mapping[str, CellTable] = field(default_factory=dict)
    """By the name of their kind."""
    tallies: Mapping[str, float] = field(default_factory=dict)
    """Counts that concern the whole field, such as a 1 for being too thick."""


@dataclass(frozen=True)
class Allowance:
    """What a protocol goes by in choosing the rows of one field to store."""

    everything: bool = False
    """The case is small enough to list every cell."""
    totals: Totals = field(default_factory=dict)
    """So far. They lag a few fields behind, by as many however fast the computer is."""
    number: int = 0
    """Of the field in its case, from 0."""
    fields: int | None = None
    """How many the case will have, where that is certain."""


@dataclass(frozen=True)
class TableContext:
    """What a protocol may know of a case, beside its tables."""

    totals: Totals
    analyser: Mapping[str, float] = field(default_factory=dict)
    """Those of `wbc`, `rbc`, `haemoglobin` and `platelets` that were given."""
    scale_known: bool = False
    """The pixel size is an instrument's, and not one that a user gave for files."""
    grades: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Those that the case's reviewer can give, with their choices."""


def ray_outlines(centres_px: Image, rays_um: Image, pixel_um: float) -> Floats:
    """(N, K, 2) corners as (column, row), from (N, 2) centres and (N, K) rays."""
    angles = np.linspace(0, 2 * np.pi, rays_um.shape[1], endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    corners = centres_px[:, None] + rays_um[..., None] / pixel_um * directions
    return np.ascontiguousarray(corners, np.float32)
