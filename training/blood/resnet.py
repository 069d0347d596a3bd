"""ResNet-18 (He et al. 2016) without its last block, starting from ImageNet weights."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

from training.blood.inputs import LABELS

PRETRAINED = "timm/resnet18.tv_in1k"
WIDTHS = (64, 64, 128, 256, 512)


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, outputs // inputs, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if inputs != outputs:
            narrowing = nn.Conv2d(inputs, outputs, 1, 2, bias=False)
            self.downsample.extend([narrowing, nn.BatchNorm2d(outputs)])

    def forward(self, maps: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu_()))
        return (change + self.downsample(maps)).relu_()


class ResNet(nn.Module):
    """`forward` gives the vectors, and `head` turns them into logits."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, WIDTHS[0], 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(WIDTHS[0])
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(
                ResidualBlock(WIDTHS[n], WIDTHS[n + 1]), ResidualBlock(WIDTHS[n + 1], WIDTHS[n + 1])
            )
            for n in range(4)
        )
        del self.layer4[1]  # It holds two fifths of the weights, and its maps are only 4×4.
        self.head = nn.Linear(WIDTHS[-1], len(LABELS) + 1)  # The last is for what is no cell.
        nn.init.zeros_(self.head.weight)
        self.to(memory_format=torch.channels_last)

    def forward(self, views: Tensor) -> Tensor:
        # Glass becomes bright and the nucleus dark, over the range of ImageNet's pictures.
        maps = self.bn1(self.conv1((1.5 - 3 * views).permute(0, 3, 1, 2))).relu_()
        maps = nn.functional.max_pool2d(maps, 3, 2, 1)
        return self.layer4(self.layer3(self.layer2(self.layer1(maps)))).mean((2, 3))


def pretrained() -> ResNet:
    network = ResNet()
    weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
    network.load_state_dict(weights, strict=False)
    return network
