"""Bringing a stored document of an earlier format up to the present one, step by step."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

from smearscan.configs.errors import UserError

Document = dict[str, Any]
Step = Callable[[Document], Document]
"""Takes a document of one format to the next. It may change its argument."""


def latest_version(steps: Sequence[object]) -> int:
    """Formats count from 1, and each step makes the next."""
    return len(steps) + 1


def refuse_newer(version: int, steps: Sequence[object], what: object) -> None:
    if version > latest_version(steps):
        raise UserError(
            f"{what} is from a newer smearscan: it has format {version}, and this one reads "
            f"formats up to {latest_version(steps)}. Upgrade smearscan."
        )


def migrate(values: Document, version: int, steps: Sequence[Step], what: object) -> Document:
    """`values` of format `version` in the latest format. The original is left as it is.

    `steps[0]` takes format 1 to 2. `what` names the document in an error, such as its path.
    """
    if not isinstance(version, int) or version < 1:
        raise UserError(f"{what} is damaged: it states no format. Restore it from a copy.")
    refuse_newer(version, steps, what)
    for number, step in enumerate(steps[version - 1 :], version):
        try:
            values = step(copy.deepcopy(values))
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise UserError(
                f"{what} is damaged: it is not in format {number}, as it states. "
                "Restore it from a copy."
            ) from error
    return values
