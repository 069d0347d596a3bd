"""A small U-shaped network: optical density in, the maps of `scenes.MAPS` out."""

from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTHS = (16, 32, 48, 64)
OUTPUTS = 9
"""Four for the nucleus map, which alone has the input's resolution, and one for each other map."""


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Finder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(_convolution(before, width, size, 2), _convolution(width, width))
            for before, width, size in zip((1, *WIDTHS), WIDTHS, (6, 3, 3, 3), strict=False)
        )
        self.narrow = nn.ModuleList(
            nn.Conv2d(wide, width, 1) for width, wide in zip(WIDTHS, WIDTHS[1:], strict=False)
        )
        self.up = nn.ModuleList(_convolution(width, width) for width in WIDTHS[:-1])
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


def export(network: Finder, path: Path) -> None:
    torch.onnx.export(
        network.eval().to(memory_format=torch.contiguous_format),
        (torch.zeros(1, 1, 64, 64),),
        path,
        input_names=["density"],
        output_names=["maps"],
        dynamic_axes={"density": {2: "rows", 3: "columns"}, "maps": {2: "down", 3: "across"}},
        dynamo=False,
    )
    onnx.checker.check_model(path)
