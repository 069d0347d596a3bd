"""A case that is about to be created: its checked settings, model and folder."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self

from smearscan.app.accounts.login import require_operator
from smearscan.app.acquire.identity import Identity, identity_of
from smearscan.app.acquire.request import CaseRequest
from smearscan.app.acquire.signed_cells import signed_cells_attachment
from smearscan.app.case.absolute_counts import CountRules, count_rules
from smearscan.app.case.attachments import MODEL
from smearscan.app.case.records import CaseInfo
from smearscan.app.case.writer import CaseWriter, check_disk_space, refuse_existing
from smearscan.app.engine.events import Listener, Notice, ScanControl
from smearscan.app.engine.runner import run_source
from smearscan.app.engine.source import FieldSource
from smearscan.app.models.in_use import active_model
from smearscan.app.models.simulator import refuse_simulator_model, simulator_model
from smearscan.configs.protocol import Recipe
from smearscan.configs.settings import cases_folder
from smearscan.pipelines.model import SHIPPED
from smearscan.pipelines.protocol import Protocol
from smearscan.pipelines.registry import build_protocol, choose_recipe

FIELD_BYTES, BYTES_A_PIXEL, WHOLE_BYTES_A_PIXEL = 100_000, 0.05, 2.0


@dataclass(frozen=True)
class NewCase:
    """A request that has been checked. Nothing is written until `run`."""

    request: CaseRequest
    recipe: Recipe
    protocol: Protocol[Any]
    identity: dict[str, str]
    operator: str
    count_rules: CountRules
    earlier: Identity

    @classmethod
    def of(cls, request: CaseRequest, recipe: Recipe | None = None, drawn: bool = False) -> Self:
        operator = require_operator(request.out).name
        rules = count_rules(request.requisition, request.out, date.today())
        recipe = recipe or choose_recipe(request.protocol, request.profile, request.settings_file)
        refuse_existing(request.out)
        protocol = build_protocol(recipe, chosen_model(recipe.protocol, request.model, drawn))
        identity = identity_of(request)
        return cls(request, recipe, protocol, protocol.model_identity(), operator, rules, identity)

    def check_space(self, fields: int, pixels_each: float) -> None:
        whole = self.request.keep_whole_fields
        check_disk_space(self.request.out, space_needed(fields, pixels_each, whole))

    def run(
        self,
        source: FieldSource,
        listener: Listener | None,
        control: ScanControl | None,
        attachments: Mapping[str, bytes] | None = None,
        /,
        **facts: Any,
    ) -> Path:
        """Create the case, and run `source` into it. `facts` are further fields of `CaseInfo`."""
        if listener and self.earlier.conflict:
            listener(
                Notice(f"WARNING: {self.earlier.conflict} Check the label: no one can sign it yet.")
            )
        info = CaseInfo(
            replaces=self.earlier.replaces,
            shares_slide_id=bool(self.earlier.conflict),
            identifiers=self.request.identifiers,
            requisition=self.request.requisition,
            count_rules=self.count_rules,
            operator=self.operator,
            recipe=self.recipe,
            model=self.identity,
            keep_whole_fields=self.request.keep_whole_fields,
            source=source.job.source,
            job=source.job.document(),
            **facts,
        )
        model = {MODEL: self.protocol.model.read_bytes()} if self.protocol.model else {}
        kept = {**model, **signed_cells_attachment(info, self.protocol), **(attachments or {})}
        with CaseWriter.create(self.request.out, info, kept) as writer:
            run_source(source, writer, listener, control)
            return writer.path


def space_needed(fields: int, pixels_each: float, keep_whole: bool) -> int:
    """In bytes."""
    rate = WHOLE_BYTES_A_PIXEL if keep_whole else BYTES_A_PIXEL
    return round(fields * (FIELD_BYTES + rate * pixels_each))


def new_case_path() -> Path:
    """In the window's folder of cases. It is named by the time, so that it names no patient."""
    return cases_folder() / f"{datetime.now():%Y-%m-%d_%H%M%S}_{secrets.token_hex(2)}"


def chosen_model(protocol: str, model: Path | None, drawn: bool = False) -> Path | None:
    """`drawn` says that the cells are known to be the simulator's."""
    if model is None:
        return active_model(protocol) or (simulator_model(protocol) if drawn else None)
    if str(model) == SHIPPED:
        return None
    if not drawn:
        refuse_simulator_model(model)
    return model
