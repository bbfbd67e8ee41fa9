"""A trained IC3M network, and its files in a bundle."""

from pathlib import Path

import safetensors.torch
import torch

from cabin_monitor.core.pixels import Array
from cabin_monitor.estimators.abnormal import CLASSIFIER, RECONSTRUCTION
from cabin_monitor.estimators.bundle import WEIGHTS, Bundle
from cabin_monitor.training.ic3m.network import Network
from cabin_monitor.training.ic3m.recipe import Recipe
from cabin_monitor.training.ic3m.trainer import Trainer
from cabin_monitor.training.models import Job
from cabin_monitor.training.torch_tools import device, export_onnx, tensor
from cabin_monitor.training.windows import Windows


class Ic3m:
    def __init__(self, network: Network) -> None:
        self.network = network

    @classmethod
    def untrained(cls, windows: Windows, recipe: Recipe, base: Bundle | None = None) -> "Ic3m":
        """New, or as `base` left it."""
        network = Network(windows.values, windows.spec.membership, len(windows.classes), recipe)
        if base:
            network.load_state_dict(safetensors.torch.load(base.read(WEIGHTS)))
        return cls(network.to(device()))

    @classmethod
    def fit(cls, windows: Windows, job: Job, recipe: Recipe, base: Bundle | None = None) -> "Ic3m":
        torch.manual_seed(job.seed)
        model = cls.untrained(windows, recipe, base)
        Trainer(model.network, windows, recipe).run(job)
        return model

    @torch.no_grad()
    def logits(self, windows: Windows) -> Array:
        logits: Array = self.network(tensor(windows.values), tensor(windows.present)).cpu().numpy()
        return logits

    def export(self, folder: Path) -> None:
        network = self.network
        features = network.standardizer.centre[None]
        present = torch.ones_like(network.reconstruction.centre[None, :, 0])
        embeddings = network.reconstruct(features, present)[0]
        inputs = {"features": features, "present": present}
        export_onnx(network, folder / RECONSTRUCTION, inputs, ["filled", "errors"], "reconstruct")
        inputs = {"embeddings": embeddings, "present": present}
        export_onnx(network, folder / CLASSIFIER, inputs, ["logits"], "classify")
        weights = {name: one.contiguous() for name, one in network.state_dict().items()}
        (folder / WEIGHTS).write_bytes(safetensors.torch.save(weights))
