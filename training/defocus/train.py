"""Train the default defocus network: `python -m training.defocus.train --data DATA`."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.defocus.examples import COUNTS_A_UNIT, examples
from training.defocus.inputs import SIDE_PX
from training.defocus.network import Network

BATCH = 64
SHARP_LIMIT_UM = 0.62
"""The widest blur, as a standard deviation, at which the network is taught to accept a nucleus."""


def _loss(outputs: Tensor, blur_um: Tensor) -> Tensor:
    blurred = torch.sigmoid((blur_um / SHARP_LIMIT_UM).log() / 0.05)
    call = functional.binary_cross_entropy_with_logits(outputs[:, 0], blurred)
    return call + 3 * functional.smooth_l1_loss(outputs[:, 1], blur_um.log(), beta=0.15)


def fit(packed: Tensor, pixel_um: Tensor, blur_um: Tensor, epochs: int) -> Network:
    torch.manual_seed(0)
    network = Network().to(memory_format=torch.channels_last)
    steps = len(packed) // BATCH
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, epochs * steps, pct_start=0.1)
    for epoch in range(epochs):
        total = 0.0
        for step, rows in enumerate(torch.randperm(steps * BATCH).view(steps, BATCH)):
            batch = packed[rows].rot90(step % 4, (2, 3))
            batch = (batch.flip(3) if step & 4 else batch) / COUNTS_A_UNIT
            loss = _loss(network(batch, pixel_um[rows])[1], blur_um[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / steps:.4f}", flush=True)
    return network.eval().to(memory_format=torch.contiguous_format)


def export(network: Network, path: Path) -> None:
    names = ["views", "pixel_um", "description", "outputs"]
    torch.onnx.export(
        network,
        (torch.zeros(2, 3, SIDE_PX, SIDE_PX), torch.ones(2)),
        path,
        input_names=names[:2],
        output_names=names[2:],
        dynamic_axes={name: {0: "count"} for name in names},
        dynamo=False,
    )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--examples", type=int, default=120_000)
    parser.add_argument("--epochs", type=int, default=9)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args(argv)
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    arrays = examples(options.data, options.examples, seed=0)
    print(f"{np.mean(arrays[2] > SHARP_LIMIT_UM):.0%} of the examples are blurred", flush=True)
    export(fit(*map(torch.from_numpy, arrays), options.epochs), options.out)


if __name__ == "__main__":
    main()
