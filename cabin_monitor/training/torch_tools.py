"""What every network here shares: its device, its training loop, its input scaling, its export."""

import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from cabin_monitor.core.files import replacing
from cabin_monitor.core.pixels import Array
from cabin_monitor.estimators.bundle import MODEL
from cabin_monitor.estimators.features import quartile_scaling
from cabin_monitor.training.models import Job
from cabin_monitor.training.windows import Windows

_CHECKPOINT_EVERY_S = 10
_WARM_UP = 0.05


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def tensor(array: Array) -> Tensor:
    kind = torch.long if array.dtype.kind == "i" else torch.float32
    return torch.tensor(array, dtype=kind, device=device())


def optimize(
    network: nn.Module,
    loss_at: Callable[[int], Tensor],
    job: Job,
    *,
    steps: int,
    rate: float,
    decay: float,
) -> None:
    """Each step is seeded by its number, so a resumed run ends where an unbroken one would."""
    optimizer = torch.optim.AdamW(network.to(device()).parameters(), weight_decay=decay, fused=True)
    first, saved = 0, time.monotonic()
    if job.checkpoint and job.checkpoint.exists():
        state = torch.load(job.checkpoint, map_location=device(), weights_only=True)
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        first = state["step"]
    network.train()
    for step in range(first, steps):
        torch.manual_seed(job.seed * 10_000_000 + step)
        done = (step + 1) / steps
        optimizer.param_groups[0]["lr"] = rate * min(done / _WARM_UP, 1 - step / steps)
        optimizer.zero_grad()
        loss_at(step).backward()
        optimizer.step()
        job.progress(done)
        if job.checkpoint and (done == 1 or time.monotonic() - saved > _CHECKPOINT_EVERY_S):
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            with replacing(job.checkpoint) as partial:
                torch.save(state | {"step": step + 1}, partial)
            saved = time.monotonic()
    network.eval()


def class_weights(labels: Array, balance: float) -> Tensor:
    """For drawing rows: at a `balance` of 1 every class is as likely, at 0 every row."""
    return tensor(np.bincount(labels)[labels].astype(float) ** -balance)


class Standardizer(nn.Module):
    """Centres and scales each feature by its quartiles, tames outliers, and zeroes the unknown."""

    centre: Tensor
    scale: Tensor

    def __init__(self, values: Array) -> None:
        super().__init__()
        centre, scale = quartile_scaling(values)
        self.register_buffer("centre", torch.tensor(centre, dtype=torch.float32))
        self.register_buffer("scale", torch.tensor(scale, dtype=torch.float32))

    def forward(self, values: Tensor) -> Tensor:
        scaled = (values - self.centre) / self.scale
        tamed = 2 * scaled.sign() * torch.log1p(scaled.abs())
        return torch.where(scaled.isnan(), torch.zeros_like(scaled), tamed)


class FeatureNetwork(nn.Module):
    """One that takes `features` and `present`, and gives logits."""

    def __init__(self, windows: Windows) -> None:
        super().__init__()
        self._example = windows[np.arange(1)]

    @torch.no_grad()
    def logits(self, windows: Windows) -> Array:
        logits: Array = self(tensor(windows.values), tensor(windows.present)).cpu().numpy()
        return logits

    def export(self, folder: Path) -> None:
        inputs = {
            "features": tensor(self._example.values),
            "present": tensor(self._example.present),
        }
        export_onnx(self, folder / MODEL, inputs, ["logits"])


class _Method(nn.Module):
    def __init__(self, network: nn.Module, name: str) -> None:
        super().__init__()
        self.network, self._name = network, name

    def forward(self, *inputs: Tensor) -> object:
        return getattr(self.network, self._name)(*inputs)


def export_onnx(
    network: nn.Module,
    path: Path,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    method: str = "forward",
) -> None:
    """The first dimension of every input and output is free."""
    with warnings.catch_warnings(action="ignore"):  # The tracing exporter announces its successor.
        torch.onnx.export(
            _Method(network, method).eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: {0: "batch"} for name in (*inputs, *outputs)},
            dynamo=False,
        )
