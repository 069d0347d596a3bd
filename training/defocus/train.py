"""Train the default defocus network.

python -m training.defocus.train --data DATA --out defocus.onnx
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.defocus.examples import COUNTS_A_UNIT, examples
from training.defocus.inputs import SIDE_PX
from training.defocus.network import DefocusCnn
from training.export import export_onnx
from training.fitting import fit, one_cycle
from training.outputs import output_path

BATCH = 64
SHARP_LIMIT_UM = 0.62
"""The widest blur, as a standard deviation, at which the network is taught to accept a nucleus."""


def _loss(outputs: Tensor, blur_um: Tensor) -> Tensor:
    blurred = torch.sigmoid((blur_um / SHARP_LIMIT_UM).log() / 0.05)
    call = functional.binary_cross_entropy_with_logits(outputs[:, 0], blurred)
    return call + 3 * functional.smooth_l1_loss(outputs[:, 1], blur_um.log(), beta=0.15)


def _batches(count: int, epochs: int) -> Iterator[tuple[int, Tensor]]:
    """Each batch's number within its epoch, and its rows."""
    for _ in range(epochs):
        yield from enumerate(torch.randperm(count // BATCH * BATCH).view(-1, BATCH))


def train(packed: Tensor, pixel_um: Tensor, blur_um: Tensor, epochs: int) -> DefocusCnn:
    torch.manual_seed(0)
    network = DefocusCnn().to(memory_format=torch.channels_last)
    steps, batches = epochs * (len(packed) // BATCH), _batches(len(packed), epochs)

    def next_loss() -> Tensor:
        number, rows = next(batches)
        batch = packed[rows].rot90(number % 4, (2, 3))
        batch = (batch.flip(3) if number & 4 else batch) / COUNTS_A_UNIT
        return _loss(network(batch, pixel_um[rows])[1], blur_um[rows])

    fit(
        network, next_loss, one_cycle(network, steps, 5e-3, weight_decay=0.05, pct_start=0.1), steps
    )
    return network


def export(network: DefocusCnn, path: Path) -> None:
    batch = {0: "count"}
    inputs = {
        "views": (torch.zeros(2, 3, SIDE_PX, SIDE_PX), batch),
        "pixel_um": (torch.ones(2), batch),
    }
    export_onnx(network, path, inputs, {"description": batch, "outputs": batch})


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--examples", type=int, default=120_000)
    parser.add_argument("--epochs", type=int, default=9)
    parser.add_argument("--out", type=output_path, required=True)
    options = parser.parse_args(argv)
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    arrays = examples(options.data, options.examples, seed=0)
    print(f"{np.mean(arrays[2] > SHARP_LIMIT_UM):.0%} of the examples are blurred", flush=True)
    export(train(*map(torch.from_numpy, arrays), options.epochs), options.out)


if __name__ == "__main__":
    main()
