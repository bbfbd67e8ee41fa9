"""The outer product of several embeddings, each with a 1 appended, and a linear layer on it."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


class FullFusion(nn.Module):
    def __init__(self, sizes: Sequence[int], outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(math.prod(size + 1 for size in sizes), outputs, bias=False)

    def forward(self, embeddings: Sequence[Tensor]) -> Tensor:
        product, *others = (functional.pad(one, (0, 1), value=1) for one in embeddings)
        for other in others:
            product = (product[:, :, None] * other[:, None]).flatten(1)
        return self.linear(product)


class LowRankFusion(nn.Module):
    """The same, with weights that are a sum of `rank` outer products, so it never forms one."""

    def __init__(self, sizes: Sequence[int], outputs: int, rank: int) -> None:
        super().__init__()
        self._shape = rank, outputs
        self.factors = nn.ModuleList(nn.Linear(size, rank * outputs) for size in sizes)
        for factor in self.factors:  # So that one modality counts before the others have learned.
            nn.init.normal_(factor.bias, 0, 0.6)

    def forward(self, embeddings: Sequence[Tensor]) -> Tensor:
        product, *others = (
            factor(one) for factor, one in zip(self.factors, embeddings, strict=True)
        )
        for other in others:
            product = product * other
        return product.reshape(-1, *self._shape).sum(1)

    @torch.no_grad()
    def expanded(self) -> FullFusion:
        full = FullFusion([factor.in_features for factor in self.factors], self._shape[1])
        product, *others = (torch.cat([one.weight, one.bias[:, None]], 1) for one in self.factors)
        for other in others:
            product = (product[:, :, None] * other[:, None]).flatten(1)
        full.linear.weight[:] = product.reshape(*self._shape, -1).sum(0)
        return full
