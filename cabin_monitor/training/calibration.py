"""From held-out logits to what a card promises: probabilities, thresholds and input ranges."""

import itertools
import warnings
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from cabin_monitor.core.pixels import Array
from cabin_monitor.estimators.bundle import Combination, Range
from cabin_monitor.estimators.features import STATISTICS
from cabin_monitor.estimators.verdicts import softmax
from cabin_monitor.training import scoring
from cabin_monitor.training.windows import Windows

FALSE_ALERTS_PER_HOUR = 0.8  # Under one, with room for people unlike those held out.
_LEAST_WINDOWS = 3  # of each class, to judge a combination
_THRESHOLDS = np.arange(0.5, 1, 0.005).round(3)
_CHECKED_STATISTICS = ("mean", "spread")


def combinations_of(modalities: int) -> Array:
    """Every choice of one or more, the fullest first."""
    choices = sorted(itertools.product((True, False), repeat=modalities), key=sum, reverse=True)
    return np.array(choices[:-1])


def judge(
    windows: Windows, logits: Array, kept: Array, alerting: Sequence[str]
) -> Combination | None:
    """`logits` are held out, and computed from the `kept` modalities alone."""
    rows = np.flatnonzero(windows.present[:, kept].all(axis=1) & np.isfinite(logits).all(axis=1))
    windows, logits = windows[rows], logits[rows]
    if np.bincount(windows.label, minlength=len(windows.classes)).min() < _LEAST_WINDOWS:
        return None
    scale, bias = _scale_and_bias(windows.label, logits)
    calls_for_alert = np.isin(windows.classes, alerting)
    concern = softmax(scale * logits + bias) @ calls_for_alert
    troubled = calls_for_alert[windows.label]
    threshold = _threshold(windows, concern, troubled)
    return Combination(
        modalities=tuple(itertools.compress(windows.spec.modalities, kept)),
        auc=round(scoring.auc(windows.label, logits), 3),
        balanced_accuracy=round(scoring.balanced_accuracy(windows.label, logits), 3),
        scale=round(scale, 4),
        bias=tuple(bias.round(4).tolist()),
        threshold=threshold,
        recall_at_threshold=round(float((concern[troubled] >= threshold).mean()), 3),
    )


def ranges(windows: Windows) -> dict[str, dict[str, Range]]:
    """What nearly all training windows stayed within, widened by a third on each side."""
    with warnings.catch_warnings(action="ignore"):  # A channel may never have filled a window.
        low, high = np.nanpercentile(windows.raw, [1, 99], axis=0)
    margin = (high - low) / 3 + 0.05 * np.abs(high[:, :1]) + 0.01
    bounds = np.stack([low - margin, high + margin], axis=-1).round(3)
    return {
        name: {one: tuple(bounds[n, STATISTICS.index(one)].tolist()) for one in _CHECKED_STATISTICS}
        for n, name in enumerate(windows.spec.names)
        if np.isfinite(bounds[n, 0]).all()
    }


def _scale_and_bias(labels: Array, logits: Array) -> tuple[float, Array]:
    """Platt's targets stop short of 0 and 1, so that a few clean windows give no certainty."""
    classes = logits.shape[1]
    doubt = (1 / (np.bincount(labels)[labels] + 2))[:, None]
    targets = np.where(np.eye(classes)[labels], 1 - doubt, doubt / (classes - 1))

    def loss(parameters: Array) -> tuple[float, Array]:
        logs = log_softmax(parameters[0] * logits + parameters[1:], axis=1)
        slopes = (np.exp(logs) - targets) / len(labels)
        return -(targets * logs).sum() / len(labels), np.r_[(slopes * logits).sum(), slopes.sum(0)]

    bounds = [(0.01, 20), *[(-20, 20)] * classes]
    best = minimize(loss, np.r_[1, np.zeros(classes)], jac=True, bounds=bounds).x
    return float(best[0]), best[1:]


def _threshold(windows: Windows, concern: Array, troubled: Array) -> float:
    """The lowest from which alerts begin in calm windows no more often than is allowed."""
    allowed = FALSE_ALERTS_PER_HOUR * (~troubled).sum() * windows.hop_s / 3600
    follows = (np.diff(windows.timeline) == 0) & (np.diff(windows.end_s) == windows.hop_s)
    above = concern >= _THRESHOLDS[:, None]
    begins = above.copy()
    begins[:, 1:] &= ~(above[:, :-1] & follows)
    too_many = _THRESHOLDS[(begins & ~troubled).sum(axis=1) > allowed]
    return round(float(too_many.max(initial=0.495)) + 0.005, 3)
