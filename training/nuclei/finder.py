"""Train the network that finds nuclei. docs/developers/training.md has the commands."""

from itertools import pairwise

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from smearscan.pipelines.dna.finder_network import network_input
from training.export import export_onnx
from training.layers import convolution
from training.nuclei import examples
from training.nuclei.fitting import cross_entropy, options_of, train
from training.nuclei.oral import OralSlides
from training.nuclei.scenes import MAPS
from training.precision import fast_arithmetic
from training.sampling import log_uniform

CROP, BATCH, REAL_IN_BATCH = 128, 12, 2
WIDTHS = (16, 32, 48, 64)
OUTPUTS = 3 + len(MAPS)
"""Four for the nucleus map, which alone has the input's resolution, and one for each other map."""


class NucleusUNet(nn.Module):
    """A small U-shaped network: optical density in, the `MAPS` out."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(convolution(before, width, size, 2), convolution(width, width))
            for before, width, size in zip((1, *WIDTHS), WIDTHS, (6, 3, 3, 3), strict=False)
        )
        self.narrow = nn.ModuleList(nn.Conv2d(wide, width, 1) for width, wide in pairwise(WIDTHS))
        self.up = nn.ModuleList(convolution(width, width) for width in WIDTHS[:-1])
        self.head = nn.Conv2d(WIDTHS[0], OUTPUTS, 1)
        nn.init.constant_(self.head.bias, -2.0)

    def forward(self, density: Tensor) -> Tensor:
        levels = [density]
        for block in self.down:
            levels.append(block(levels[-1]))
        merged = levels.pop()
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            merged = up(levels.pop() + functional.interpolate(narrow(merged), scale_factor=2.0))
        return self.head(merged)


def augmented(rng: np.random.Generator, light: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """The network's input stacked on its maps."""
    light = light.clip(1e-3) ** float(rng.lognormal(0, 0.2)) * float(rng.uniform(0.8, 1.1))
    if rng.random() < 0.3:
        light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 0.7))
    if rng.random() < 0.5:
        noise = log_uniform(rng, 0.001, 0.015)
        light = light + noise * rng.standard_normal(light.shape, np.float32)
    both = np.concatenate([network_input(light)[None], maps], dtype=np.float32)
    both = both[:, :: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
    return both.swapaxes(1, 2) if rng.random() < 0.5 else both


def batch(
    rng: np.random.Generator, lights: np.ndarray, maps: np.ndarray, real: OralSlides | None
) -> Tensor:
    chosen = [real.example(rng, CROP) for _ in range(REAL_IN_BATCH)] if real else []
    for index in rng.integers(len(lights), size=BATCH - len(chosen)):
        y, x = rng.integers(0, examples.SIZE - CROP + 1, 2)
        at = np.s_[index, ..., y : y + CROP, x : x + CROP]
        chosen.append((lights[at].astype(np.float32), maps[at] * np.float32(1 / 255)))
    return torch.from_numpy(np.stack([augmented(rng, *pair) for pair in chosen]))


def loss_of(output: Tensor, maps: Tensor) -> Tensor:
    fine = functional.pixel_unshuffle(maps[:, :1], 2)
    nucleus, core, blur, debris = functional.avg_pool2d(maps, 2).unbind(1)
    # Every nucleus should count alike, though a blurred one covers ten times the pixels.
    share = 1 - 0.8 * blur.clamp(0)
    return (
        cross_entropy(output[:, :4], fine, (share * (1 + nucleus.clamp(0)))[:, None])
        + 3 * cross_entropy(output[:, 4], core, share * (1 + core))
        + 2 * cross_entropy(output[:, 5], blur, (nucleus > 0.99) * share)
        + 0.4 * cross_entropy(output[:, 6], debris, torch.ones_like(debris))
    )


def main() -> None:
    options = options_of(__doc__)
    rng = np.random.default_rng(options.steps)
    lights, maps = examples.load(options.examples, "lights", "maps")
    real = OralSlides(options.data, options.oral) if options.oral else None
    finder = NucleusUNet()

    def next_loss() -> Tensor:
        both = batch(rng, lights, maps, real)
        with fast_arithmetic():
            output = finder(both[:, :1].contiguous(memory_format=torch.channels_last))
        return loss_of(output.float().contiguous(), both[:, 1:])

    train(finder, next_loss, options)
    density = torch.zeros(1, 1, 64, 64), {2: "rows", 3: "columns"}
    export_onnx(finder, options.out, {"density": density}, {"maps": {2: "down", 3: "across"}})


if __name__ == "__main__":
    main()
