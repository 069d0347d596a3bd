"""Train the network that finds nuclei. docs/dna.md has the commands for the shipped one."""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from smearscan.pipelines.dna.network import network_input
from training.nuclei import examples
from training.nuclei.network import Finder, export
from training.nuclei.oral import OralSlides

CROP, BATCH = 128, 12


def augmented(rng: np.random.Generator, light: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """The network's input stacked on its maps."""
    light = light.clip(1e-3) ** float(rng.lognormal(0, 0.2)) * float(rng.uniform(0.92, 1.12))
    if rng.random() < 0.3:
        light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 0.7))
    if rng.random() < 0.5:
        light = light + rng.uniform(0, 0.008) * rng.standard_normal(light.shape, np.float32)
    both = np.concatenate([network_input(light)[None], maps], dtype=np.float32)
    both = both[:, :: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
    return both.swapaxes(1, 2) if rng.random() < 0.5 else both


def batch(
    rng: np.random.Generator, lights: np.ndarray, maps: np.ndarray, real: OralSlides | None
) -> Tensor:
    chosen = [real.example(rng, CROP) for _ in range(2)] if real else []
    for index in rng.integers(len(lights), size=BATCH - len(chosen)):
        y, x = rng.integers(0, examples.SIZE - CROP + 1, 2)
        at = np.s_[index, ..., y : y + CROP, x : x + CROP]
        chosen.append((lights[at].astype(np.float32), maps[at] * np.float32(1 / 255)))
    return torch.from_numpy(np.stack([augmented(rng, *pair) for pair in chosen]))


def _entropy(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """A negative target is unknown."""
    weight = weight * (target >= 0)
    return functional.binary_cross_entropy_with_logits(logits, target.clamp(0, 1), weight)


def loss_of(output: Tensor, maps: Tensor) -> Tensor:
    fine = functional.pixel_unshuffle(maps[:, :1], 2)
    nucleus, core, *within, debris = functional.avg_pool2d(maps, 2).unbind(1)
    inside = (nucleus > 0.99) & (within[0] >= 0)
    # Every nucleus should count alike, though a blurred one covers ten times the pixels.
    share = 1 - 0.8 * within[2].clamp(0)
    loss = _entropy(output[:, :4], fine, (share * (1 + nucleus.clamp(0)))[:, None])
    loss = loss + 3 * _entropy(output[:, 4], core, share * (1 + core))
    for channel, (target, weight) in enumerate(zip(within, (0.7, 1.0, 2.0), strict=True), 5):
        loss = loss + weight * _entropy(output[:, channel], target, inside * share)
    return loss + 0.3 * _entropy(output[:, 8], debris, torch.ones_like(debris))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the ONNX file; a checkpoint goes beside it")
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--scenes", type=int, nargs=2, default=(0, 4000))
    parser.add_argument("--steps", type=int, default=12000)
    parser.add_argument("--rate", type=float, default=6e-3)
    parser.add_argument("--start", type=Path, help="a checkpoint to go on from")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--oral", nargs="*", default=[], help="the oral images to train on")
    options = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(0)
    rng = np.random.default_rng(options.steps)
    lights, maps = examples.synthetic(range(*options.scenes), options.cache)
    real = OralSlides(options.data, options.oral) if options.oral else None
    network = Finder().to(memory_format=torch.channels_last)
    if options.start:
        network.load_state_dict(torch.load(options.start, weights_only=True))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, options.rate, options.steps, pct_start=0.05, anneal_strategy="linear"
    )
    losses = []
    for step in range(1, options.steps + 1):
        both = batch(rng, lights, maps, real)
        with torch.autocast("cpu", torch.bfloat16):
            output = network(both[:, :1].contiguous(memory_format=torch.channels_last))
        loss = loss_of(output.float().contiguous(), both[:, 1:])
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 250 == 0 or step == options.steps:
            print(f"{step} {np.mean(losses[-250:]):.4f} {time.process_time():.0f} s", flush=True)
            torch.save(network.state_dict(), options.out.with_suffix(".pt"))
    export(network, options.out)


if __name__ == "__main__":
    main()
