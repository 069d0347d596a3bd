"""The classifier head: the calibrated last layer, training embeddings and cell fingerprints."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from smearscan.pipelines.blood.head import unit
from smearscan.pipelines.blood.learner import nearest_head
from smearscan.pipelines.field import Finding, Floats
from smearscan.pipelines.learner import fingerprint
from training.blood.cells import SIMULATED
from training.blood.inputs import LABELS
from training.blood.resnet import ResNet
from training.blood.scenes import CLASSES, Augmenter
from training.datasets.images import read_field
from training.datasets.labelled import LABORATORIES, centre_of

BATCHES, BATCH = 40, 50
RARITY = {"immature_granulocyte": -1.0, "erythroblast": -0.5}
"""Added to the logits: these are far rarer on slides than in training. Blasts get no discount."""
UNFAMILIAR_SHARE = 0.005
"""Of training cells under random stains, this share counts as unfamiliar."""
FINGERPRINT_RADII_UM = (3, 4.5, 6, 7.5, 9)


def write_head(network: ResNet, scenes: Augmenter, fingerprints: set[str], path: Path) -> None:
    """Calibrated on fresh views of training cells as seen elsewhere, so on no scored cell."""
    session, parts = onnxruntime.InferenceSession(path.with_suffix(".onnx")), []
    for views, labels in (scenes.batch(BATCH) for _ in range(BATCHES)):
        parts.append((session.run(None, {"views": views.astype(np.float32)})[0], labels))
    vectors, labels = (np.concatenate(each) for each in zip(*parts, strict=True))
    weights, bias = network.head.weight.detach().numpy().T, network.head.bias.detach().numpy()
    logits, wanted = vectors @ weights + bias, np.eye(len(CLASSES))[labels]
    sharpness = minimize_scalar(
        lambda factor: -(log_softmax(factor * logits, axis=1) * wanted).sum(), bounds=(0.2, 5)
    ).x.item()
    weights, bias = weights * sharpness, bias * sharpness
    debris = np.append(weights[:, -1], bias[-1])
    vectors, labels = vectors[labels < len(LABELS)], labels[labels < len(LABELS)]
    weights, bias = _with_simulated((weights[:, :-1], bias[:-1]), vectors, scenes, session)
    likeness = unit(vectors) @ unit(vectors).T - np.eye(len(vectors))
    np.savez_compressed(
        path,
        weights=weights,
        bias=bias + np.float32([RARITY.get(name, 0) for name in LABELS]),
        debris=debris,
        vectors=vectors.astype(np.float16),
        labels=labels.astype(np.uint8),
        least_likeness=np.quantile(likeness.max(axis=1), UNFAMILIAR_SHARE),
        fingerprints=np.array(sorted(fingerprints), "S16"),
    )


def _with_simulated(
    head: tuple[Floats, Floats],
    vectors: Floats,
    scenes: Augmenter,
    session: onnxruntime.InferenceSession,
) -> tuple[Floats, Floats]:
    """Drawn cells are few among the scenes, and a healthy simulated smear must show no blast.

    The answers for `vectors` are held as they are.
    """
    views = (scenes.plain(row)[None] for row in scenes.simulated.index)
    drawn = np.vstack([session.run(None, {"views": view})[0] for view in views])
    truths = np.eye(len(LABELS))[scenes.simulated.map(LABELS.index).to_numpy(int)]
    return nearest_head(
        head,
        np.vstack([drawn, vectors]),
        np.vstack([truths, softmax(vectors @ head[0] + head[1], axis=1)]),
        np.repeat([1, 2], [len(drawn), len(vectors)]),
        penalty=0.02,
    )


def fingerprints_of(data: Path, table: pd.DataFrame) -> Iterator[str]:
    """Several for each cell, because they depend a little on where a finder draws its outline."""
    turn = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    ring = np.column_stack([np.cos(turn), np.sin(turn)])
    for row in table[table.laboratory != SIMULATED].itertuples():
        field = read_field(data, LABORATORIES[row.laboratory], row.image)
        centre = centre_of(field, row)
        for radius_um in FINGERPRINT_RADII_UM:
            outline = centre + ring * radius_um / field.pixel_um
            yield fingerprint(field, Finding(*centre, outline, row.label, 1))
