"""Train the network that sorts the objects. docs/developers/training.md has the commands."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.datasets.marked import marked_nuclei
from training.export import export_onnx
from training.layers import convolution
from training.nuclei import examples, objects
from training.nuclei.fitting import cross_entropy, options_of, train
from training.nuclei.inputs import FINDER, SCORES, SIDE_PX
from training.precision import fast_arithmetic

BATCH, REAL_IN_BATCH, REAL_PASSES = 128, 12, 4
COLUMNS = ("pictures", "facts", "answers")
FACTS = 3


class SorterNetwork(nn.Module):
    """From an object's crop and its (N, `FACTS`) scalar features to the logits of `SCORES`."""

    def __init__(self) -> None:
        super().__init__()
        self.picture = nn.Sequential(
            convolution(1, 16, 4, 2),
            convolution(16, 16),
            convolution(16, 32, stride=2),
            convolution(32, 32),
            convolution(32, 48, stride=2),
            convolution(48, 48),
        )
        self.facts = nn.Sequential(nn.Linear(FACTS, 16), nn.ReLU())
        self.head = nn.Sequential(nn.Linear(2 * 48 + 16, 64), nn.ReLU(), nn.Linear(64, len(SCORES)))

    def forward(self, pictures: Tensor, facts: Tensor) -> Tensor:
        seen = self.picture(pictures)
        centre = seen[:, :, 1:4, 1:4].mean((2, 3))
        return self.head(torch.cat([centre, seen.amax((2, 3)), self.facts(facts)], 1))


def augmented(pictures: Tensor, facts: Tensor) -> tuple[Tensor, Tensor]:
    """Turned, a little moved and magnified, and now and then as a coarser camera would see them."""
    count = len(pictures)
    turn, zoom = torch.rand(count) * 2 * torch.pi, torch.exp(0.06 * torch.randn(count))
    cos, sin, (right, down) = zoom * turn.cos(), zoom * turn.sin(), 0.03 * torch.randn(2, count)
    warps = torch.stack([cos, -sin, right, sin, cos, down], 1).view(-1, 2, 3)[: count // 3]
    warped = pictures[: count // 3]
    grid = functional.affine_grid(warps, list(warped.shape), align_corners=False)
    pictures[: count // 3] = functional.grid_sample(warped, grid, align_corners=False)
    pictures = pictures.flip([axis for axis in (2, 3) if torch.rand(1) < 0.5])
    pictures = pictures.transpose(2, 3) if torch.rand(1) < 0.5 else pictures
    gain = torch.exp(0.06 * torch.randn(count, 1, 1, 1))
    return pictures * gain, facts + torch.tensor([0.08, 0.08, 0.03]) * torch.randn_like(facts)


def main() -> None:
    options = options_of(__doc__)
    rng = np.random.default_rng(options.steps)
    tables = [(examples.load(options.examples, *COLUMNS), BATCH)]
    if options.oral:
        slides = [m for m in marked_nuclei(options.data, "nuclei-oral") if m.name in options.oral]
        real = [e for m in slides * REAL_PASSES for e in objects.of_slide(m, FINDER.path, rng)]
        tables.append((list(objects.stacked(real).values()), REAL_IN_BATCH))
    sorter = SorterNetwork()

    def next_loss() -> Tensor:
        chosen = [(table, rng.integers(len(table[0]), size=count)) for table, count in tables]
        order = rng.permutation(sum(count for _, count in tables))
        pictures, facts, answers = (
            torch.from_numpy(np.concatenate([table[n][at] for table, at in chosen])[order]).float()
            for n in range(len(COLUMNS))
        )
        with fast_arithmetic():
            logits = sorter(*augmented(pictures[:, None], facts))
        return len(SCORES) * cross_entropy(logits.float(), answers, torch.ones_like(answers))

    train(sorter, next_loss, options)
    batch = {0: "objects"}
    inputs = {
        "pictures": (torch.zeros(2, 1, SIDE_PX, SIDE_PX), batch),
        "facts": (torch.zeros(2, FACTS), batch),
    }
    export_onnx(sorter, options.out, inputs, {"logits": batch})


if __name__ == "__main__":
    main()
