"""F-TFN1 and F-TFN2, on embeddings that are pooled over the window."""

from typing import Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from cabin_monitor.core.settings import Settings
from cabin_monitor.estimators.fatigue.fusion import VOICE_STEPS
from cabin_monitor.training.fatigue.tensor_fusion import FullFusion, LowRankFusion
from cabin_monitor.training.ic3m.losses import some_hidden
from cabin_monitor.training.models import Job
from cabin_monitor.training.torch_tools import (
    FeatureNetwork,
    Standardizer,
    class_weights,
    device,
    optimize,
    tensor,
)
from cabin_monitor.training.windows import Windows

_PICTURE_SIZE, _FUSED, _BATCH = 16, 24, 64


class FatigueRecipe(Settings):
    network: Literal["ftfn1", "ftfn2"] = "ftfn2"
    backbone: str | None = None  # None: the paper's
    fusion: Literal["low_rank", "pooled", "linear"] = "low_rank"  # linear: the baseline
    rank: int = Field(8, ge=1)
    steps: int = Field(600, ge=1)
    modality_dropout: float = Field(0.25, ge=0, lt=1)

    @property
    def backbone_name(self) -> str:
        return self.backbone or {"ftfn1": "efficientnet_b0", "ftfn2": "densenet121"}[self.network]


class FatigueModel(FeatureNetwork):
    def __init__(self, windows: Windows, recipe: FatigueRecipe) -> None:
        super().__init__(windows)
        self.standardizer, self._linear = Standardizer(windows.values), recipe.fusion == "linear"
        width, self._widths, sizes, self.encoders = windows.values.shape[2], [], [], nn.ModuleList()
        for name in windows.spec.modalities:
            if (
                name == "voice" and recipe.network == "ftfn1"
            ):  # The means of the pitch, as they are.
                inputs, size, encoder = VOICE_STEPS, VOICE_STEPS, nn.Tanh()
            else:
                inputs, size = (
                    (2 * VOICE_STEPS, VOICE_STEPS) if name == "voice" else (width, _PICTURE_SIZE)
                )
                encoder = nn.Sequential(nn.Dropout(0.1), nn.Linear(inputs, size), nn.Tanh())
            self._widths.append(inputs)
            sizes.append(size)
            self.encoders.append(encoder)
        classes = len(windows.classes)
        if self._linear:
            self.fusion, self.head = nn.Linear(sum(sizes), classes), nn.Identity()
        else:
            pooled = recipe.fusion == "pooled"
            self.fusion = (
                FullFusion(sizes, _FUSED) if pooled else LowRankFusion(sizes, _FUSED, recipe.rank)
            )
            self.head = nn.Sequential(nn.SiLU(), nn.Linear(_FUSED, classes))

    @classmethod
    def fit(cls, windows: Windows, job: Job, recipe: FatigueRecipe) -> "FatigueModel":
        torch.manual_seed(job.seed)
        windows = windows.labelled
        model = cls(windows, recipe)
        model.to(device())
        inputs, present = model.standardizer(tensor(windows.values)), tensor(windows.present)
        labels, weights = tensor(windows.label), class_weights(windows.label, 1)

        def loss(_: int) -> Tensor:
            rows = torch.multinomial(weights, _BATCH, replacement=True)
            shown = some_hidden(present[rows], recipe.modality_dropout)
            return functional.cross_entropy(model.fuse(inputs[rows], shown), labels[rows])

        optimize(model, loss, job, steps=recipe.steps, rate=0.004, decay=0.1)
        return model

    def forward(self, features: Tensor, present: Tensor) -> Tensor:
        return self.fuse(self.standardizer(features), present)

    def fuse(self, inputs: Tensor, present: Tensor) -> Tensor:
        """An absent modality is all zeros, so only its appended 1 is left in the product."""
        embeddings = [
            encoder(inputs[:, n, :width] * (2 * VOICE_STEPS / max(width, 2 * VOICE_STEPS)) ** 0.5)
            * present[:, n : n + 1]
            for n, (encoder, width) in enumerate(zip(self.encoders, self._widths, strict=True))
        ]
        return self.head(self.fusion(torch.cat(embeddings, dim=1) if self._linear else embeddings))
