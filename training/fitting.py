"""The training loop of every network."""

import time
from collections.abc import Callable
from statistics import fmean
from typing import Any

import torch
from torch import Tensor, nn

REPORT_STEPS = 100
AtStep = Callable[[int], None]


def fit(
    network: nn.Module,
    next_loss: Callable[[], Tensor],
    update: AtStep,
    steps: int,
    done: int = 0,
    save: AtStep | None = None,
) -> None:
    """Take the steps of gradient descent from `done` + 1 to `steps`.

    `next_loss` gives a new batch's loss, and `update` applies its gradients. `save` writes a
    checkpoint every `REPORT_STEPS` steps and at the end.
    """
    losses = []
    for step in range(done + 1, steps + 1):
        network.zero_grad()
        loss = next_loss()
        loss.backward()
        update(step)
        losses.append(loss.item())
        if step % REPORT_STEPS == 0 or step == steps:
            report = f"loss {fmean(losses):.4f}, {time.process_time():.0f} s of CPU"
            print(f"step {step} of {steps}: {report}", flush=True)
            losses.clear()
            if save:
                save(step)


def one_cycle(
    network: nn.Module,
    steps: int,
    peak_rate: float,
    weight_decay: float,
    largest_norm: float | None = None,
    **schedule: Any,
) -> AtStep:
    """An `update` by AdamW under `OneCycleLR(**schedule)`, with gradients clipped to a norm."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=weight_decay, fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimiser, peak_rate, steps, **schedule)

    def update(_: int) -> None:
        if largest_norm:
            nn.utils.clip_grad_norm_(network.parameters(), largest_norm)
        optimiser.step()
        scheduler.step()

    return update
