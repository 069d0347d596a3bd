"""Models that are not released, to be scored beside those that are."""

from pathlib import Path

from smearscan.pipelines.blood.bundles import BUNDLES as BLOOD
from smearscan.pipelines.bundle import Bundle
from smearscan.pipelines.dna.bundles import BUNDLES as DNA
from smearscan.pipelines.model import Model


def blood_candidate(network: Path) -> Model:
    """The classifier in this ONNX file, with the head that lies beside it."""
    return _replacing(BLOOD.default, classifier=network, head=network.with_suffix(".npz"))


def dna_candidate(folder: Path) -> Model:
    return _replacing(DNA.default, finder=folder / "finder.onnx", sorter=folder / "sorter.onnx")


def _replacing(default: Bundle, **parts: Path) -> Model:
    files = default.manifest.parts | {role: str(path.resolve()) for role, path in parts.items()}
    return Model(Bundle(default.folder, default.document | {"parts": files}))
