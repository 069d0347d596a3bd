"""A laboratory's own model: one safetensors file of arrays, with its origin. It holds no code."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from smearscan.configs.durable import write_durably
from smearscan.configs.errors import UserError
from smearscan.configs.migration import Document, Step, latest_version, migrate, refuse_newer
from smearscan.configs.settings import Settings
from smearscan.pipelines.bundle import Arrays, BundleId, file_sha256, sha256_of
from smearscan.pipelines.first_release import BUNDLE_OF_BASE


def _name_the_bundle(metadata: Document) -> Document:
    """Format 1 named a network by `base` in its origin, and had no checksum."""
    origin = json.loads(metadata["origin"])
    base = origin.pop("base")
    bundle = BUNDLE_OF_BASE.get(base) or BundleId(name="unknown", sha256=base)
    changes = {"origin": json.dumps(origin), "bundle": bundle.model_dump_json()}
    return metadata | changes | {"arrays_sha256": None}


STEPS: tuple[Step, ...] = (_name_the_bundle,)
FORMAT_VERSION = latest_version(STEPS)


class Origin(Settings):
    """Where a model came from. It names no patient, file or folder."""

    created: str = ""
    software: str = ""
    examples: dict[str, dict[str, int]] = Field(default_factory=dict)
    """How many examples it was trained on, by task and label."""
    sources: int = 0
    simulated: bool = False
    comparison: str = ""
    fingerprints: tuple[str, ...] = ()
    """One for each example, so that the model is never scored on it."""


@dataclass(frozen=True)
class ModelFile:
    path: Path
    name: str
    protocol: str
    bundle: BundleId
    """The released bundle that it adapts, and runs on."""
    arrays: Arrays
    origin: Origin
    file_sha256: str

    @property
    def identity(self) -> dict[str, str]:
        """Its `name`, and a `sha256` over the bundle and this file."""
        both = (self.bundle.sha256 + self.file_sha256).encode()
        return {"name": self.name, "sha256": sha256_of(both)}


def write_model(
    path: Path, protocol: str, bundle: BundleId, arrays: Arrays, origin: Origin
) -> None:
    """Write the file whole or not at all."""
    tensors = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    metadata = {
        "smearscan_model": str(FORMAT_VERSION),
        "protocol": protocol,
        "name": path.stem,
        "bundle": bundle.model_dump_json(),
        "arrays_sha256": _arrays_sha256(tensors),
        "origin": origin.model_dump_json(),
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_durably(path, save(tensors, metadata))
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error


def read_model(path: Path, protocol: str | None = None) -> ModelFile:
    """The model in `path`, which must be for `protocol` if one is given.

    An earlier format is migrated in memory. The file is left as it is, since cases hold its hash.
    """
    if not path.is_file():
        raise UserError(f"There is no model file {path}. Make one with `smearscan train`.")
    try:
        model = _parse(path)
    except (SafetensorError, ValidationError, KeyError, ValueError, TypeError, OSError) as error:
        raise damaged(path) from error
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


def _parse(path: Path) -> ModelFile:
    with safe_open(path, framework="numpy") as file:
        stored = file.metadata() or {}
        version = int(stored["smearscan_model"])
        refuse_newer(version, STEPS, path)
        arrays = {name: file.get_tensor(name) for name in list(file.keys())}
    metadata = migrate(stored, version, STEPS, path)
    finite = all(np.isfinite(array).all() for array in arrays.values())
    if not finite or metadata["arrays_sha256"] not in (None, _arrays_sha256(arrays)):
        raise damaged(path)
    return ModelFile(
        path=path,
        name=metadata["name"],
        protocol=metadata["protocol"],
        bundle=BundleId.model_validate_json(metadata["bundle"]),
        arrays=arrays,
        origin=Origin.model_validate_json(metadata["origin"]),
        file_sha256=file_sha256(path),
    )


def _arrays_sha256(arrays: Arrays) -> str:
    return sha256_of(b"".join(name.encode() + arrays[name].tobytes() for name in sorted(arrays)))
