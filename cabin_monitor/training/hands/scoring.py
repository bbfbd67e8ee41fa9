"""Held-out scores of the hands' heads."""

from collections.abc import Callable
from typing import get_args

import numpy as np

from cabin_monitor.core.pixels import Array
from cabin_monitor.estimators.hands import LOCATIONS, OBJECTS, SIDES, Fusion, fuse
from cabin_monitor.estimators.verdicts import softmax
from cabin_monitor.training import scoring
from cabin_monitor.training.hands.examples import UNTOLD, Moments
from cabin_monitor.training.hands.model import HandsModel


def held_out_logits(
    moments: Moments, groups: Array, fit: Callable[[Moments], HandsModel], folds: int, seed: int
) -> Array:
    logits = np.zeros((len(groups), 2, len(moments.views) + 1, len(OBJECTS) + len(LOCATIONS)))
    kinds = np.unique(moments.targets, axis=0, return_inverse=True)[1].ravel()
    for held_out in scoring.folds_by(groups, kinds, folds, seed):
        logits[held_out] = fit(moments[~held_out]).logits(moments[held_out])
    return logits


def chances_of(logits: Array) -> tuple[Array, Array]:
    return softmax(logits[..., : len(OBJECTS)]), softmax(logits[..., len(OBJECTS) :])


def recalls(moments: Moments, objects: Array, locations: Array) -> dict[str, float]:
    """Macro recalls of fused chances. Where no view saw anybody, the answer is wrong."""
    seen, targets = moments.seen, moments.targets
    holder = objects[:, :, 0].argmin(axis=1)
    held = np.maximum(targets[:, :2].max(axis=1), targets[:, 4])
    held[(held == 0) & (targets[:, :2].min(axis=1) == UNTOLD)] = UNTOLD
    pairs = {"object": (held, objects[np.arange(len(seen)), holder])}
    pairs |= {
        f"{name} location": (targets[:, 2 + n], locations[:, n]) for n, name in enumerate(SIDES)
    }
    found = {}
    for name, (told, chances) in pairs.items():
        right = (chances.argmax(axis=1) == told) & seen
        if len(classes := np.unique(told[told != UNTOLD])) > 1:
            found[name] = round(float(np.mean([right[told == one].mean() for one in classes])), 3)
    return found


def by_view(moments: Moments, logits: Array) -> dict[str, dict[str, float]]:
    objects, locations = chances_of(logits)
    return {
        name: recalls(own, objects[:, :, n], locations[:, :, n])
        for n, name in enumerate(moments.views)
        for own in [
            Moments(
                (name,),
                moments.features[:, :, n : n + 1],
                moments.targets,
                moments.person,
                moments.stretch,
            )
        ]
    }


def mistakes_of(views: dict[str, dict[str, float]]) -> Array:
    return np.array([1 - np.mean(list(scores.values()) or [0]) for scores in views.values()]).round(
        3
    )


def by_fusion(moments: Moments, logits: Array, mistakes: Array) -> dict[str, dict[str, float]]:
    return {
        fusion: recalls(
            moments, *(fuse(one, moments.present, mistakes, fusion) for one in chances_of(logits))
        )
        for fusion in get_args(Fusion)
    }
