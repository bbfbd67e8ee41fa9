"""IC3M's encoders, its maps between the modalities' subspaces, and its classifier."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cabin_monitor.core.pixels import Array
from cabin_monitor.training.ic3m.recipe import Recipe
from cabin_monitor.training.torch_tools import Standardizer


class Encoders(nn.Module):
    """A two-layer network per modality, side by side in one pair of products."""

    own_inputs: Tensor

    def __init__(self, membership: Array, per_channel: int, recipe: Recipe) -> None:
        super().__init__()
        self._modalities, hidden = membership.shape[1], recipe.hidden
        own = torch.tensor(membership, dtype=torch.float32).repeat_interleave(per_channel, 0)
        own = (own / own.sum(0).sqrt()).repeat_interleave(hidden, 1)
        self.register_buffer("own_inputs", own)
        self.first = nn.Parameter(torch.randn_like(own) * 0.5)
        self.bias = nn.Parameter(torch.zeros(own.shape[1]))
        self.second = nn.Parameter(
            torch.randn(self._modalities, hidden, recipe.embedding) / hidden**0.5
        )

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = functional.silu(inputs.flatten(1) @ (self.first * self.own_inputs) * 2 + self.bias)
        by_modality = hidden.reshape(-1, self._modalities, self.second.shape[1]).transpose(0, 1)
        return torch.tanh(by_modality @ self.second).transpose(0, 1)


class Reconstruction(nn.Module):
    """Eq. 14 and 15, averaged over the modalities that are present."""

    centre: Tensor
    basis: Tensor

    def __init__(self, modalities: int, recipe: Recipe) -> None:
        super().__init__()
        self._fill, size = recipe.fill, recipe.embedding
        self._components = min(recipe.components, size)
        self.register_buffer("centre", torch.zeros(modalities, size))
        self.register_buffer("basis", torch.eye(size, self._components).repeat(modalities, 1, 1))
        # For each target: its coordinates in its subspace, and the log of the error to expect.
        outputs = modalities * (self._components + 1)
        self.maps = nn.Parameter(torch.zeros(modalities * size, outputs))
        self.offsets = nn.Parameter(torch.zeros(modalities, outputs))

    def forward(self, embeddings: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """The embeddings with the absent ones filled in, and each one's expected RMS error."""
        share = present / present.sum(1, keepdim=True).clamp(min=1)
        sources = ((embeddings - self.centre) * share[:, :, None]).flatten(1)
        mapped = (sources @ self.maps + share @ self.offsets).reshape(
            -1, len(self.centre), self._components + 1
        )
        guess = self.centre * float(self._fill != "zero")
        if self._fill == "reconstruct":
            guess = guess + (mapped[:, :, None, :-1] * self.basis).sum(-1)
        kept = present[:, :, None]
        return kept * embeddings + (1 - kept) * guess, (1 - present) * (mapped[:, :, -1] - 1).exp()

    def refresh(self, embeddings: Tensor, present: Tensor) -> None:
        """New principal components, turned to match the old ones, which the maps have learned."""
        for modality in range(len(self.centre)):
            seen = embeddings[present[:, modality] > 0, modality]
            if len(seen) > self._components:
                self.centre[modality] = seen.mean(0)
                leading = torch.linalg.eigh(seen.T.cov()).eigenvectors[:, -self._components :]
                left, _, right = torch.linalg.svd(leading.T @ self.basis[modality])
                self.basis[modality] = leading @ left @ right


class Network(nn.Module):
    thresholds: Tensor

    def __init__(self, values: Array, membership: Array, classes: int, recipe: Recipe) -> None:
        super().__init__()
        modalities = membership.shape[1]
        self.standardizer = Standardizer(values)
        self.encoders = Encoders(membership, values.shape[2], recipe)
        self.reconstruction = Reconstruction(modalities, recipe)
        self.classifier = nn.Sequential(
            nn.Linear(modalities * (recipe.embedding + 1), 2 * recipe.hidden),
            nn.SiLU(),
            nn.Linear(2 * recipe.hidden, classes),
        )
        self.register_buffer("thresholds", torch.full((classes,), recipe.base_threshold))

    def reconstruct(self, features: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        filled: tuple[Tensor, Tensor] = self.reconstruction(
            self.encoders(self.standardizer(features)), present
        )
        return filled

    def classify(self, embeddings: Tensor, present: Tensor) -> Tensor:
        return self.classifier(joined(embeddings, present))

    def forward(self, features: Tensor, present: Tensor) -> Tensor:
        return self.classify(self.reconstruct(features, present)[0], present)


def joined(embeddings: Tensor, present: Tensor) -> Tensor:
    return torch.cat([embeddings.flatten(1), present], dim=1)
