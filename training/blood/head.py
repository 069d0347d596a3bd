"""Calibrates the network's head, and fits those for debris, smudge cells and familiarity.

    python -m training.blood.head WORK

It reads WORK's cells.safetensors, cells.onnx and vectors.npz, and writes cells.npz. It sees no
cell that is scored, and none of the simulator's.
"""

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax, logsumexp
from sklearn.linear_model import LogisticRegression

from smearscan.pipelines.blood.bundles import BUNDLES
from smearscan.pipelines.blood.head import unit
from smearscan.pipelines.blood.view import round_window
from smearscan.pipelines.bundle import Arrays
from smearscan.pipelines.descent import descend
from smearscan.pipelines.field import Floats, Image
from smearscan.pipelines.network import InputSpec, OnnxNetwork
from training.blood.debris import pattern
from training.blood.inputs import CLASSES, GROUPS, SIDE_PX, VIEW_UM
from training.outputs import output_path

EXEMPLARS_A_CLASS = 80
UNFAMILIAR_SHARE = 0.002
"""Of training cells under random stains, this share counts as unfamiliar."""
DEBRIS_PENALTY, DEBRIS_WEIGHT = 0.02, 0.3
PATTERNS = 60
LIKE_SMUDGES = ("lymphocyte", "reactive_lymphocyte", "monocyte", "basophil")
STRONGEST_MASKED = 1.3
"""Under stronger stains the finder's masks are worse than on a real film."""


def sharpness(logits: Floats, admitted: Image) -> float:
    """The inverse of the temperature under which the true classes are likeliest."""
    return float(
        minimize_scalar(
            lambda factor: -logsumexp(log_softmax(factor * logits, 1), 1, b=admitted).sum(),
            bounds=(0.2, 5),
        ).x
    )


def debris_head(vectors: Floats, debris: Image, logits: Floats) -> Floats:
    """D weights and a bias, for a logit that competes with the classes' `logits`."""
    middle, spread = vectors.mean(axis=0), np.sqrt(vectors.var(axis=0).sum())
    inputs = np.column_stack([(vectors - middle) / spread, np.ones(len(vectors))])
    offsets, weights = logsumexp(logits, axis=1), np.where(debris, DEBRIS_WEIGHT, 1)

    def cost(flat: Image) -> tuple[float, Image]:
        odds = inputs @ flat - offsets
        loss = weights @ (np.logaddexp(0, odds) - debris * odds) + DEBRIS_PENALTY * flat @ flat / 2
        return loss, (weights * (expit(odds) - debris)) @ inputs + DEBRIS_PENALTY * flat

    found = descend(cost, inputs.shape[1])
    slopes = found[:-1] / spread
    return np.append(slopes, found[-1] - middle @ slopes).astype(np.float32)


def smudge_head(features: Floats, smudge: Image) -> Floats:
    """Weights and a bias for the log odds of a smudge cell, were they as common as intact ones."""
    fit = LogisticRegression(class_weight="balanced", max_iter=1000).fit(features, smudge)
    return np.append(fit.coef_[0], fit.intercept_).astype(np.float32)


def fit_head(network: Arrays, views: Arrays, patterns: Floats) -> Arrays:
    vectors, labels = views["vector"].astype(np.float32), views["label"]
    admitted = np.array([[name in GROUPS.get(each, [each]) for name in CLASSES] for each in labels])
    cells, real = admitted.any(axis=1), views["tile"] >= 0
    weights, bias = network["head.weight"].T, network["head.bias"]
    # The network knows these cells, so only the hardest views stand in for another laboratory's.
    hard = real & (views["strength"] == views["strength"].max())
    factor = np.float32(sharpness((vectors @ weights + bias)[hard], admitted[hard]))
    print(f"The logits are multiplied by {factor:.2f}.")
    weights, bias = weights * factor, bias * factor
    logits = vectors @ weights + bias
    # A view that the stain has made into another class is a poor exemplar of its own.
    classes = np.where(admitted[np.arange(len(labels)), logits.argmax(1)], logits.argmax(1), -1)
    chosen = np.hstack(
        [np.flatnonzero(classes == n)[:EXEMPLARS_A_CLASS] for n in range(len(CLASSES))]
    )
    others = views["tile"][real][:, None] != views["tile"][chosen]
    similarity = (unit(vectors[real]) @ unit(vectors[chosen]).T * others).max(axis=1)
    masked = np.isin(labels, ("smudge", *LIKE_SMUDGES, *GROUPS["immature_granulocyte"]))
    masked &= views["strength"] <= STRONGEST_MASKED
    every = np.vstack([vectors, patterns])
    no_cell = np.append(~cells, np.ones(len(patterns), bool))
    # The public cells that were trained on are those of the first release.
    first = next(bundle for bundle in BUNDLES if bundle.id.name == "0.1.0")
    return {
        "weights": weights,
        "bias": bias,
        "debris": debris_head(every, no_cell, every @ weights + bias),
        "smudge": smudge_head(views["mask"][masked], labels[masked] == "smudge"),
        "vectors": views["vector"][chosen],
        "labels": classes[chosen].astype(np.uint8),
        "least_likeness": np.quantile(similarity, UNFAMILIAR_SHARE),
        "fingerprints": first.arrays("head")["fingerprints"],
    }


def pattern_vectors(path: Path) -> Floats:
    random = np.random.default_rng(0)
    spec = InputSpec(preprocessing="round-window", side_px=SIDE_PX, width_um=VIEW_UM)
    views = (round_window(lambda *_: pattern(random), spec) for _ in range(PATTERNS))
    return np.vstack([OnnxNetwork(path, spec).run(views=view[None])[0] for view in views])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=output_path)
    work: Path = parser.parse_args().work
    patterns = pattern_vectors(work / "cells.onnx")
    with np.load(work / "vectors.npz") as views:
        head = fit_head(load_file(work / "cells.safetensors"), dict(views), patterns)
    np.savez_compressed(work / "cells.npz", **head)


if __name__ == "__main__":
    main()
