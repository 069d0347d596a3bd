"""The model that makes a case's calls: a released bundle, and a laboratory's adaptation of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from smearscan.configs.errors import UserError
from smearscan.pipelines.bundle import Arrays, Bundle, ReleasedBundles
from smearscan.pipelines.first_release import recorded_by_first_release
from smearscan.pipelines.model_file import ModelFile, damaged, read_model
from smearscan.pipelines.protocol import Protocol, SettingsT

SHIPPED = "shipped"


@dataclass(frozen=True)
class Model:
    bundle: Bundle
    adaptation: ModelFile | None = None

    @property
    def arrays(self) -> Arrays:
        """The adaptation's. A shipped model has none."""
        return self.adaptation.arrays if self.adaptation else {}

    @property
    def identity(self) -> dict[str, str]:
        if self.adaptation:
            return self.adaptation.identity
        return {"name": SHIPPED, "sha256": self.bundle.id.sha256}

    def matches(self, identity: Mapping[str, str]) -> bool:
        """Whether a case that recorded `identity` was made with this model."""
        if identity.get("sha256") == self.identity["sha256"]:
            return True
        file_sha256 = self.adaptation.file_sha256 if self.adaptation else None
        return recorded_by_first_release(identity, self.bundle, file_sha256)

    def damaged(self) -> UserError:
        """The error for arrays that do not fit the bundle."""
        return damaged(self.adaptation.path if self.adaptation else self.bundle.folder)


def adapted_model(bundles: ReleasedBundles, path: Path) -> Model:
    """The laboratory's model in `path`, on the bundle that it names."""
    file = read_model(path, bundles.protocol)
    for bundle in bundles:
        if bundle.id == file.bundle:
            return Model(bundle, file)
    raise UserError(
        f"The model {file.name} adapts another network than this smearscan has: bundle "
        f"{file.bundle.name}, {file.bundle.sha256[:12]}. Install the smearscan that made it, "
        f"{file.origin.software}, or a later one. Or use the model `shipped`, and train again."
    )


def shipped_model(bundles: ReleasedBundles, recorded: Mapping[str, str]) -> Model:
    """The bundle that a case recorded. With no record it is the default."""
    if "sha256" not in recorded:
        return Model(bundles.default)
    for model in map(Model, bundles):
        if model.matches(recorded):
            return model
    raise UserError(
        f"The case was begun with another version's model, {recorded['sha256'][:12]}, and one "
        "case cannot mix two. Install that version or a later one, or begin a new case."
    )


class BundledProtocol(Protocol[SettingsT]):
    """A protocol whose networks come in released bundles."""

    bundles: ClassVar[ReleasedBundles]

    @cached_property
    def loaded_model(self) -> Model:
        if self.model:
            return adapted_model(self.bundles, self.model)
        return shipped_model(self.bundles, self.recorded_model)

    def bundle_sha256(self) -> str:
        return self.loaded_model.bundle.id.sha256

    def has_model(self, identity: Mapping[str, str]) -> bool:
        return self.loaded_model.matches(identity)
