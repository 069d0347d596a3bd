"""What a reviewer has yet to do in a case's cell tables before it can be signed as normal."""

from smearscan.app.case.decisions import Decisions
from smearscan.app.case.reader import Case


def left_to_do(case: Case) -> str:
    """A sentence, or nothing. A flag or a parasite must not pass because nobody looked."""
    tables, decisions = case.tables, case.decisions()
    grades, by_eye = decisions.grades, _graded_by_eye(decisions)
    for name, page in tables.summary().pages.items():
        kind = tables.kind(name)
        if unseen := {*(x for ids in page.unseen(kind, tables.cells(name)).values() for x in ids)}:
            return f"{kind.title} not yet shown: {len(unseen)}. View them on their page first."
        for each in page.proposals:
            # A proposal that was accepted may have changed since, with the cells or the counts.
            settled = each.name in by_eye or (each.choice and each.choice == grades.get(each.name))
            if each.needs_grade and not settled:
                return f"Grade {each.name!r} first: {each.basis}."
    return ""


def _graded_by_eye(decisions: Decisions) -> set[str]:
    own: dict[str, bool] = {}
    for edit in decisions.edits:
        if edit.action == "grade":
            own[edit.details["name"]] = bool(edit.details["value"])
        elif edit.action == "accept grades":
            own |= dict.fromkeys(edit.details["grades"], False)
    return {name for name, given in own.items() if given}
