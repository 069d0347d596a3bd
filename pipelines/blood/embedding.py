"""The shipped network, which turns a view of a cell into a vector, and what it learnt from."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from scipy.special import softmax

from smearscan.pipelines.blood.view import Floats
from smearscan.pipelines.model_file import file_sha256

NETWORK = Path(__file__).parent / "weights" / "cells.onnx"
LABELS = (
    "neutrophil",
    "lymphocyte",
    "monocyte",
    "eosinophil",
    "basophil",
    "immature_granulocyte",
    "blast",
    "reactive_lymphocyte",
    "erythroblast",
    "smudge",
    "platelet",
)
BLAST = LABELS.index("blast")


@dataclass(frozen=True)
class Memory:
    weights: Floats
    """(D, labels). With `bias`, it gives calibrated logits."""
    bias: Floats
    debris: Floats
    """D weights and a bias: the logit, beside the labels', of being no cell at all."""
    vectors: Floats
    """Of training cells under many stains. They say what is familiar, and guard against
    forgetting when a laboratory adapts the classifier."""
    labels: NDArray[np.intp]
    least_likeness: float
    """A cell that is less like every remembered one than this is unfamiliar."""
    fingerprints: frozenset[str]

    def probabilities(self, vectors: Floats) -> Floats:
        return np.asarray(softmax(vectors @ self.weights + self.bias, axis=-1))

    def debris_probability(self, vector: Floats) -> float:
        logits = np.append(vector @ self.weights + self.bias, np.append(vector, 1) @ self.debris)
        return float(softmax(logits)[-1])


class Network:
    def __init__(self, path: Path = NETWORK) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # fields are analysed side by side
        self._session = onnxruntime.InferenceSession(
            path.read_bytes(), options, ["CPUExecutionProvider"]
        )
        self.sha256 = file_sha256(path)
        with np.load(path.with_suffix(".npz"), allow_pickle=False) as stored:
            self.memory = Memory(
                stored["weights"],
                stored["bias"],
                stored["debris"],
                stored["vectors"].astype(np.float32),
                stored["labels"].astype(np.intp),
                float(stored["least_likeness"]),
                frozenset(stored["fingerprints"].astype(str).tolist()),
            )

    def embed(self, view: Floats, turns: range = range(4)) -> Floats:
        """One vector for each of these quarter turns of the view. Odd ones are mirrored too."""
        turned = [np.rot90(view[:: -1 if turn % 2 else 1], turn) for turn in turns]
        vectors: Floats = self._session.run(None, {"views": np.stack(turned)})[0]
        return vectors


@cache
def shipped_network() -> Network:
    return Network()
