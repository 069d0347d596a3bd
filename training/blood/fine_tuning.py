"""One stage of fine-tuning, which resumes from its own checkpoint."""

import math
from pathlib import Path

import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from training.blood.resnet import ResNet
from training.blood.scenes import Augmenter
from training.fitting import fit
from training.precision import fast_arithmetic

BATCH = 32
WARM_STEPS = 30
SMOOTHING = 0.05


def fine_tune(
    network: ResNet, scenes: Augmenter, steps: int, rate: float, checkpoint: Path
) -> ResNet:
    """The running mean of the weights, which holds up elsewhere better than the last ones."""
    # ImageNet's edges and textures stay as they are: they belong to no laboratory.
    network.train()
    for early in (network.conv1, network.bn1, network.layer1):
        early.requires_grad_(False).eval()
    speeds = {network.layer2: 0.5, network.layer3: 1, network.layer4: 1, network.head: 5}
    groups = [{"params": part.parameters(), "lr": rate * speed} for part, speed in speeds.items()]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    mean = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.9), use_buffers=True)
    parts = {"network": network, "optimiser": optimiser, "mean": mean}
    done = 0
    if checkpoint.exists():
        stored = torch.load(checkpoint)
        done = stored["step"]
        for name, part in parts.items():
            part.load_state_dict(stored[name])

    def next_loss() -> torch.Tensor:
        views, labels = map(torch.from_numpy, scenes.batch(BATCH))
        with fast_arithmetic():
            logits = network.head(network(views.float()))
        return torch.nn.functional.cross_entropy(logits.float(), labels, label_smoothing=SMOOTHING)

    def update(step: int) -> None:
        share = min(step / WARM_STEPS, 0.525 + 0.475 * math.cos(math.pi * step / steps))
        for group, speed in zip(optimiser.param_groups, speeds.values(), strict=True):
            group["lr"] = rate * speed * share
        optimiser.step()
        if step % 10 == 0:
            mean.update_parameters(network)

    def save(step: int) -> None:
        state = {name: part.state_dict() for name, part in parts.items()}
        torch.save(state | {"step": step}, checkpoint.with_suffix(".partial"))
        checkpoint.with_suffix(".partial").replace(checkpoint)

    fit(network, next_loss, update, steps, done, save)
    return mean.module.eval()
