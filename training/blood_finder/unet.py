"""A small U-Net. Nearly all its work is done at half the overview's scale or less."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

WIDTHS = (16, 32, 48, 64)


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class UNet(nn.Module):
    """From optical density (N, 3, H, W), sides a multiple of 16, to logits of three maps."""

    def __init__(self) -> None:
        super().__init__()
        steps = list(pairwise(WIDTHS))
        self.down = nn.ModuleList(
            [nn.Sequential(_layer(3, WIDTHS[0], 4, 2), _layer(WIDTHS[0], WIDTHS[0]))]
            + [nn.Sequential(_layer(a, b, 3, 2), _layer(b, b)) for a, b in steps]
        )
        self.down[-1].append(_layer(WIDTHS[-1], WIDTHS[-1]))
        self.narrow = nn.ModuleList(_layer(b, a, 1) for a, b in reversed(steps))
        self.up = nn.ModuleList(_layer(a, a) for a, _ in reversed(steps))
        self.head = nn.Conv2d(WIDTHS[0], 3 * 4, 3, padding=1)

    def forward(self, signal: torch.Tensor) -> torch.Tensor:
        skips = []
        for stage in self.down:
            skips.append(signal := stage(signal))
        for narrow, stage, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            signal = stage(skip + functional.interpolate(narrow(signal), scale_factor=2.0))
        return functional.pixel_shuffle(self.head(signal), 2)
