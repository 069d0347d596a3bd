"""Train the default defocus network: `python -m training.defocus --data DATA`."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from smearscan.pipelines.dna.defocus_network import NETWORK, SHARP_LIMIT_UM
from smearscan.pipelines.dna.defocus_views import PIXEL_UM, SIDE_PX
from training.defocus_examples import COUNTS_A_UNIT, examples

BATCH = 64


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):
    """Local evidence of blur, averaged over the nucleus and its edge, so size plays no part."""

    def __init__(self) -> None:
        super().__init__()
        self.local = nn.Sequential(
            _layer(2, 16, 6, 2),
            _layer(16, 16),
            _layer(16, 32, 4, 2),
            _layer(32, 32),
            _layer(32, 32),
        )
        self.attention = nn.Conv2d(32, 1, 1)
        self.describe = nn.Sequential(nn.Linear(65, 64), nn.ReLU(), nn.Linear(64, 32), nn.Tanh())
        self.head = nn.Linear(32, 2)
        self.register_buffer("gain", torch.tensor([4.0, 1.0]))

    def forward(self, views: Tensor, pixel_um: Tensor) -> tuple[Tensor, Tensor]:
        """A description, and from it the logit of being blurred and the logarithm of the blur."""
        with torch.autocast("cpu", enabled=self.training):
            local = self.local(views[:, :2].contiguous(memory_format=torch.channels_last))
        local, zone = local.float(), functional.avg_pool2d(views[:, 2:], 4)
        pooled = [
            (local * weights).sum((2, 3)) / (weights.sum((2, 3)) + 1e-3)
            for weights in (zone, zone * torch.sigmoid(self.attention(local)))
        ]
        description = self.describe(torch.cat([*pooled, (pixel_um / PIXEL_UM).log()[:, None]], 1))
        return description, self.head(description) * self.gain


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
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--out", type=Path, default=NETWORK)
    options = parser.parse_args(argv)
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    arrays = examples(options.data, options.examples, seed=0)
    print(f"{np.mean(arrays[2] > SHARP_LIMIT_UM):.0%} of the examples are blurred", flush=True)
    export(fit(*map(torch.from_numpy, arrays), options.epochs), options.out)


if __name__ == "__main__":
    main()
