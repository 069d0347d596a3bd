"""What a result may still say when the images are not what the protocol assumes."""

from collections.abc import Sequence

from smearscan.pipelines.result import Check, Result

URGENT = "Review it urgently all the same: the cells that were found would flag this case."


def under_preconditions(result: Result, checks: Sequence[Check]) -> Result:
    """`result` with these checks in front, and with no claim that a failed one undermines.

    With the wrong specimen, scale or files, or a faulty instrument, no figure means anything, and
    neither does the advice of the protocol's other checks. In the wrong place, what was found
    stands, but not an absence. A doubt of the patient leaves the slide's result as it is.
    """
    failed = [check for check in checks if check.fails]
    if any(check.voids_figures for check in failed):
        urgent = result.flagged and all(check.precondition != "specimen" for check in failed)
        reasons = (*(check.text for check in failed), *[URGENT] * urgent)
        return Result(verdict="inadequate", reasons=reasons, urgent=urgent, checks=tuple(checks))
    faults = tuple(check.text for check in failed)
    overruled = tuple(f"Overruled: {check.text}" for check in checks if check.overruling)
    changes: dict[str, object] = {"checks": (*checks, *result.checks)}
    if result.verdict == "negative" and any(x.precondition != "identity" for x in failed):
        changes |= {"verdict": "inadequate", "reasons": (*faults, *overruled)}
    else:
        changes |= {"reasons": (*result.reasons, *faults, *overruled)}
    return result.model_copy(update=changes)


def shows_no_specimen(checks: Sequence[Check]) -> bool:
    """Whether the images so far hold nothing by which to judge the specimen."""
    return any(c.fails and c.precondition == "specimen" and not c.conclusive for c in checks)
