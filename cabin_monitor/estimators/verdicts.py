"""Turns a model's logits into a calibrated estimate that says what drove it."""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import compress
from typing import Any

import numpy as np

from cabin_monitor.core.pixels import Array
from cabin_monitor.core.samples import UNKNOWN, Contribution, Estimate, Kind, Level
from cabin_monitor.estimators.bundle import Card

_WORTH_NAMING = 0.2


def unknown(stamp: int, seat: str, kind: Kind, why: str) -> Estimate:
    return Estimate(stamp, seat, kind, UNKNOWN, why)


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: Array = weights / weights.sum(axis=-1, keepdims=True)
    return shares


@cache
def leave_one_out(count: int) -> Array:
    """Which modalities each row keeps: all of them, then all but each in turn."""
    return np.vstack([np.ones(count), 1 - np.eye(count)]).astype(np.float32)


def estimate(
    card: Card,
    stamp: int,
    seat: str,
    logits: Array,
    measured: Sequence[str],
    reconstructed: Collection[str] = (),
) -> Estimate:
    """`logits` has the rows of `leave_one_out`."""
    combination = card.best_within(measured)
    if combination is None or not np.isfinite(logits).all():
        return unknown(stamp, seat, card.kind, "the features do not fit the bundle")
    probabilities = softmax(combination.scale * logits[0].astype(float) + combination.bias).tolist()
    chances = dict(zip(card.classes, probabilities, strict=True))
    centred = logits - logits.mean(axis=1, keepdims=True)
    changes = dict(
        zip(
            card.inputs.modalities,
            np.abs(centred[1:] - centred[0]).sum(axis=1).tolist(),
            strict=True,
        )
    )
    names = sorted([*measured, *reconstructed], key=lambda name: -changes[name])
    total = sum(changes[name] for name in names) or 1
    contributions = tuple(Contribution(n, changes[n] / total, n in reconstructed) for n in names)
    drivers = ", ".join(
        one.modality + (" (reconstructed)" if one.reconstructed else "")
        for one in contributions
        if one is contributions[0] or one.share >= _WORTH_NAMING
    )
    label = max(chances, key=chances.__getitem__)
    return Estimate(
        stamp,
        seat,
        card.kind,
        label,
        f"estimated {label} ({chances[label]:.0%}), from {drivers}",
        card.classes,
        tuple(probabilities),
        sum(chances[name] for name in card.alerting),
        combination.threshold,
        Level.NOTICE if card.simulated else Level.CRITICAL,
        contributions,
    )


def ask(model: Any, card: Card, stamp: int, seat: str, values: Array, used: Array) -> Estimate:
    """Of a model that takes `features` and `present`."""
    present = leave_one_out(len(used)) * used
    feed = {"features": values[None].repeat(len(present), axis=0), "present": present}
    measured = list(compress(card.inputs.modalities, used))
    return estimate(card, stamp, seat, model.run(None, feed)[0], measured)
