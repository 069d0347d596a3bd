"""How the model that made a case relates to another."""

from typing import Any

from smearscan.app.case.reader import Case
from smearscan.configs.errors import UserError
from smearscan.pipelines.protocol import Protocol


def shares_bundle(case: Case, protocol: Protocol[Any]) -> bool:
    """Whether the case's stored features came from the networks that `protocol` runs."""
    try:
        own = case.protocol().bundle_sha256()
    except UserError:  # The case's bundle is not installed.
        return False
    return own == protocol.bundle_sha256()
