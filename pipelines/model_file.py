"""A laboratory's own model: one safetensors file of arrays, with its origin. It holds no code."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from smearscan.configs.durable import write_durably
from smearscan.configs.errors import UserError
from smearscan.configs.settings import Settings

FORMAT_VERSION = 1
Arrays = Mapping[str, NDArray[Any]]


class Origin(Settings):
    """Where a model came from. It names no patient, file or folder."""

    created: str = ""
    software: str = ""
    base: str = ""
    """The SHA-256 of the shipped network that the model adapts."""
    examples: dict[str, dict[str, int]] = Field(default_factory=dict)
    """How many examples it learnt from, by task and label."""
    sources: int = 0
    simulated: bool = False
    comparison: str = ""
    fingerprints: tuple[str, ...] = ()
    """One for each example, so that the model is never scored on it."""


@dataclass(frozen=True)
class Model:
    protocol: str
    arrays: Arrays
    origin: Origin
    identity: dict[str, str]
    """Its `name` and `sha256`."""


def write_model(path: Path, protocol: str, arrays: Arrays, origin: Origin) -> None:
    """Write the file whole or not at all."""
    metadata = {
        "smearscan_model": str(FORMAT_VERSION),
        "protocol": protocol,
        "name": path.stem,
        "origin": origin.model_dump_json(),
    }
    tensors = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_durably(path, save(tensors, metadata))
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


def read_model(path: Path, protocol: str | None = None) -> Model:
    """The model in `path`, which must be for `protocol` if one is given."""
    if not path.is_file():
        raise UserError(f"There is no model file {path}. Make one with `smearscan train`.")
    try:
        with safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            _check_version(path, int(metadata["smearscan_model"]))
            arrays = {name: file.get_tensor(name) for name in list(file.keys())}
        origin = Origin.model_validate_json(metadata["origin"])
        identity = {"name": metadata["name"], "sha256": file_sha256(path)}
        model = Model(metadata["protocol"], arrays, origin, identity)
    except (SafetensorError, ValidationError, KeyError, ValueError, TypeError, OSError) as error:
        raise damaged(path) from error
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise damaged(path)
    if protocol not in (None, model.protocol):
        raise UserError(
            f"{path} is a model for {model.protocol}, not {protocol}. Choose a {protocol} model."
        )
    return model


def damaged(path: Path) -> UserError:
    return UserError(
        f"{path} is not a smearscan model, or it is damaged. "
        "Choose a file that `smearscan train` wrote."
    )


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise UserError(f"{path} was made by a newer smearscan. Upgrade smearscan to use it.")
