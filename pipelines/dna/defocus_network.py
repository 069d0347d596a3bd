"""The default defocus classifier: a small network that estimates the width of a nucleus's blur."""

import numpy as np

from smearscan.pipelines.bundle import Arrays, implementation
from smearscan.pipelines.dna.defocus_views import PREPROCESSING
from smearscan.pipelines.dna.patch import Patch
from smearscan.pipelines.field import Field, Floats
from smearscan.pipelines.network import OnnxNetwork

LOGIT, LOG_BLUR = -2, -1
"""A nucleus's row: its embedding, the logit of being blurred, and the logarithm of blur in µm."""
_FOCUSED_BLUR_UM = 0.25
_BLUR_A_UM = 0.33
_BATCH = 16


def embed(network: OnnxNetwork, field: Field, patches: list[Patch]) -> Floats:
    """One row for each patch, of which there is at least one."""
    starts = range(0, len(patches), _BATCH)
    return np.vstack([_run(network, field, patches[at:][:_BATCH]) for at in starts])


def _run(network: OnnxNetwork, field: Field, patches: list[Patch]) -> Floats:
    prepare = implementation(network.input.preprocessing, PREPROCESSING)
    groups = prepare(field, patches, network.input)
    batch = np.array([view for group in groups for view in group])
    pixel_um = np.full(len(batch), field.pixel_um, np.float32)
    rows = np.hstack(network.run(views=batch, pixel_um=pixel_um))
    counts = np.array([len(group) for group in groups])
    return np.asarray(np.add.reduceat(rows, counts.cumsum() - counts) / counts[:, None], np.float32)


def correction(network: OnnxNetwork, arrays: Arrays) -> Floats:
    """What a laboratory's model adds to the logit: a weight for each column, then a constant."""
    shape = (sum(network.output_widths) + 1,)
    weights = arrays.get("focus.correction", np.zeros(shape))
    if weights.shape != shape:
        raise ValueError("not a correction of this network")
    return weights.astype(np.float32)


def logits(rows: Floats, weights: Floats) -> Floats:
    return np.asarray(rows[:, LOGIT] + rows @ weights[:-1] + weights[-1])


def defocus_um(rows: Floats) -> Floats:
    """The distance from focus, either way, at which a dry NA 0.65 objective blurs as much."""
    added_um = np.sqrt(np.maximum(np.exp(2 * rows[:, LOG_BLUR]) - _FOCUSED_BLUR_UM**2, 0))
    return np.asarray(added_um / _BLUR_A_UM, np.float32)
