"""The parts of IC3M's objective that need no network."""

import torch
from torch import Tensor
from torch.nn import functional

from cabin_monitor.training.ic3m.recipe import Recipe


def next_thresholds(recipe: Recipe, labelled: Tensor, chances: Tensor, current: Tensor) -> Tensor:
    """Per class, from the counts of labels and the chances of the unlabelled windows."""
    classes = len(labelled)
    confidence, guess = chances.max(dim=1)
    if recipe.thresholds == "adaptive":  # eq. 5 to 9
        counts = labelled + guess[confidence >= current[guess]].bincount(minlength=classes)
        share = counts / counts.sum()
        divergence = torch.xlogy(share, share * classes).sum()
        # Eq. 9 falls to zero or below with many classes, where it would take any guess.
        floor = min((1 + 1 / classes) / 2, recipe.highest_threshold)
        return (share + recipe.base_threshold - divergence).clamp(floor, recipe.highest_threshold)
    if recipe.thresholds == "flexmatch":  # Zhang et al. 2021, with its warm-up and convex map
        learned = guess[confidence >= recipe.base_threshold].bincount(minlength=classes)
        effect = learned / max(learned.max(), len(chances) - learned.sum(), 1)
        return recipe.base_threshold * effect / (2 - effect)
    return current


def contrastive(weak: Tensor, strong: Tensor, doubtful: Tensor, temperature: float) -> Tensor:
    """Eq. 10 and 11: a doubtful window's two views are a pair, and the batch is the rest."""
    similarity = functional.normalize(weak) @ functional.normalize(strong).T / temperature
    return -(similarity.log_softmax(dim=1).diagonal() * doubtful).mean()


def some_hidden(present: Tensor, share: float) -> Tensor:
    """Hides each modality with this chance, but never a window's last."""
    draws = torch.rand_like(present) * present
    return present * ((draws >= share) | (draws == draws.amax(dim=1, keepdim=True)))


def disturbed(inputs: Tensor, noise: float) -> Tensor:
    """Adds noise, and blanks whole channels, as a rig that lacks one does."""
    kept = torch.rand_like(inputs[:, :, :1]) >= noise / 8
    # Uniform noise of that deviation: drawing normal noise would take a third of each step.
    return (inputs + noise * 12**0.5 * (torch.rand_like(inputs) - 0.5)) * kept
