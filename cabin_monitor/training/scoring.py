"""Folds by person, and the scores that every model is judged by."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from cabin_monitor.core.pixels import Array
from cabin_monitor.estimators.verdicts import softmax
from cabin_monitor.training.windows import NOBODY, UNLABELLED, Windows

_RESAMPLES = 1000


def folds_by(groups: Array, labels: Array, count: int, seed: int) -> list[Array]:
    """Per fold, which rows it holds out. Groups with the same classes are spread over the folds."""
    names = np.random.default_rng(seed).permutation(np.unique(groups[labels != UNLABELLED]))
    rarity = np.bincount(labels[labels != UNLABELLED])

    def classes_of(name: str) -> list[tuple[int, int]]:
        return sorted((rarity[n], n) for n in set(labels[groups == name].tolist()) - {UNLABELLED})

    ordered = sorted(names, key=classes_of)
    count = min(count, len(ordered))
    return [np.isin(groups, ordered[fold::count]) for fold in range(count)]


def trainable(windows: Windows, held_out: Array) -> Windows:
    """An unnamed person's windows could be those of somebody held out."""
    return windows[~held_out & (windows.person != NOBODY)]


def balanced_accuracy(labels: Array, logits: Array) -> float:
    right = logits.argmax(axis=1) == labels
    return float(np.mean([right[labels == label].mean() for label in np.unique(labels)]))


def accuracy(labels: Array, logits: Array) -> float:
    return float((logits.argmax(axis=1) == labels).mean())


def auc(labels: Array, logits: Array) -> float:
    """Each class against the rest, averaged."""
    chances, classes = softmax(logits), np.unique(labels)
    if len(classes) < 2:
        return 0.5
    return float(np.mean([roc_auc_score(labels == one, chances[:, one]) for one in classes]))


def scores(labels: Array, logits: Array) -> dict[str, float]:
    return {
        one.__name__: round(one(labels, logits), 3) for one in (balanced_accuracy, accuracy, auc)
    }


def ordinal_scores(labels: Array, logits: Array, levels: Sequence[int]) -> dict[str, float]:
    if not levels:
        return {}
    errors = np.abs(np.take(levels, labels) - np.take(levels, logits.argmax(axis=1)))
    return {
        "mean_levels_off": round(float(errors.mean()), 3),
        "within_one_level": round(float((errors <= 1).mean()), 3),
    }


def interval_by_person(persons: Array, statistic: Callable[[Array], float]) -> tuple[float, float]:
    """The 95% interval of a statistic of rows, when persons are drawn again with replacement."""
    rows = [np.flatnonzero(persons == person) for person in np.unique(persons)]
    draws = np.random.default_rng(0).integers(len(rows), size=(_RESAMPLES, len(rows)))
    values = [statistic(np.concatenate([rows[n] for n in draw])) for draw in draws]
    low, high = np.percentile(values, [2.5, 97.5]).round(3).tolist()
    return low, high
