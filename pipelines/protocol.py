"""The interface of a protocol.

Objects reach a protocol as a table indexed by object id. Its columns are `field`, `image`, `x_px`,
`y_px`, `x_um`, `y_um`, `confidence` and `unsure`; the machine's `machine_label`, `machine_subtype`
and `machine_reject_reason`; the `label`, `subtype`, `reject_reason` and `accepted` that hold after
review; `shown` (a person saw it), `corrected` (a person changed or confirmed it), `unclassified`
(it was signed undecided, so its label is only a guess), `added` (a person added it)
and `reference` (1 or 0 where a person chose it as a reference cell or ruled it out, else -1); and
the features. The machine's call is its final one: `first_label` and `first_subtype` are what it
made of each object alone.
"""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import dist
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from smearscan.configs.errors import UserError
from smearscan.configs.geometry import Region
from smearscan.configs.migration import Step
from smearscan.configs.protocol import ProtocolSettings
from smearscan.configs.reporting import Reporting
from smearscan.configs.settings import Settings
from smearscan.pipelines.cell_tables import Allowance, TableContext, TableKind, Tabulation, Totals
from smearscan.pipelines.field import Field, FieldAnalysis, Finding
from smearscan.pipelines.final_calls import FinalCall, SignedCell
from smearscan.pipelines.learner import Learner
from smearscan.pipelines.panels import Fact
from smearscan.pipelines.result import Check, Result
from smearscan.pipelines.survey import FieldFeatures, Notify, Probe, ScanArea, Stop
from smearscan.pipelines.table_summary import TableSummary

Ids = NDArray[np.int64]
SettingsT = TypeVar("SettingsT", bound=ProtocolSettings)


@dataclass(frozen=True)
class Gallery:
    key: str
    title: str
    ids: Ids
    """In the order in which the reviewer should see them."""
    label: str | None = None
    """The label or subtype that an object takes when it is dropped here."""
    blind: bool = False
    """Its objects are judged by eye: the window neither shows nor sorts by their measurements."""


@dataclass(frozen=True)
class QualityControl:
    """What a case says of the instrument, for the daily check on a control slide."""

    checks: tuple[Check, ...] = ()
    """Those of the result's checks that fail the day."""
    reference_cv_percent: float | None = None


@dataclass(frozen=True)
class Assessment:
    result: Result
    derived: pd.DataFrame
    """Columns that depend on the whole case, such as `dna_c`, indexed like the objects."""
    galleries: tuple[Gallery, ...]
    """Most urgent first, rejected objects included. Every object is in at least one."""
    deciding: Ids
    """What a person must see before signing, most important first."""
    quality_control: QualityControl = QualityControl()
    undecided: Ids = dataclasses.field(default_factory=lambda: np.empty(0, np.int64))
    """What a person has to decide. Signing marks any that are left as `unclassified`."""


@dataclass(frozen=True)
class Retake:
    """A request to image an object again, centred and at its own focus."""

    object_id: int
    defocus_um: float | None = None
    """How far from focus it seemed, in either direction."""
    sharp: bool = False
    """It was only cut, so one frame at the slide's focus will do."""


@dataclass(frozen=True)
class Quantity:
    """The measurement that a reviewer reads under each thumbnail."""

    title: str
    unit: str
    column: str
    estimate_column: str
    """A rough value, for the objects that have none in `column`."""


@dataclass(frozen=True)
class Tally:
    """How far a count has got, for whoever watches it."""

    text: str = ""
    why_more: str = ""
    """A sentence, once it has gone past the wanted number."""


class Protocol(ABC, Generic[SettingsT]):
    """Building one is cheap: models load when a field is first analysed."""

    settings_type: ClassVar[type[ProtocolSettings]] = ProtocolSettings
    profile_type: ClassVar[type[Settings]] = Settings
    reporting_type: ClassVar[type[Reporting]] = Reporting
    leading_columns: ClassVar[tuple[str, ...]] = ()
    """What the CSV gives straight after the columns that every protocol has, even if empty."""
    quantity: ClassVar[Quantity | None] = None
    acronyms: ClassVar[tuple[str, ...]] = ()
    """The words of the columns' names that are shown in capitals."""
    counted_cells: ClassVar[str] = "cells"
    """What the differential's shares are of, as in "per 100 cells"."""
    makes_final_calls: ClassVar[bool] = False
    table_kinds: ClassVar[tuple[TableKind, ...]] = ()
    """The cells that are too many to be objects. See `pipelines.cell_tables`."""
    settings_migrations: ClassVar[tuple[Step, ...]] = ()
    profile_migrations: ClassVar[tuple[Step, ...]] = ()
    """Cases store both. Add a step whenever a key is renamed, removed or changes its meaning."""

    def __init__(self, settings: SettingsT, profile: Any = None, model: Path | None = None) -> None:
        self.settings = settings
        self.profile = profile
        self.model = model
        self.recorded_model: Mapping[str, str] = {}
        """The `model_identity` of the stored case that this protocol serves, if any."""

    @property
    def reporting(self) -> Reporting:
        """The profile's, if it has any."""
        return getattr(self.profile, "reporting", None) or self.reporting_type()

    @abstractmethod
    def analyse(self, field: Field) -> FieldAnalysis:
        """Find, measure and classify. Thread-safe, and the same field gives the same answer."""

    @abstractmethod
    def assess(self, objects: pd.DataFrame) -> Assessment:
        """Sum up a case. The table may be empty, and then has no feature columns."""

    def tabulate(self, field: Field, allowance: Allowance) -> Tabulation:
        """Measure a field's cells of `table_kinds`. As `analyse`, but never asked of a retake."""
        return Tabulation()

    def sum_up_tables(self, cells: Mapping[str, pd.DataFrame], known: TableContext) -> TableSummary:
        """`cells` has a frame for each of `table_kinds`. An empty one may lack columns."""
        return TableSummary()

    def tabulated_enough(self, totals: Totals, fields: int) -> bool:
        """Whether a scan that has `enough` objects may stop, after this many fields."""
        return True

    def assess_first_release(self, objects: pd.DataFrame) -> Assessment:
        """With the objects' figures by the rules of release 0.1.0, for a case signed under it."""
        return self.assess(objects)

    def usual_preparation(self) -> dict[str, str]:
        """What a report states of a slide's preparation, with the laboratory's usual answers."""
        return {}

    def describe_method(self, objects: pd.DataFrame, calibration: Mapping[str, Any]) -> list[Fact]:
        """What a report says of the measurement. `calibration` is empty where there was none."""
        return []

    def final_calls(
        self, cells: Mapping[int, Finding], signed: Sequence[SignedCell]
    ) -> dict[int, FinalCall]:
        """Call a slide's cells again in the light of each other, and of other cases' `signed` ones.

        All have an embedding. The answer does not depend on their order or their ids, and a cell
        that it leaves out keeps its first call.
        """
        return {}

    def check_preconditions(self, fields: pd.DataFrame, objects: pd.DataFrame) -> list[Check]:
        """Whether the images show the right specimen, at the stated scale and in the right place.

        `fields` has a row a field: `image`, `pixel_um`, `width_px`, `height_px`, `x_um`, `y_um`,
        `focus`, and the features of its `FieldAnalysis`, which fields of an earlier release may
        lack. `objects` has the machine's calls alone. Either may be empty. Each check names its
        `precondition`. As for `assess`, the imaging settings may be the defaults.
        """
        return []

    def model_identity(self) -> dict[str, str]:
        """The `name` and `sha256` of the model in use. Raises `UserError` for an unusable one."""
        return {}

    def has_model(self, identity: Mapping[str, str]) -> bool:
        """Whether a case that recorded `identity` was made with the model in use."""
        return self.model_identity().get("sha256") == identity.get("sha256")

    def bundle_sha256(self) -> str:
        """The hash of the shipped networks that the model in use runs on, if there are any."""
        return ""

    def caption(self, row: Any) -> str:
        """An accepted object's caption in the report, from its row with the derived columns."""
        if row["unclassified"]:
            return "unclassified"
        doubt = "?" if row["unsure"] and not row["corrected"] else ""
        return f"{(row['subtype'] or row['label']).replace('_', ' ')}{doubt}"

    def picture_scores(self, objects: pd.DataFrame) -> NDArray[np.float64]:
        """How well each object shows its class in the report. One that scores 0 is left out."""
        decided = objects["corrected"] | objects["added"]
        doubted = objects["unsure"] | objects["unclassified"]
        return np.asarray(objects["accepted"] & (decided | ~doubted), np.float64)

    def lossless_margin_um(self, finding: Finding) -> float | None:
        """How far around an object its crop must be lossless. None if near-lossless will do."""
        return self.settings.crop_margin_um

    def grading_score(self, features: Mapping[str, float]) -> float:
        """How good a field with these features is to grade from. The highest are shown."""
        return 0.0

    def check_images(self, pixel_um: float, colour: bool) -> None:
        """Raise `UserError` if images of this kind cannot be analysed."""

    def enough(self, objects: pd.DataFrame) -> bool:
        """Whether the scan may stop."""
        return False

    def wanted(self) -> int | None:
        """About how many objects make `enough`, for the estimate of the time left."""
        return None

    def counting_share(self, objects: pd.DataFrame) -> float:
        """The share of the accepted objects that counts towards `wanted`, for the same estimate."""
        counted = self.counted(objects)
        return 1.0 if counted is None else counted / max(int(objects["accepted"].sum()), 1)

    def counted(self, objects: pd.DataFrame) -> int | None:
        """How many count towards `wanted`. With it, a scan takes no fields beyond that number."""
        return None

    def tally(self, objects: Callable[[], pd.DataFrame]) -> Tally:
        """Asked after each field. `objects` loads the table, which takes time in a large case."""
        return Tally()

    def retakes(self, objects: pd.DataFrame) -> list[Retake]:
        """The blurred or cut objects that are worth another image, asked when the fields end."""
        return []

    def remeasure(self, crop: Field, finding: Finding) -> Finding:
        """An object that another bundle found, with those features that depend on the networks
        taken from this bundle's. `finding` is in the crop's pixels."""
        return finding

    def reclassify(self, crop: Field, finding: Finding) -> Finding:
        """Call a stored object again with this model. `finding` is in the crop's pixels."""
        found = self.analyse(replace(crop, single_cell=True)).findings
        place = finding.x_px, finding.y_px
        again = min(found, key=lambda each: dist((each.x_px, each.y_px), place), default=finding)
        return replace(finding, label=again.label, confidence=again.confidence, unsure=again.unsure)

    def survey(self, region: Region, probe: Probe, notify: Notify) -> ScanArea:
        """Choose the part of `region` to scan, from as few probes as will do.

        Asked before the first field, if `settings.survey` is set and the region is large.
        """
        return ScanArea(region=region)

    def route(self, area: ScanArea, grid: Sequence[Stop], stored: FieldFeatures) -> Iterator[Stop]:
        """The stops of `grid`, a meander over the area, in the order in which to visit them.

        Some may be left out. `stored` grows during the iteration, a few fields behind the stage.
        A resume iterates from the start, and skips what is stored.
        """
        return iter(grid)

    def learner(self) -> Learner:
        """What adapts this protocol's model to a laboratory."""
        raise UserError(f"The protocol {self.settings.title!r} has no model to train or score.")
