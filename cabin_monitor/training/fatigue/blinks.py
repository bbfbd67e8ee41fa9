"""Trains the blink model on UTA-RLDD's windows of 30 blinks."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cabin_monitor.core.pixels import Array
from cabin_monitor.estimators.fatigue.blinks import WINDOW
from cabin_monitor.training.models import Job
from cabin_monitor.training.torch_tools import export_onnx, optimize, tensor

CREDIT = (
    "UTA-RLDD: Ghoddoosian, Galib and Athitsos, 'A Realistic Dataset and Baseline Temporal Model "
    "for Early Drowsiness Detection', CVPR Workshops 2019; features under the MIT licence"
)


class Video(NamedTuple):
    person: str
    label: int  # alert, low vigilance, drowsy
    windows: Array


def read_videos(folder: Path) -> list[Video]:
    with (folder / "videos.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    folds = {
        n: np.load(folder / f"BlinksTest_30_Fold{n}.npy") for n in {row["fold"] for row in rows}
    }
    return [
        Video(
            r["subject"],
            int(r["label"]) // 5,
            folds[r["fold"]][int(r["start_row"]) : int(r["end_row"])],
        )
        for r in rows
    ]


class BlinkNetwork(nn.Module):
    """Few people, so few weights: a linear model on each score's mean, spread and change."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(16, 3)

    def forward(self, blinks: Tensor) -> Tensor:
        mean = (blinks.sign() * torch.log1p(blinks.abs())).mean(1)
        spread = (blinks - blinks.mean(1, keepdim=True)).square().mean(1).sqrt()
        change = (blinks[:, 1:] - blinks[:, :-1]).abs().mean(1)
        sizes = [2 * mean.abs(), 2 * torch.log(spread + 0.1), 2 * torch.log(change + 0.02)]
        return self.linear(torch.cat([mean, *sizes], dim=1))

    def export(self, path: Path) -> None:
        export_onnx(self, path, {"blinks": tensor(np.ones((1, WINDOW, 4)))}, ["logits"])


def fit_blinks(videos: Sequence[Video], job: Job) -> BlinkNetwork:
    """Each video weighs the same, however often its person blinked."""
    windows = tensor(np.concatenate([video.windows for video in videos]))
    counts = [len(video.windows) for video in videos]
    labels = tensor(np.repeat([video.label for video in videos], counts))
    weights = tensor(1 / np.repeat(counts, counts))
    torch.manual_seed(job.seed)
    network = BlinkNetwork()

    def loss(_: int) -> Tensor:
        rows = torch.multinomial(weights, 256, replacement=True)
        penalty = 0.015 * network.linear.weight.square().sum()
        return functional.cross_entropy(network(windows[rows]), labels[rows]) + penalty

    optimize(network, loss, job, steps=300, rate=0.05, decay=0)
    return network
