"""Naming red cells by their shape."""

import numpy as np
from scipy.special import softmax

from smearscan.pipelines.blood.film.columns import Flags
from smearscan.pipelines.blood.film.density import Density
from smearscan.pipelines.blood.scale import RED_CELL_UM
from smearscan.pipelines.field import Floats, Image
from smearscan.pipelines.network import OnnxNetwork

SHAPES = (
    "normal",
    "macrocyte",
    "microcyte",
    "spherocyte",
    "target",
    "stomatocyte",
    "ovalocyte",
    "teardrop",
    "echinocyte",
    "schistocyte",
    "hypochromic",
    "elliptocyte",
    "other",
)
"""The labels of Naruenatthanaset et al., in the order of the namer's outputs."""
_FIRST_SHARES = np.array([{"normal": 0.72, "schistocyte": 0.005}.get(s, 0.025) for s in SHAPES])
_FIRST_WEIGHT = 20.0
"""In cells. A field's own shares outweigh the first guess once it has more."""
_ROUNDS = 4
_LARGEST_FRAGMENT, _LOGITS_A_DIAMETER = 0.7, 12.0
_LARGEST_MICROCYTE = 0.82
"""Over the usual cell's diameter, which microcytes themselves lower."""
_MICROCYTIC_SHARE = 0.03
_BATCH = 16


def relative_size(diameters_um: Image) -> float:
    """The usual diameter among a field's whole cells, over the normal one."""
    if not len(diameters_um):
        return 1.0
    return float(np.clip(np.quantile(diameters_um, 0.6) / RED_CELL_UM, 0.55, 1.6))


def shape_logits(density: Density, centres_px: Image, size: float, network: OnnxNetwork) -> Floats:
    """(N, 13), as if all shapes were equally common.

    Crops are scaled to the field's usual cell, so a wrong pixel size makes no macrocytes.
    """
    logits = np.empty((len(centres_px), len(SHAPES)), np.float32)
    for start in range(0, len(logits), _BATCH):
        part = np.s_[start : start + _BATCH]
        crops = density.crops(
            centres_px[part], network.input.width_um * size, network.input.side_px
        )
        logits[part] = network.run(crops=crops, size=np.full(len(crops), np.log(size), np.float32))[
            0
        ]
    return logits


def with_small_fragments(logits: Floats, relative_diameters: Image) -> Floats:
    """A schistocyte is smaller than a whole cell (ICSH 2021), unlike one that was only squashed."""
    excess = (relative_diameters - _LARGEST_FRAGMENT).clip(0)
    penalty = np.outer(_LOGITS_A_DIAMETER * excess, np.equal(SHAPES, "schistocyte"))
    return np.asarray(logits - penalty, np.float32)


def probabilities(logits: Floats, clear: Flags) -> Floats:
    """Under the shapes' shares among the clear cells, estimated from a guess that most are normal.

    This is the expectation-maximisation of Saerens, Latinne and Decaestecker (2002). A cell that
    is cut or covered looks like a fragment, so it would raise their share for all the others.
    """
    if not len(logits):
        return logits
    counts = _FIRST_SHARES
    for _ in range(_ROUNDS):
        chances = softmax(logits + np.log(counts), axis=1)
        counts = _FIRST_WEIGHT * _FIRST_SHARES + chances[clear].sum(axis=0)
    return np.asarray(chances, np.float32)


def with_microcytes(chances: Floats, relative_diameters: Image, clear: Flags) -> Floats:
    """The namer misses half of them. So where it finds several, small normal cells are more."""
    normal, microcyte = SHAPES.index("normal"), SHAPES.index("microcyte")
    labels = chances.argmax(axis=1)
    if (labels[clear] == microcyte).sum() < max(2, _MICROCYTIC_SHARE * clear.sum()):
        return chances
    small = clear & (relative_diameters < _LARGEST_MICROCYTE) & (labels == normal)
    chances = chances.copy()
    chances[small, microcyte] += chances[small, normal]
    chances[small, normal] = 0
    return chances
