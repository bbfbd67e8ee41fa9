"""Six ways to reduce a group's features, each with a map that places a new window."""

import warnings
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import torch
from scipy.spatial.distance import cdist
from sklearn import manifold
from torch import Tensor, nn

from cabin_monitor.core.pixels import Array

Reduction = Literal["none", "pca", "mds", "isomap", "lle", "spectral", "tsne"]
_RIDGE, _NEIGHBOURS, _MDS_STEPS = 0.03, 30, 60


def embed(points: Array, reduction: Reduction, dimensions: int, seed: int) -> Array:
    """Of these points only: all but PCA, LLE and Isomap know nothing of any other."""
    centred = points - points.mean(axis=0)
    principal: Array = centred @ np.linalg.svd(centred, full_matrices=False).Vh[:dimensions].T
    neighbours = min(max(_NEIGHBOURS, dimensions + 1), len(points) - 2)
    methods: dict[str, Any] = {
        "isomap": manifold.Isomap(n_neighbors=neighbours, n_components=dimensions),
        "lle": manifold.LocallyLinearEmbedding(
            n_neighbors=neighbours, n_components=dimensions, reg=0.1, eigen_solver="dense"
        ),
        "spectral": manifold.SpectralEmbedding(
            dimensions, n_neighbors=neighbours, random_state=seed
        ),
        "tsne": manifold.TSNE(
            dimensions, perplexity=neighbours, method="exact", max_iter=300, random_state=seed
        ),
    }
    if reduction not in methods:
        return _scaled_to_distances(points, principal) if reduction == "mds" else principal
    with warnings.catch_warnings(action="ignore"):  # on graphs that fall apart, which they mend
        embedded: Array = methods[reduction].fit_transform(points)
    return embedded


@lru_cache(maxsize=16)
def _embedded(points: bytes, count: int, reduction: Reduction, dimensions: int, seed: int) -> Array:
    """A comparison of fusions asks for each reduction several times."""
    return embed(np.frombuffer(points).reshape(count, -1), reduction, dimensions, seed)


def _scaled_to_distances(points: Array, start: Array) -> Array:
    """Metric MDS by SMACOF, from the classical solution."""
    wanted, places = cdist(points, points), start
    for _ in range(_MDS_STEPS):
        pull = wanted / cdist(places, places).clip(1e-9)
        places = (pull.sum(axis=1)[:, None] * places - pull @ places) / len(points)
    return places


class Placement(nn.Module):
    """Fitted on a few landmarks. It places any window by a linear map and a kernel's correction."""

    landmarks: Tensor
    linear: Tensor
    kernel: Tensor
    offset: Tensor

    def __init__(
        self, points: Array, reduction: Reduction, dimensions: int, landmarks: int, seed: int
    ) -> None:
        super().__init__()
        landmarks *= 8 if reduction == "pca" else 1  # It is cheap.
        points = np.random.default_rng(seed).permutation(points)[:landmarks]
        points = points.astype(float)
        self.dimensions = min(dimensions, points.shape[1], len(points) - 3)
        places = _embedded(points.tobytes(), len(points), reduction, self.dimensions, seed)
        places = (places - places.mean(axis=0)) / places.std().clip(1e-12)
        mean = points.mean(axis=0)
        centred = points - mean
        shrinkage = 1e-6 if reduction == "pca" else 30
        linear = np.linalg.solve(
            centred.T @ centred + shrinkage * np.eye(len(mean)), centred.T @ places
        )
        rest = places - centred @ linear
        if reduction == "pca":
            points, rest = points[:1], 0 * rest[:1]
        squares = cdist(points, points, "sqeuclidean")
        self._width = float(np.median(squares)) or 1.0
        kernel = np.linalg.solve(
            np.exp(-squares / self._width) + _RIDGE * np.eye(len(points)), rest
        )
        parts = {"landmarks": points, "linear": linear, "kernel": kernel, "offset": -mean @ linear}
        for name, values in parts.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))

    def forward(self, points: Tensor) -> Tensor:
        lengths = points.square().sum(1, keepdim=True) + self.landmarks.square().sum(1)
        nearness = torch.exp((2 * points @ self.landmarks.T - lengths) / self._width)
        return points @ self.linear + nearness @ self.kernel + self.offset
