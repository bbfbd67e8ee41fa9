"""Trains the aperture network on painted patches: python -m cabin_monitor.training.apertures."""

import json
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn
from torch.nn import functional

from cabin_monitor.core.pixels import Pixels
from cabin_monitor.training.apertures.canvas import Example
from cabin_monitor.training.apertures.eyes import paint_eye
from cabin_monitor.training.apertures.mouths import paint_mouth
from cabin_monitor.vision.apertures import EYE, MOUTH, PATCH_SIDE, standardize
from cabin_monitor.vision.models import APERTURES

TRAINING_SEEDS = range(480_000)
HELD_OUT_SEEDS = range(1_000_000, 1_009_000)
EPOCHS = 8
BATCH = 128


class Examples(NamedTuple):
    patches: Pixels
    parts: Tensor
    gaps: Tensor
    hidden: Tensor
    irises: Tensor


class ApertureModel(nn.Module):
    """Gives an `Aperture` twice per patch: read as an eye, and as a mouth."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        inputs = 1
        for outputs, stride in ((16, 2), (32, 2), (32, 1), (48, 2), (48, 1), (64, 2)):
            convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
            layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU()]
            inputs = outputs
        head = [nn.Flatten(), nn.Linear(inputs * 9, 96), nn.ReLU(), nn.Linear(96, 6)]
        self.layers = nn.Sequential(*layers, *head)

    def forward(self, patches: Tensor) -> Tensor:
        gap, hidden, iris = self.layers(patches).reshape(-1, 2, 3).unbind(-1)
        return torch.stack([gap * 0.2, hidden.sigmoid(), iris * 0.2], -1)


def _part(seed: int) -> int:
    return EYE if seed % 3 else MOUTH


def _paint(seed: int) -> Example:
    return paint_eye(seed) if _part(seed) == EYE else paint_mouth(seed)


def _examples(seeds: range) -> Examples:
    with ProcessPoolExecutor() as pool:
        painted = track(pool.map(_paint, seeds, chunksize=1000), "Painting", total=len(seeds))
        patches, *labels = zip(*painted, strict=True)
    parts = torch.tensor([_part(seed) for seed in seeds])
    return Examples(np.stack(patches), parts, *(torch.tensor(one).float() for one in labels))


def _read(model: nn.Module, examples: Examples, rows: Tensor) -> tuple[Tensor, ...]:
    patches = torch.from_numpy(standardize(examples.patches[rows.numpy()]))
    readings: Tensor = model(patches)[torch.arange(len(rows)), examples.parts[rows]]
    return tuple(readings.unbind(-1))


def _train(model: nn.Module, examples: Examples) -> None:
    count = len(examples.gaps)
    batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(count).split(BATCH)]
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=len(batches))
    for rows in track(batches, "Training"):
        gap, hidden, iris = _read(model, examples, rows)
        # Squared, so that a patch that shows little reads as half open, not as shut.
        weight = torch.where(examples.parts[rows] == EYE, 150, 50)
        gap_error = weight * (gap - examples.gaps[rows]).square()
        iris_error = 40 * (iris - examples.irises[rows]).square() * (examples.gaps[rows] > 0)
        loss = ((gap_error + iris_error) * (1 - examples.hidden[rows])).mean()
        loss += 2 * functional.binary_cross_entropy(hidden, examples.hidden[rows])
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        optimizer.step()
        schedule.step()


@torch.no_grad()
def _score(model: nn.Module, examples: Examples, part: int) -> dict[str, float]:
    rows = torch.nonzero(examples.parts == part).ravel()
    gap, hidden, _ = _read(model, examples, rows)
    covered = examples.hidden[rows].bool()
    return {
        "mean_gap_error": round(float((gap - examples.gaps[rows])[~covered].abs().mean()), 3),
        "hidden_accuracy": round(float(((hidden > 0.5) == covered).float().mean()), 3),
    }


def main() -> None:
    training, held_out = _examples(TRAINING_SEEDS), _examples(HELD_OUT_SEEDS)
    torch.manual_seed(0)
    model = ApertureModel()
    _train(model.to(memory_format=torch.channels_last), training)
    model.eval()
    torch.onnx.export(
        model,
        (torch.zeros(3, 1, PATCH_SIDE, PATCH_SIDE),),
        APERTURES,
        input_names=["patches"],
        dynamo=False,
    )
    card = {
        "version": 1,
        "inputs": f"three standardized grey patches of {PATCH_SIDE} px: eye, eye, mouth",
        "outputs": "gap, the chance of being hidden, iris offset",
        "training_data": f"{len(TRAINING_SEEDS)} patches painted by code; no photographs",
        "scores_on_painted_patches": {
            "eye": _score(model, held_out, EYE),
            "mouth": _score(model, held_out, MOUTH),
        },
        "limits": "Needs eyes 7 px wide or more. Scores on photographs: docs/benchmarks.md.",
        "licence": "Apache-2.0",
    }
    APERTURES.with_name("card.json").write_text(json.dumps(card, indent=2) + "\n")


if __name__ == "__main__":
    main()
