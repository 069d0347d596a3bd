"""Training and most benchmarks are too slow to run here, so only their footing is checked."""

import argparse
import ast
import importlib
from pathlib import Path

import pytest

from smearscan.pipelines.blood.bundles import BUNDLES as BLOOD
from smearscan.pipelines.dna.bundles import BUNDLES as DNA
from training.outputs import output_path

ROOT = Path(__file__).parents[1]
OURS = ("smearscan", "benchmarks", "training")
TRAINING_ONLY = ("torch", "onnx", "transformers", "huggingface_hub")


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith(OURS):
            yield from ((node.module, alias.name) for alias in node.names)


def exists(module, name):
    """A name in a module that needs PyTorch is given the benefit of the doubt."""
    try:
        if not hasattr(importlib.import_module(module), name):
            importlib.import_module(f"{module}.{name}")
    except ModuleNotFoundError as error:
        return error.name in TRAINING_ONLY
    return True


@pytest.mark.parametrize("folder", ["training", "benchmarks"])
def test_all_that_the_scripts_import_from_us_exists(folder):
    wanted = {each for path in (ROOT / folder).rglob("*.py") for each in imports_of(path)}
    assert len(wanted) > 50
    assert [each for each in sorted(wanted) if not exists(*each)] == []


@pytest.mark.parametrize("bundle", [*BLOOD, *DNA])
def test_training_never_writes_into_a_released_bundle(bundle, tmp_path):
    for path in (bundle.folder, bundle.folder / "finder.onnx", bundle.folder / "work" / "x.pt"):
        with pytest.raises(argparse.ArgumentTypeError, match="released bundle"):
            output_path(str(path))
    assert output_path(str(tmp_path / "finder.onnx")) == (tmp_path / "finder.onnx").resolve()
