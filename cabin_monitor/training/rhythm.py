"""Trains the small network that tells atrial fibrillation from other runs of beats."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn
from torch.nn import functional

from cabin_monitor.core.pixels import Array
from cabin_monitor.estimators.rhythm import BEATS
from cabin_monitor.training.models import Job
from cabin_monitor.training.physionet import Record
from cabin_monitor.training.torch_tools import export_onnx, optimize, tensor

DATABASES = ("afdb", "mitdb", "nsrdb")
_LAGS, _WIDTH, _BATCH, _STEPS = 4, 24, 128, 800
_USUAL_LOG_MS = 6.6
_CLOCK_STEPS_MS = (1, 2.8, 4, 7.8)


class RhythmNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.local = nn.Sequential(
            nn.Conv1d(_LAGS + 2, _WIDTH, 4),
            nn.ReLU(),
            nn.Conv1d(_WIDTH, _WIDTH, 3, stride=2),
            nn.ReLU(),
            nn.Conv1d(_WIDTH, _WIDTH, 3),
            nn.ReLU(),
        )
        self.head = nn.Sequential(nn.Linear(2 * _WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 1))

    def forward(self, rr_ms: Tensor) -> Tensor:
        logs = rr_ms.log()
        latest, usual = logs[:, _LAGS:], logs.mean(1, keepdim=True)
        changes = [(latest - logs[:, _LAGS - lag : -lag]).abs() for lag in range(1, _LAGS + 1)]
        channels = [
            4 * (latest - usual),
            2 * (usual - _USUAL_LOG_MS).expand_as(latest),
            *(torch.log1p(20 * change) for change in changes),
        ]
        local = self.local(torch.stack(channels, dim=1))
        return self.head(torch.cat([local.mean(2), local[:, :, -8:].mean(2)], dim=1))[:, 0]

    def export(self, path: Path) -> None:
        export_onnx(self, path, {"rr_ms": tensor(np.full((1, BEATS), 800.0))}, ["logit"])


def fit_rhythm(records: Sequence[Record], job: Job) -> RhythmNetwork:
    windows, labels, weights = map(np.concatenate, zip(*map(_windows, records), strict=True))
    random = np.random.default_rng(job.seed)
    batches = random.choice(len(windows), (_STEPS, _BATCH), p=weights / weights.sum())
    torch.manual_seed(job.seed)
    network = RhythmNetwork()

    def loss(step: int) -> Tensor:
        rows = batches[step]
        logits = network(tensor(_varied(windows[rows], labels[rows], random)))
        return functional.binary_cross_entropy_with_logits(logits, tensor(labels[rows]))

    optimize(network, loss, job, steps=_STEPS, rate=0.008, decay=0.05)
    return network


def _windows(record: Record) -> tuple[Array, Array, Array]:
    """Weighted so that a long record does not drown a short one."""
    windows = sliding_window_view(record.rr_ms, BEATS)[::6]
    labels, rhythms = record.fibrillating[BEATS - 1 :: 6], record.rhythm[BEATS - 1 :: 6]
    # Flutter can be regular or not, so it teaches nothing either way.
    kept = (windows.min(1) > 150) & (windows.max(1) < 3000) & ~np.isin(rhythms, ["", "AFL"])
    windows, labels = windows[kept], labels[kept]
    counts = np.where(labels, labels.sum(), (~labels).sum())
    return windows, labels, (1 + 2 * labels) / np.sqrt(counts + 100)


def _varied(windows: Array, fibrillating: Array, random: np.random.Generator) -> Array:
    """Another pulse, deeper breaths, extra beats, missed beats, and another device's clock."""
    rows = (len(windows), 1)
    varied = windows * np.exp(random.normal(0, 0.08, rows))
    # A young, slow heart can swing with each breath as widely as a fibrillating one.
    young = (
        (random.random(rows) < 0.25)
        & ~fibrillating[:, None]
        & (windows.mean(1, keepdims=True) > 700)
    )
    breaths = (
        windows / random.uniform(2500, 5500, rows) * random.normal(1, 0.25, windows.shape)
    ).cumsum(1)
    swing = random.uniform(0, 0.2, rows) * random.normal(1, 0.3, windows.shape)
    varied *= np.exp(young * swing * (1 + np.sin(2 * np.pi * (breaths + random.random(rows)))))
    troubled = (random.random(rows) < 0.15) & ~fibrillating[:, None]
    extra = random.random(windows.shape) < troubled * random.uniform(0, 0.35, rows)
    extra[:, 1:] &= ~extra[:, :-1]
    early = (
        extra * varied * (random.uniform(0.15, 0.4, rows) + random.normal(0, 0.03, windows.shape))
    )
    varied -= early
    varied[:, 1:] += early[:, :-1] * random.random(rows)
    varied *= 1 + (random.random(windows.shape) < 0.06 * (random.random(rows) < 0.15))
    # The databases differ in their clocks, which would otherwise give the label away.
    step = random.choice(_CLOCK_STEPS_MS, rows)
    clocked: Array = np.diff(np.round(varied.cumsum(axis=1) / step) * step, prepend=0)
    return clocked.clip(100)
