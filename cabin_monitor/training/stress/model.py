"""Each group of signals is reduced by itself; a network then fuses the groups."""

from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Array
from cabin_monitor.core.settings import Settings
from cabin_monitor.training.ic3m.losses import disturbed, some_hidden
from cabin_monitor.training.models import Job
from cabin_monitor.training.stress.plots import plot_embeddings
from cabin_monitor.training.stress.reductions import Placement, Reduction
from cabin_monitor.training.torch_tools import (
    FeatureNetwork,
    Standardizer,
    class_weights,
    device,
    optimize,
    tensor,
)
from cabin_monitor.training.windows import Windows

# The paper's biometrics and landmarks, with their sizes; and the vehicle, which it lacks.
GROUPS = {
    "biometric": (("pulse", "breathing", "skin"), 20),
    "face": (("face",), 49),
    "vehicle": (("vehicle",), 20),
}
Fusion = Literal["early", "intermediate", "biometric", "face"]  # The last two take one group.
_WIDTH, _BATCH, _VERSIONS = 48, 128, 4


class StressRecipe(Settings):
    reduction: Reduction = "none"
    fusion: Fusion = "intermediate"
    landmarks: int = Field(500, ge=60)
    steps: int = Field(600, ge=1)
    noise: float = Field(0.5, ge=0)
    modality_dropout: float = Field(0.2, ge=0, lt=1)


def _branch(size: int, *, convolving: bool) -> nn.Module:
    if not convolving:
        return nn.Sequential(nn.Linear(size, _WIDTH), nn.SiLU())
    # As in the paper, though an embedding's neighbouring coordinates are not related.
    pooled = 8 * ((size + 1) // 2)
    layers = nn.Conv1d(1, 8, 3, padding=1), nn.SiLU(), nn.MaxPool1d(2, ceil_mode=True), nn.Flatten()
    return nn.Sequential(nn.Unflatten(1, (1, size)), *layers, nn.Linear(pooled, _WIDTH), nn.SiLU())


class StressModel(FeatureNetwork):
    membership: Tensor

    def __init__(self, windows: Windows, recipe: StressRecipe, seed: int) -> None:
        """Fits the reductions; `learn` trains the rest."""
        super().__init__(windows)
        spec, self._recipe = windows.spec, recipe
        self.standardizer = Standardizer(windows.values)
        self.register_buffer("membership", torch.tensor(spec.membership, dtype=torch.float32))
        inputs = self.standardizer(torch.tensor(windows.values)).numpy()
        self._channels: dict[str, list[int]] = {}
        self.placements, sizes = nn.ModuleList(), []
        for name, (modalities, dimensions) in GROUPS.items():
            own = np.isin(spec.modalities, modalities)
            rows, channels = (
                windows.present[:, own].any(axis=1),
                np.flatnonzero(spec.membership @ own),
            )
            if rows.sum() > 5 and recipe.fusion in {"early", "intermediate", name}:
                self._channels[name] = channels.tolist()
                points = inputs[rows][:, channels].reshape(rows.sum(), -1)
                placement = nn.Identity()
                if recipe.reduction != "none":
                    placement = Placement(
                        points, recipe.reduction, dimensions, recipe.landmarks, seed
                    )
                self.placements.append(placement)
                sizes.append(getattr(placement, "dimensions", points.shape[1]))
        if not sizes:
            raise InputError(f"too few labelled windows have signals for {recipe.fusion} fusion")
        sizes = [sum(sizes)] if recipe.fusion == "early" else sizes
        self._sizes, convolving = sizes, recipe.reduction != "none"
        self.branches = nn.ModuleList(_branch(size, convolving=convolving) for size in sizes)
        joined = _WIDTH * len(sizes) + len(spec.modalities)
        self.head = nn.Sequential(
            nn.Linear(joined, _WIDTH), nn.SiLU(), nn.Linear(_WIDTH, len(windows.classes))
        )
        self._shown = windows.labelled[:: len(windows.labelled) // 2000 + 1]

    @classmethod
    def fit(cls, windows: Windows, job: Job, recipe: StressRecipe) -> "StressModel":
        torch.manual_seed(job.seed)
        model = cls(windows, recipe, job.seed)
        model.to(device()).learn(windows.labelled, job)
        return model

    def learn(self, windows: Windows, job: Job) -> None:
        recipe, labels = self._recipe, tensor(windows.label)
        inputs, present = self.standardizer(tensor(windows.values)), tensor(windows.present)
        with torch.no_grad():  # Placing is the costly part, so a few versions are placed once.
            shown = torch.stack(
                [some_hidden(present, recipe.modality_dropout) for _ in range(_VERSIONS)]
            )
            placed = torch.stack(
                [
                    torch.cat(self._placed(disturbed(inputs, recipe.noise / 2), one), 1)
                    for one in shown
                ]
            )
        weights = class_weights(windows.label, 1)

        def loss(step: int) -> Tensor:
            rows = step % _VERSIONS, torch.multinomial(weights, _BATCH, replacement=True)
            noisy = disturbed(placed[rows][:, :, None], recipe.noise)[:, :, 0]
            return functional.cross_entropy(self._fused(noisy, shown[rows]), labels[rows[1]])

        optimize(self, loss, job, steps=recipe.steps, rate=0.004, decay=0.3)

    def forward(self, features: Tensor, present: Tensor) -> Tensor:
        return self._fused(
            torch.cat(self._placed(self.standardizer(features), present), 1), present
        )

    @torch.no_grad()
    def export(self, folder: Path) -> None:
        super().export(folder)
        shown = self._shown
        placed = self._placed(self.standardizer(tensor(shown.values)), tensor(shown.present))
        embeddings: dict[str, Array] = {
            n: one.cpu().numpy() for n, one in zip(self._channels, placed, strict=True)
        }
        plot_embeddings(embeddings, shown, self._recipe.reduction, folder / "embeddings.png")

    def _placed(self, inputs: Tensor, present: Tensor) -> list[Tensor]:
        inputs = inputs * (present @ self.membership.T)[:, :, None]
        pairs = zip(self.placements, self._channels.values(), strict=True)
        return [placement(inputs[:, channels].flatten(1)) for placement, channels in pairs]

    def _fused(self, placed: Tensor, present: Tensor) -> Tensor:
        pairs = zip(self.branches, placed.split(self._sizes, dim=1), strict=True)
        return self.head(torch.cat([*(branch(part) for branch, part in pairs), present], dim=1))
