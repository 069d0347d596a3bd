"""The shape of the default defocus network."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.defocus.inputs import PIXEL_UM
from training.layers import convolution


class DefocusCnn(nn.Module):
    """Local evidence of blur, averaged over the nucleus and its edge, so size plays no part."""

    def __init__(self) -> None:
        super().__init__()
        self.local = nn.Sequential(
            convolution(3, 16, 6, 2),
            convolution(16, 16),
            convolution(16, 32, 4, 2),
            convolution(32, 32),
            convolution(32, 32),
        )
        self.attention = nn.Conv2d(32, 1, 1)
        self.describe = nn.Sequential(nn.Linear(65, 64), nn.ReLU(), nn.Linear(64, 32), nn.Tanh())
        self.head = nn.Linear(32, 2)
        self.register_buffer("gain", torch.tensor([4.0, 1.0]))

    def forward(self, views: Tensor, pixel_um: Tensor) -> tuple[Tensor, Tensor]:
        """A description, and from it the logit of being blurred and the logarithm of the blur."""
        with torch.autocast("cpu", enabled=self.training):
            local = self.local(views.contiguous(memory_format=torch.channels_last))
        local, zone = local.float(), functional.avg_pool2d(views[:, 2:], 4)
        pooled = [
            (local * weights).sum((2, 3)) / (weights.sum((2, 3)) + 1e-3)
            for weights in (zone, (zone + 0.25) * torch.sigmoid(self.attention(local)))
        ]
        description = self.describe(torch.cat([*pooled, (pixel_um / PIXEL_UM).log()[:, None]], 1))
        return description, self.head(description) * self.gain
