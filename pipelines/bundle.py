"""Model bundles: networks, heads, label names and input geometry under one SHA-256.

A protocol keeps each released bundle in `weights/<name>/`, described by its `manifest.toml`.
Cases and laboratories' models refer to a bundle by its hash, so it is never changed or removed.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from smearscan.configs.errors import UserError
from smearscan.configs.settings import Settings, read_toml, validate
from smearscan.pipelines.network import InputSpec, OnnxNetwork

MANIFEST = "manifest.toml"
Arrays = Mapping[str, NDArray[Any]]
T = TypeVar("T")


class Manifest(Settings):
    labels: tuple[str, ...]
    """The classes, in the order of the classifier's outputs."""
    head: str = ""
    """The name of the classifier head, where that is a function and not a part."""
    parts: dict[str, str]
    """Files by role, relative to the manifest. `../` reaches a part of an earlier bundle."""
    inputs: dict[str, InputSpec]
    """By the role of each network."""


class BundleId(Settings):
    name: str
    sha256: str


@dataclass(frozen=True, eq=False)
class Bundle:
    folder: Path
    document: dict[str, Any]
    """The parsed manifest. Its hash does not depend on line ends, comments or later defaults."""

    @cached_property
    def manifest(self) -> Manifest:
        return validate(Manifest, self.document, self.folder / MANIFEST)

    @cached_property
    def id(self) -> BundleId:
        content = json.dumps([self.document, self.part_hashes], sort_keys=True)
        return BundleId(name=self.folder.name, sha256=sha256_of(content.encode()))

    @cached_property
    def part_hashes(self) -> dict[str, str]:
        try:
            return {role: file_sha256(self.part(role)) for role in self.manifest.parts}
        except OSError as error:
            raise UserError(
                f"Cannot read {error.filename}: {error.strerror}. Install smearscan again."
            ) from error

    def part(self, role: str) -> Path:
        return self.folder / self.manifest.parts[role]

    def network(self, role: str) -> OnnxNetwork:
        return OnnxNetwork(self.part(role), self.manifest.inputs[role])

    def arrays(self, role: str) -> Arrays:
        return _read_arrays(self.part(role))


@dataclass
class ReleasedBundles:
    """The bundles in one protocol's `weights` folder. Each is read and hashed once a process."""

    protocol: str
    folder: Path

    @property
    def default(self) -> Bundle:
        return _default_bundle(self.folder)

    def __iter__(self) -> Iterator[Bundle]:
        """The default comes first, so that most searches hash no other."""
        bundles = [_read_bundle(path.parent) for path in sorted(self.folder.glob(f"*/{MANIFEST}"))]
        return iter(sorted(bundles, key=lambda bundle: bundle is not self.default))


def implementation(name: str, known: Mapping[str, T]) -> T:
    """The preprocessing or head that a manifest names."""
    if name not in known:
        raise UserError(
            f"The model bundle needs {name!r}, which this smearscan lacks. Install smearscan again."
        )
    return known[name]


def sha256_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _default_bundle(weights: Path) -> Bundle:
    return _read_bundle(weights / read_toml(weights / "default.toml")["bundle"])


@cache
def _read_bundle(folder: Path) -> Bundle:
    return Bundle(folder, read_toml(folder / MANIFEST))


@cache
def _read_arrays(path: Path) -> Arrays:
    with np.load(path, allow_pickle=False) as stored:
        return dict(stored)
