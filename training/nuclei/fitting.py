"""What the training of both networks shares."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


def options_of(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("out", type=Path, help="the ONNX file; a checkpoint goes beside it")
    parser.add_argument("--examples", type=Path, nargs="+", required=True)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--rate", type=float, default=6e-3)
    parser.add_argument("--start", type=Path, help="a checkpoint to go on from")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--oral", nargs="*", default=[], help="the oral images to train on")
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    return parser.parse_args()


def convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def entropy(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """A negative target is unknown."""
    weight = weight * (target >= 0)
    return functional.binary_cross_entropy_with_logits(logits, target.clamp(0, 1), weight)


def fit(network: nn.Module, next_loss: Callable[[], Tensor], options: argparse.Namespace) -> None:
    network.to(memory_format=torch.channels_last)
    if options.start:
        network.load_state_dict(torch.load(options.start, weights_only=True))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, options.rate, options.steps, pct_start=0.05, anneal_strategy="linear"
    )
    losses = []
    for step in range(1, options.steps + 1):
        loss = next_loss()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 500 == 0 or step == options.steps:
            print(f"{step} {np.mean(losses[-500:]):.4f} {time.process_time():.0f} s", flush=True)
            torch.save(network.state_dict(), options.out.with_suffix(".pt"))
    network.eval().to(memory_format=torch.contiguous_format)
