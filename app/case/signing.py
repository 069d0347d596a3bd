"""Signing an open case, adding to a signed one, amending it, and asking a colleague."""

from contextlib import AbstractContextManager
from typing import Any

from smearscan.app.case import database, seals, summary_cache, trail, voiding
from smearscan.app.case.integrity import refuse_broken_seals
from smearscan.app.case.interpretation import against_normal, stated_result
from smearscan.app.case.open_case import NOT_SIGNED, OpenCase
from smearscan.app.case.outbox_marks import mark_for_outbox
from smearscan.app.case.signatures import Notification, Signature, person
from smearscan.app.case.signed_assessment import store_assessment
from smearscan.app.case.table_duties import left_to_do
from smearscan.app.case.typed_text import typed
from smearscan.configs.errors import UserError


class Signing(OpenCase):
    """`laboratory/signoff.py` adds the check of the account and the filing of each report."""

    def sign(
        self,
        name: str,
        conclusion: str,
        comment: str = "",
        *,
        result: str | None = None,
        notification: Notification | None = None,
        verified: bool = False,
    ) -> None:
        """`result` is the signer's own. Without one, the report points to the conclusion."""
        name, case = typed(name, "name"), self.case
        words = {
            "conclusion": typed(conclusion, "conclusion"),
            "comment": comment.strip() and typed(comment, "comment"),
        }
        if case.status == "scanning":
            raise UserError("The slide is still being scanned. Sign once the scan has ended.")
        self.refresh()
        for check in self.assessment.result.checks:
            if check.fails and check.precondition == "identity":
                raise UserError(f"It cannot be signed yet. {check.detail}")
        flags = case.grade_flags()
        bar = against_normal(self.assessment.result, case.grades, flags) or left_to_do(case)
        stated = stated_result(result, notification, bar, case.created)
        if interpretation := stated["interpretation"]:
            stated["wording"] = case.rules().reporting.wording(interpretation)
        self._refuse_unseen(name)
        self._seal({"name": name, **words, **stated, "flags": flags, "verified": verified})

    def countersign(self, name: str, comment: str = "") -> None:
        name, comment = typed(name, "name"), comment.strip() and typed(comment, "comment")
        added = self.case.decisions().supplements_of(signature := self._signed())
        signers = [signature.name, *(each.name for each in added if each.kind == "countersign")]
        if person(name) in map(person, signers):
            raise UserError(f"{name} has signed this version. A second signature is a colleague's.")
        self._refuse_unseen(name)
        self._supplement("countersign", name, comment, ids=sorted(self.seen))

    def add_addendum(self, name: str, text: str) -> None:
        self._supplement("addendum", typed(name, "name"), typed(text, "text"))

    def amend(self, reason: str) -> None:
        """Unlock a signed case as its next version. The signed one stays in the trail."""
        with self._changing(signed=True) as db:
            trail.append(db, self.reviewer, "amend", reason=typed(reason, "reason"))
        self.mark_shown(self._shown_now)

    def void(self, reason: str) -> None:
        """For good. The case keeps all that it holds, and gives no result."""
        if self.case.status == "scanning":
            raise UserError("The slide is still being scanned. Stop the scan, then void the case.")
        with self._reporting(signed=None) as db:
            trail.append(db, self.reviewer, voiding.ACTION, reason=typed(reason, "reason"))

    def refer(self, to: str, question: str) -> None:
        """Ask a colleague. The worklist shows it until someone replies or signs."""
        asked = {"to": typed(to, "colleague's name"), "question": typed(question, "question")}
        with self._changing(signed=None) as db:
            trail.append(db, self.reviewer, "refer", **asked)

    def reply(self, text: str) -> None:
        if self.case.decisions().open_referral is None:
            raise UserError("No question on this case is waiting for a reply.")
        with self._changing(signed=None) as db:
            trail.append(db, self.reviewer, "reply", text=typed(text, "reply"))

    def _reporting(self, signed: bool | None) -> AbstractContextManager[database.Database]:
        """For a change that the laboratory system has to hear of."""
        if not self.read_only:
            mark_for_outbox(self.case)
        return self._changing(signed)

    def _signed(self) -> Signature:
        if (signature := self.case.signature) is None:
            raise UserError(NOT_SIGNED)
        return signature

    def _supplement(self, kind: str, name: str, text: str, **more: Any) -> None:
        version = self._signed().version
        with self._reporting(signed=True) as db:
            refuse_broken_seals(db, self.case.path)
            trail.append(db, self.reviewer, kind, name=name, text=text, version=version, **more)

    def _refuse_unseen(self, name: str) -> None:
        """Someone who has worked without a name takes this sitting's cells with them."""
        if self.unnamed and person(name) != person(self.reviewer):
            self.reviewer = name
            self.mark_shown(self._shown_now)
        self.unnamed = False
        if person(name) != person(self.reviewer):
            raise UserError(
                f"The cells were shown to {self.reviewer}, not to {name}. "
                "Open the case under your own name, and view them."
            )
        if unseen := len(self.unseen()):
            raise UserError(
                f"Deciding or unsure cells not yet shown: {unseen}. {name} must view them first."
            )

    def _seal(self, signed: dict[str, Any]) -> None:
        """Undecided cells become unclassified with the signature, or not at all."""
        undecided = self.assessment.undecided.tolist()
        snapshot = self.case.with_unclassified(self._snapshot, undecided)
        assessment = self.case.assess(snapshot)
        version = len(self.case.decisions().signatures) + 1
        signed = signed | {"version": version, "result": assessment.result.model_dump(mode="json")}
        with self._reporting(signed=False) as db:
            if summary_cache.revision(db) != self._snapshot.revision:
                raise UserError("The case changed a moment ago. Look at it, then sign again.")
            refuse_broken_seals(db, self.case.path)
            if undecided:
                trail.append(db, self.reviewer, "unclassify", ids=undecided)
            count = database.last_field(db)
            seal = {"fields": count, "fields_digest": seals.fields_digest(db, count)}
            seal["meta"] = seals.meta_digest(db)
            seal["assessment"] = store_assessment(db, version, assessment)
            trail.append(db, self.reviewer, "sign", **signed, **seal)
        summary_cache.cache_counts(self.case, self.case.counts(self._snapshot))
