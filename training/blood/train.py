"""Train the default classifier of blood cells.

    python -m training.blood.train DATA WORK

Each stage goes on from the last and writes its network to WORK. `cells` is the one to copy into
a new bundle. None sees Zheng's cells or the held-out fifth of Barcelona and Munich.
A stopped run resumes.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from training.blood.cells import training_cells
from training.blood.export import export
from training.blood.fine_tuning import fine_tune
from training.blood.head import fingerprints_of, write_head
from training.blood.resnet import pretrained
from training.blood.scenes import Augmenter
from training.outputs import output_path


@dataclass(frozen=True)
class TrainingStage:
    name: str
    steps: int
    rate: float
    without: str = ""


STAGES = (
    TrainingStage("without-bcisc", 3000, 8e-4, "bcisc"),
    TrainingStage("with-bcisc", 2000, 4e-4),
    TrainingStage("cells", 350, 1e-4),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=output_path)
    given = parser.parse_args()
    torch.manual_seed(0)
    cells, network = training_cells(given.data, given.work), pretrained()
    for seed, stage in enumerate(STAGES):
        table = cells.table[~cells.table.held_out & (cells.table.laboratory != stage.without)]
        scenes = Augmenter(cells, table.index.to_numpy(), np.random.default_rng(seed))
        path = given.work / stage.name
        network = fine_tune(network, scenes, stage.steps, stage.rate, path.with_suffix(".pt"))
        batches = (scenes.batch(32)[0].astype(np.float32) for _ in range(6))
        export(network, batches, path.with_suffix(".onnx"))
        marks = set(fingerprints_of(given.data, table))
        write_head(network, scenes, marks, path.with_suffix(".npz"))


if __name__ == "__main__":
    main()
