"""The default defocus classifier: a small network that tells how wide a nucleus's blur is."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

from smearscan.configs.errors import UserError
from smearscan.pipelines.dna.defocus_views import Floats, views
from smearscan.pipelines.dna.finder_network import WEIGHTS, session
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.field import Field
from smearscan.pipelines.model_file import Arrays

NETWORK = Path(__file__).parent / "weights" / "defocus.onnx"
LOGIT, LOG_BLUR, COLUMNS = 32, 33, 34
"""A nucleus's row: its description, the logit of being blurred, and the logarithm of its blur."""
_FOCUSED_BLUR_UM = 0.25
_BLUR_A_UM = 0.33
_BATCH = 16


def read(field: Field, patches: list[Patch]) -> Floats:
    """One row for each patch, of which there is at least one."""
    return np.vstack([_run(field, patches[at:][:_BATCH]) for at in range(0, len(patches), _BATCH)])


def _run(field: Field, patches: list[Patch]) -> Floats:
    groups = [views(field, patch) for patch in patches]
    batch = np.stack([view for group in groups for view in group])
    inputs = {"views": batch, "pixel_um": np.full(len(batch), field.pixel_um, np.float32)}
    rows = np.hstack(session(NETWORK).run(None, inputs))
    counts = np.array([len(group) for group in groups])
    return np.asarray(np.add.reduceat(rows, counts.cumsum() - counts) / counts[:, None], np.float32)


def correction(arrays: Arrays) -> Floats:
    """What a laboratory's model adds to the logit: a weight for each column, then a constant."""
    weights = arrays.get("focus.correction", np.zeros(COLUMNS + 1))
    if weights.shape != (COLUMNS + 1,):
        raise ValueError("not a correction of this network")
    return weights.astype(np.float32)


def logits(rows: Floats, weights: Floats) -> Floats:
    return np.asarray(rows[:, LOGIT] + rows @ weights[:-1] + weights[-1])


def defocus_um(rows: Floats) -> Floats:
    """The distance from focus, either way, at which a dry NA 0.65 objective blurs as much."""
    added_um = np.sqrt(np.maximum(np.exp(2 * rows[:, LOG_BLUR]) - _FOCUSED_BLUR_UM**2, 0))
    return np.asarray(added_um / _BLUR_A_UM, np.float32)


@cache
def base() -> str:
    """Names the shipped networks whose outputs a laboratory's model corrects."""
    return hashlib.sha256(NETWORK.read_bytes() + WEIGHTS.read_bytes()).hexdigest()


def other_base(name: str) -> UserError:
    return UserError(
        f"The model {name} adapts the classifiers of another version of smearscan. "
        "Run `smearscan train` again on the same sources, or use `--model shipped`."
    )
