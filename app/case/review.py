"""One person's review of a case. Each change is on the disk when its call returns."""

from collections.abc import Iterable, Mapping
from typing import Any, get_args

import numpy as np
import pandas as pd

from smearscan.app.case import rows, seals, trail
from smearscan.app.case.annotations import annotation, refuse_too_many_pictures
from smearscan.app.case.method import stated_preparation
from smearscan.app.case.missed_cell import measure_at
from smearscan.app.case.packed_field import crop_box
from smearscan.app.case.table_review import TableReview
from smearscan.app.case.typed_text import one_of, typed
from smearscan.configs.errors import UserError
from smearscan.pipelines.field import RejectReason
from smearscan.pipelines.registry import with_profile

REJECT_REASONS = tuple(filter(None, get_args(RejectReason)))


class Review(TableReview):
    """The edits, each of which can be undone until the case is signed."""

    def relabel(self, ids: Iterable[int], label: str) -> None:
        """Give a label or a subtype. A rejected object that is given one is restored by it."""
        self._edit("relabel", ids, **self._call(label))

    def reject(self, ids: Iterable[int], reason: str = "artefact") -> None:
        self._edit("reject", ids, reject_reason=one_of(reason, REJECT_REASONS, "reason"))

    def restore(self, ids: Iterable[int]) -> None:
        self._edit("restore", ids, reject_reason="")

    def set_reference(self, ids: Iterable[int], is_reference: bool) -> None:
        self._edit("reference", ids, reference=int(is_reference))

    def confirm(self, ids: Iterable[int]) -> None:
        """Decide for the machine's call on those of these objects that are in doubt."""
        doubted = np.intersect1d(list(ids), self.case.guesses())
        if unseen := len(np.setdiff1d(doubted, list(self.seen))):
            raise UserError(f"Cells not yet shown: {unseen}. View them before you confirm them.")
        self._edit("confirm", doubted)

    def annotate(self, ids: Iterable[int], **changes: Any) -> None:
        """`changes` are those of `annotations.annotation`. The cells' calls stay as they are."""
        ids, details = list(ids), annotation(self.settings.tags, **changes)
        if details.get("pictured"):
            refuse_too_many_pictures(self.objects, ids)
        if details:
            self._edit("annotate", ids, **details)

    def add_object(self, field_id: int, x_px: float, y_px: float, label: str) -> int:
        """Add a missed cell at a pixel of the full-size field, and give its id.

        One that the machine found and rejected is restored instead, so that it is counted once.
        """
        field_id, record = int(field_id), self.case.field(field_id)
        call = self._call(label)
        finding = measure_at(self.case, field_id, x_px, y_px, call["label"])
        near = self._near(record.sheet, *record.to_um(finding.x_px, finding.y_px))
        if near["accepted"].any():
            raise UserError("That cell is already counted. Select it to change its label.")
        for found in near.index[near["reject_reason"] != "overlapping"][:1].tolist():
            self.relabel([found], label)
            self.mark_shown([found])
            return int(found)
        box = crop_box(record, finding, self.settings.crop_margin_um)
        with self._changing() as db:
            new = rows.insert_object(db, field_id, record, finding, box, crop="")
            call["digest"] = seals.object_digest(db, new)
            trail.append(db, self.reviewer, "add", ids=[new], **call)
            trail.append(db, self.reviewer, "shown", ids=[new])
        self._shown_now.add(new)
        return new

    def set_grade(self, name: str, value: str | None) -> None:
        """No value takes the grade back."""
        grades = self.case.settings.grades
        choices = grades[one_of(name, grades, "grade")]
        self._log("grade", name=name, value=value and one_of(value, choices, name))

    @property
    def preparation(self) -> dict[str, str]:
        return stated_preparation(self.case.rules(), self.case.decisions())

    def set_preparation(self, stated: Mapping[str, str]) -> None:
        """State the specimen, the stain or the like. An empty text takes a statement back."""
        if not (before := self.preparation):
            raise UserError(f"The report of {self.settings.title} states no preparation.")
        changed = {
            one_of(key, before, "part of a preparation"): words and typed(words, "statement")
            for key, text in stated.items()
            if (words := " ".join(text.split())) != before.get(key)
        }
        if changed:
            self._log("preparation", stated=changed)

    def set_profile(self, name: str) -> None:
        recipe = with_profile(self.case.info.recipe, name)
        chosen = {"profile_name", "profile", "profile_version"}
        self._log("profile", **recipe.model_dump(include=chosen))

    def overrule(self, key: str, reason: str) -> None:
        """Let the result stand although this check of its preconditions failed."""
        checks = self.case.precondition_checks(self._snapshot)
        failed = {check.key: check for check in checks if check.fails}
        if key not in failed:
            raise UserError(f"This case has no failed check {key!r} that can be overruled.")
        self._log("overrule", key=key, found=failed[key].text, reason=typed(reason, "reason"))

    @property
    def can_undo(self) -> bool:
        decisions = self.case.decisions()
        return len(decisions.edits) > decisions.settled

    @property
    def can_redo(self) -> bool:
        return bool(self.case.decisions().undone)

    def undo(self) -> bool:
        if possible := self.can_undo:
            self._log("undo", entry=self.case.decisions().edits[-1].number)
        return possible

    def redo(self) -> bool:
        if possible := self.can_redo:
            self._log("redo", entry=self.case.decisions().undone[-1].number)
        return possible

    def _call(self, name: str) -> dict[str, str]:
        classes = {each.name: each for each in self.settings.classes}
        if classes[one_of(name, classes, "label")] not in self.case.settings.classes:
            self._log("class", **classes[name].model_dump(mode="json"))
        label, subtype = self.settings.label_and_subtype(name)
        return {"label": label, "subtype": subtype, "reject_reason": ""}

    def _near(self, sheet: str, x_um: float, y_um: float) -> pd.DataFrame:
        """A cell that is counted in another image file is given as that file shows it."""
        objects, again = self.case.observations(), self.case.decisions().seen_again
        apart_um = np.hypot(objects["x_um"] - x_um, objects["y_um"] - y_um)
        near: pd.DataFrame = objects[apart_um <= self.settings.match_um]
        fields = [key for key in near["field"] if self.case.field(key).sheet == sheet]
        ids = near.index[near["field"].isin(fields)]
        return objects.loc[[again.get(key, key) for key in ids]]
