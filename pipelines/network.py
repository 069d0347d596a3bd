"""An ONNX network, with a description of the input that it was trained on."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smearscan.configs.settings import Settings


class InputSpec(Settings):
    """How images are prepared for one network. A size is 0 where it does not apply."""

    preprocessing: str
    """The name of the function that does it, in the table of the module that runs the network."""
    pixel_um: float = 0
    side_px: int = 0
    """Of a square input. A fully convolutional network has none."""
    width_um: float = 0
    """The width of slide that the square shows."""
    margin_um: float = 0
    """Pixels further than this from the object's outline are left out."""


@dataclass(frozen=True)
class OnnxNetwork:
    path: Path
    input: InputSpec

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[np.float32]]:
        """The outputs in the network's order. Thread-safe. The file loads on the first call."""
        return list(session(self.path).run(None, inputs))

    @property
    def output_widths(self) -> list[int]:
        """The length of the last axis of each output."""
        return [output.shape[-1] for output in session(self.path).get_outputs()]


@cache
def session(path: Path) -> Any:
    import onnxruntime  # Reviewing a case needs no network.

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Fields are analysed side by side.
    return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
