"""A small U-Net. Nearly all its work is done at half the overview's scale or less."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from training.layers import convolution

WIDTHS = (16, 32, 48, 64)


class UNet(nn.Module):
    """From optical density (N, 3, H, W), sides a multiple of 16, to logits of three maps."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        self.down = nn.ModuleList(
            [nn.Sequential(convolution(3, WIDTHS[0], 4, 2), convolution(WIDTHS[0], WIDTHS[0]))]
            + [nn.Sequential(convolution(a, b, 3, 2), convolution(b, b)) for a, b in steps]
        )
        self.down[-1].append(convolution(WIDTHS[-1], WIDTHS[-1]))
        self.narrow = nn.ModuleList(convolution(b, a, 1) for a, b in reversed(steps))
        self.up = nn.ModuleList(convolution(a, a) for a, _ in reversed(steps))
        self.head = nn.Conv2d(WIDTHS[0], 3 * 4, 3, padding=1)

    def forward(self, signal: torch.Tensor) -> torch.Tensor:
        skips = []
        for stage in self.down:
            skips.append(signal := stage(signal))
        for narrow, stage, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            signal = stage(skip + functional.interpolate(narrow(signal), scale_factor=2.0))
        return functional.pixel_shuffle(self.head(signal), 2)
