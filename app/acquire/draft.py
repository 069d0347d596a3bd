"""What is checked and settled before a case is begun, or taken up again."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from smearscan.app.acquire.request import CaseRequest
from smearscan.app.case.attachments import MODEL, stored_light
from smearscan.app.case.reader import Case
from smearscan.app.case.records import CaseInfo
from smearscan.app.case.worklist import cases_folder
from smearscan.app.case.writer import CaseWriter, check_disk_space, refuse_existing
from smearscan.app.engine.worker import Worker
from smearscan.app.models.in_use import active_model
from smearscan.configs.calibration import Calibration
from smearscan.configs.errors import UserError
from smearscan.configs.protocol import Recipe
from smearscan.pipelines.field import Illumination
from smearscan.pipelines.model import SHIPPED
from smearscan.pipelines.protocol import Protocol
from smearscan.pipelines.registry import build_protocol, choose_recipe

FIELD_BYTES, BYTES_A_PIXEL, WHOLE_BYTES_A_PIXEL = 100_000, 0.05, 2.0


@dataclass(frozen=True)
class Draft:
    """A request that has been checked. Nothing is written until `create`."""

    request: CaseRequest
    recipe: Recipe
    protocol: Protocol[Any]
    identity: dict[str, str]

    @classmethod
    def of(cls, request: CaseRequest, recipe: Recipe | None = None) -> "Draft":
        recipe = recipe or choose_recipe(request.protocol, request.profile, request.settings_file)
        refuse_existing(request.out)
        protocol = build_protocol(recipe, chosen_model(recipe.protocol, request.model))
        return cls(request, recipe, protocol, protocol.model_identity())

    def check_space(self, fields: int, pixels_each: float) -> None:
        rate = WHOLE_BYTES_A_PIXEL if self.request.keep_whole_fields else BYTES_A_PIXEL
        check_disk_space(self.request.out, round(fields * (FIELD_BYTES + rate * pixels_each)))

    def create(self, light: dict[str, bytes] | None = None, **facts: Any) -> CaseWriter:
        info = CaseInfo(
            identifiers=self.request.identifiers,
            recipe=self.recipe,
            model=self.identity,
            keep_whole_fields=self.request.keep_whole_fields,
            **facts,
        )
        model = {MODEL: self.protocol.model.read_bytes()} if self.protocol.model else {}
        return CaseWriter.create(self.request.out, info, model | (light or {}))


def new_case_path() -> Path:
    """In the window's folder of cases. It is named by the time, so that it names no patient."""
    return cases_folder() / f"{datetime.now():%Y-%m-%d_%H%M%S}_{secrets.token_hex(2)}"


def chosen_model(protocol: str, model: Path | None) -> Path | None:
    if model is None:
        return active_model(protocol)
    return None if str(model) == SHIPPED else model


def worker_for(case: Case, single_cell: bool = False) -> Worker:
    """Everything comes from the case, so its first field and its last are treated alike."""
    info, model = case.info, case.attachment(MODEL)
    light = stored_light(case)
    content = model.read_bytes() if model else None
    worker = Worker(info.recipe, content, info.keep_whole_fields, single_cell, light, info.model)
    if not worker.protocol.has_model(info.model):
        raise UserError(
            f"{case.path} was begun with another version's model, and one case cannot mix two. "
            "Begin a new case."
        )
    return worker


def light_file(illumination: Illumination) -> bytes:
    return Calibration(dark=illumination.dark, blank=illumination.blank).to_bytes()
