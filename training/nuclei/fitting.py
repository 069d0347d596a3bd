"""What the training of both networks shares."""

import argparse
from collections.abc import Callable
from pathlib import Path

import cv2
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.fitting import fit, one_cycle
from training.outputs import output_path


def options_of(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("out", type=output_path, help="the ONNX file; a checkpoint goes beside it")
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


def cross_entropy(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Weighted binary cross-entropy. A negative target is unknown, and gets no weight."""
    weight = weight * (target >= 0)
    return functional.binary_cross_entropy_with_logits(logits, target.clamp(0, 1), weight)


def train(network: nn.Module, next_loss: Callable[[], Tensor], options: argparse.Namespace) -> None:
    network.to(memory_format=torch.channels_last)
    if options.start:
        network.load_state_dict(torch.load(options.start, weights_only=True))
    update = one_cycle(
        network,
        options.steps,
        options.rate,
        weight_decay=0.03,
        largest_norm=0.5,
        pct_start=0.05,
        anneal_strategy="linear",
    )

    def save(_: int) -> None:
        torch.save(network.state_dict(), options.out.with_suffix(".pt"))

    fit(network, next_loss, update, options.steps, save=save)
