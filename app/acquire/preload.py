"""Loading the analysis in a second process while the command line loads its own libraries."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path

from smearscan.app.engine.processes import started_ahead
from smearscan.app.io.images.discovery import hold_at_least

FEWEST_FILES = 10


def preloading(paths: Sequence[Path], protocol: str) -> AbstractContextManager[None]:
    """Once the libraries are loaded, no core is idle for it."""
    if "pandas" in sys.modules or not hold_at_least(paths, FEWEST_FILES):
        return nullcontext()
    return started_ahead(partial(_load, protocol))


def _load(protocol: str) -> None:
    from smearscan.pipelines.registry import build_protocol, choose_recipe

    import_module("smearscan.app.acquire.file_fields")
    build_protocol(choose_recipe(protocol)).model_identity()
