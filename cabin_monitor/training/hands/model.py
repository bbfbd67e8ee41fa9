"""Per hand: a head for each view, and late fusion of all views with zeros for the missing."""

from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from cabin_monitor.core.pixels import Array
from cabin_monitor.core.settings import Settings
from cabin_monitor.estimators.bundle import MODEL, WEIGHTS
from cabin_monitor.estimators.hands import LOCATIONS, OBJECTS
from cabin_monitor.training.hands.examples import UNTOLD, Moments
from cabin_monitor.training.ic3m.losses import some_hidden
from cabin_monitor.training.models import Job
from cabin_monitor.training.torch_tools import device, export_onnx, optimize, tensor
from cabin_monitor.vision.hands.view import GEOMETRY

_WIDTH, _BATCH, _NEVER = 48, 64, -30.0
_CLASSES = len(OBJECTS) + len(LOCATIONS)


class HandsRecipe(Settings):
    backbone: str = "mobilenetv3_large"
    side: int = Field(160, ge=64, le=448)
    steps: int = Field(800, ge=1)
    learning_rate: float = Field(0.02, gt=0)
    dropout: float = Field(0.6, ge=0, lt=1)
    view_dropout: float = Field(0.4, ge=0, lt=1)


class HandsModel(nn.Module):
    centre: Tensor
    scale: Tensor
    taught: Tensor

    def __init__(self, moments: Moments) -> None:
        super().__init__()
        _, _, views, size = moments.features.shape
        seen = moments.features[moments.present].astype(np.float32)
        # The few values of geometry must be heard among the embeddings' thousands.
        loudness = np.where(np.arange(size) < size - GEOMETRY, size**-0.5, 0.7 * GEOMETRY**-0.5)
        deviation = seen.std(axis=0) + 0.1 * seen.std(axis=0).mean()
        self.register_buffer("centre", torch.tensor(seen.mean(axis=0)))
        self.register_buffer("scale", torch.tensor(loudness / deviation, dtype=torch.float32))
        taught = torch.zeros(2, _CLASSES)
        for side in (0, 1):
            for column, offset in ((side, 0), (2 + side, len(OBJECTS)), (4, 0)):
                told = np.unique(moments.targets[:, column])
                taught[side, told[told != UNTOLD] + offset] = 1
        self.register_buffer("taught", taught)
        self.encoders = nn.Parameter(torch.randn(2, views, size, _WIDTH) * 0.1)
        self.biases = nn.Parameter(torch.zeros(2, views, 1, _WIDTH))
        self.heads = nn.Parameter(torch.randn(2, views, _WIDTH, _CLASSES) * _WIDTH**-0.5)
        self.late = nn.Parameter(
            torch.randn(2, views * (_WIDTH + 1), _CLASSES) * (views * _WIDTH) ** -0.5
        )

    @classmethod
    def fit(
        cls, moments: Moments, job: Job, recipe: HandsRecipe, weights: bytes | None = None
    ) -> "HandsModel":
        """With `weights`, it goes on from them."""
        torch.manual_seed(job.seed)
        moments = moments[moments.seen]
        model = cls.loaded(moments, weights) if weights else cls(moments)
        model.to(device())
        (features, present), targets = _inputs(moments), tensor(moments.targets)
        _, kinds, counts = np.unique(
            moments.targets, axis=0, return_inverse=True, return_counts=True
        )
        chances = tensor(counts[kinds.ravel()] ** -0.5)

        def loss(_: int) -> Tensor:
            rows = torch.multinomial(chances, _BATCH, replacement=True)
            shown = some_hidden(present[rows].amax(1), recipe.view_dropout)[:, None] * present[rows]
            objects, locations = model(features[rows], shown, recipe.dropout)
            counted = torch.cat([shown, shown.amax(2, keepdim=True)], dim=2)
            return _loss(objects, locations, targets[rows], counted)

        optimize(model, loss, job, steps=recipe.steps, rate=recipe.learning_rate, decay=0.05)
        return model

    @classmethod
    def loaded(cls, moments: Moments, weights: bytes) -> "HandsModel":
        model, state = cls(moments), safetensors.torch.load(weights)
        model.load_state_dict(state | {"taught": torch.maximum(state["taught"], model.taught)})
        return model

    def forward(
        self, features: Tensor, present: Tensor, dropout: float = 0
    ) -> tuple[Tensor, Tensor]:
        """Logits of objects and of locations: by hand, then by view with late fusion last."""
        inputs = (features - self.centre) * self.scale * present[..., None]
        if dropout:
            inputs = inputs * (torch.rand_like(inputs[:, :1, :1]) >= dropout) / (1 - dropout)
        shown = present.permute(1, 2, 0)[..., None]
        hidden = functional.silu(inputs.permute(1, 2, 0, 3) @ self.encoders + self.biases) * shown
        joined = torch.cat([hidden, shown], dim=3).permute(0, 2, 1, 3).flatten(2)
        logits = torch.cat([hidden @ self.heads, (joined @ self.late)[:, None]], dim=1).permute(
            2, 0, 1, 3
        )
        logits = logits + _NEVER * (1 - self.taught[:, None])
        return logits[..., : len(OBJECTS)], logits[..., len(OBJECTS) :]

    @torch.no_grad()
    def logits(self, moments: Moments) -> Array:
        logits: Array = torch.cat(self.to(device())(*_inputs(moments)), dim=3).cpu().numpy()
        return logits

    def classes(self, names: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        taught = (
            self.taught[:, : len(OBJECTS)] if names is OBJECTS else self.taught[:, len(OBJECTS) :]
        )
        left, right = (
            tuple(n for n, known in zip(names, row, strict=True) if known)
            for row in taught.tolist()
        )
        return left, right

    def export(self, folder: Path) -> None:
        features = self.centre.expand(1, *self.encoders.shape[:3])
        inputs = {"features": features, "present": torch.ones_like(features[..., 0])}
        export_onnx(self, folder / MODEL, inputs, ["objects", "locations"])
        (folder / WEIGHTS).write_bytes(safetensors.torch.save(self.state_dict()))


def _inputs(moments: Moments) -> tuple[Tensor, Tensor]:
    return tensor(np.nan_to_num(moments.features)), tensor(moments.present)


def _loss(objects: Tensor, locations: Tensor, targets: Tensor, counted: Tensor) -> Tensor:
    # An object in either hand is taken to be in the one where it is likelier.
    either, held = targets[:, 4], targets[:, :2]
    likely = (
        objects[:, :, -1]
        .log_softmax(2)
        .gather(2, either.clamp(min=0)[:, None, None].expand(-1, 2, 1))[..., 0]
    )
    holder = functional.one_hot(likely.argmax(1), 2).bool()
    held = torch.where((either != UNTOLD)[:, None] & holder, either[:, None], held)
    total = torch.zeros((), device=objects.device)
    for logits, told in ((objects, held), (locations, targets[:, 2:4])):
        wanted = told[..., None].expand(logits.shape[:3]).flatten()
        losses = functional.cross_entropy(
            logits.flatten(0, 2), wanted, ignore_index=UNTOLD, reduction="none"
        )
        total = total + (losses * counted.flatten()).sum() / counted.sum()
    return total
