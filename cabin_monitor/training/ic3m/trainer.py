"""Algorithm 1 of the paper, with each part behind its switch."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cabin_monitor.core.pixels import Array
from cabin_monitor.training.ic3m import losses
from cabin_monitor.training.ic3m.network import Network, joined
from cabin_monitor.training.ic3m.recipe import Recipe
from cabin_monitor.training.models import Job
from cabin_monitor.training.torch_tools import class_weights, device, optimize, tensor
from cabin_monitor.training.windows import UNLABELLED, Windows

_ROUND = 50  # steps between new thresholds and new principal components
_ROUND_WINDOWS = 4096
_WEAK = 0.15  # of the strong view's noise
_INNER_RATE = 0.1


class Trainer:
    def __init__(self, network: Network, windows: Windows, recipe: Recipe) -> None:
        self._network, self._recipe = network.to(device()), recipe
        labels = _spread(windows, recipe.neighbours_s)
        self._inputs = network.standardizer(tensor(windows.values))
        self._present, self._labels = tensor(windows.present), tensor(labels)
        self._membership = tensor(windows.spec.membership)
        known = labels != UNLABELLED
        self._labelled = tensor(np.flatnonzero(known))
        self._unlabelled = tensor(np.flatnonzero(~known if not known.all() else known))
        self._draw_weights = class_weights(labels[known], recipe.class_balance)
        self._counts = self._labels[self._labelled].bincount(minlength=len(windows.classes))
        self._uses_unlabelled = recipe.thresholds != "none" or recipe.contrastive_weight > 0

    def run(self, job: Job) -> None:
        recipe = self._recipe
        settings = {"rate": recipe.learning_rate, "decay": recipe.weight_decay}
        if recipe.pretraining_steps:
            self._pretrain(replace(job, checkpoint=None, progress=lambda _: None), settings)
        optimize(self._network, self._loss, job, steps=recipe.steps, **settings)

    def _pretrain(self, job: Job, settings: dict[str, float]) -> None:
        """The encoders first learn to restore disturbed windows, which takes no labels."""
        encoders, shape = self._network.encoders, self._inputs.shape
        decoder = nn.Linear(self._membership.shape[1] * self._recipe.embedding, shape[1] * shape[2])

        def loss(_: int) -> Tensor:
            rows = torch.randint(shape[0], (self._recipe.batch,), device=device())
            inputs, present = self._inputs[rows], self._present[rows]
            embeddings = (
                encoders(losses.disturbed(inputs, self._recipe.noise)) * present[:, :, None]
            )
            errors = (decoder(embeddings.flatten(1)).view_as(inputs) - inputs).square().mean(2)
            return (errors * (present @ self._membership.T)).mean()

        both = nn.ModuleList([encoders, decoder])
        optimize(both, loss, job, steps=self._recipe.pretraining_steps, **settings)

    def _loss(self, step: int) -> Tensor:
        network, recipe, size = self._network, self._recipe, self._recipe.batch
        if step % _ROUND == 0:
            self._begin_round()
        rows = self._labelled[torch.multinomial(self._draw_weights, size, replacement=True)]
        labels = self._labels[rows]
        if self._uses_unlabelled:
            rows = torch.cat([rows, self._draw(self._unlabelled, size)])
        inputs, present = self._inputs[rows], self._present[rows]
        embeddings = network.encoders(losses.disturbed(inputs, recipe.noise))
        shown = losses.some_hidden(present, recipe.modality_dropout)
        strong = network.reconstruction(embeddings, shown)[0]
        logits = network.classify(strong, shown)
        loss = functional.cross_entropy(logits[:size], labels)  # eq. 3
        if self._uses_unlabelled:
            loss = loss + self._unsupervised(
                inputs[size:], present[size:], strong[size:], logits[size:]
            )
        return loss + self._recovery(embeddings, present, loss)  # eq. 19

    def _unsupervised(
        self, inputs: Tensor, present: Tensor, strong: Tensor, logits: Tensor
    ) -> Tensor:
        network, recipe = self._network, self._recipe
        with torch.set_grad_enabled(recipe.contrastive_weight > 0):
            embeddings = network.encoders(losses.disturbed(inputs, recipe.noise * _WEAK))
            weak = network.reconstruction(embeddings, present)[0]
        with torch.no_grad():
            confidence, guess = network.classify(weak, present).softmax(dim=1).max(dim=1)
        sure = (confidence >= network.thresholds[guess]) & (recipe.thresholds != "none")
        mismatch = functional.cross_entropy(logits, guess, reduction="none")
        loss = recipe.pseudo_label_weight * (mismatch * sure).mean()  # eq. 2
        if recipe.contrastive_weight:
            pairs = losses.contrastive(
                weak.flatten(1), strong.flatten(1), ~sure, recipe.temperature
            )
            loss = loss + recipe.contrastive_weight * pairs
        return loss

    def _recovery(self, embeddings: Tensor, present: Tensor, supervised: Tensor) -> Tensor:
        """Eq. 18, on modalities that were measured and are hidden for the purpose."""
        network, recipe = self._network, self._recipe
        shown = losses.some_hidden(present, 0.5)
        hidden, truth = present - shown, embeddings.detach()
        # Detached, or the encoders would learn constants, which are easy to reconstruct.
        filled, expected = network.reconstruction(truth, shown)
        errors = (filled - truth).square().mean(2)
        misjudged = (expected.square() - errors.detach()).square()
        loss = ((errors + misjudged) * hidden).sum() / hidden.sum().clamp(min=1)
        if recipe.fill != "reconstruct" or not recipe.agreement_weight:
            return loss
        with torch.no_grad():
            reference = network.classify(network.reconstruction(truth, present)[0], present)
        weights = dict(network.classifier.named_parameters())
        if recipe.meta:  # Judge the reconstruction by the classifier as it will be one step on.
            slopes = torch.autograd.grad(supervised, list(weights.values()), create_graph=True)
            weights = {
                n: w - _INNER_RATE * s for (n, w), s in zip(weights.items(), slopes, strict=True)
            }
        logits = torch.func.functional_call(network.classifier, weights, joined(filled, shown))
        return loss + recipe.agreement_weight * functional.cross_entropy(
            logits, reference.softmax(1)
        )

    @torch.no_grad()
    def _begin_round(self) -> None:
        network = self._network
        rows = self._draw(self._unlabelled, _ROUND_WINDOWS)
        both = torch.cat([rows, self._draw(self._labelled, _ROUND_WINDOWS // 4)])
        embeddings, present = network.encoders(self._inputs[both]), self._present[both]
        network.reconstruction.refresh(embeddings, present)
        logits = network.classify(network.reconstruction(embeddings, present)[0], present)
        labelled = self._counts * len(rows) / len(self._unlabelled)
        network.thresholds[:] = losses.next_thresholds(
            self._recipe, labelled, logits[: len(rows)].softmax(dim=1), network.thresholds
        )

    @staticmethod
    def _draw(rows: Tensor, count: int) -> Tensor:
        return rows[torch.randint(len(rows), (count,), device=rows.device)]


def _spread(windows: Windows, reach_s: float) -> Array:
    """States last, so a window between or beside labels that agree takes their label."""
    labels = windows.label
    known = np.flatnonzero(labels != UNLABELLED)
    place = windows.timeline * 1e9 + windows.end_s
    after = np.searchsorted(place[known], place)
    sides = known[np.clip([after - 1, after], 0, len(known) - 1)]
    offered = np.where(np.abs(place[sides] - place) <= reach_s, labels[sides], UNLABELLED)
    agreed = (offered[0] == offered[1]) | (offered.min(axis=0) == UNLABELLED)
    return np.where((labels == UNLABELLED) & agreed, offered.max(axis=0), labels)
