"""What the benchmarks on the SIM 1 study share: its windows, the folds, and a check for leaks."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from cabin_monitor.core.pixels import Array
from cabin_monitor.estimators.features import FeatureSpec
from cabin_monitor.training import scoring, stressors
from cabin_monitor.training.models import Job, Model
from cabin_monitor.training.windows import UNLABELLED, Windows, cut_windows

SEEDS, FOLDS, HOP_S = (0, 1, 2), 5, 15
Fit = Callable[[Windows, Job], Model]
drivers = cache(stressors.read_drivers)


class Study(NamedTuple):
    windows: Windows
    drive: Array
    in_zone: Array  # Whether the stressors come on this stretch of the route.


def is_for_development(persons: Array) -> Array:
    """Settings were chosen on folds within the odd-numbered drivers, and on them alone."""
    return np.array([int(person[1:]) % 2 == 1 for person in persons])


def study(folder: Path, spec: FeatureSpec, *, development: bool = False) -> Study:
    timelines = drivers(folder)
    windows = cut_windows(timelines, spec, stressors.CLASSES, HOP_S).labelled
    if development:
        windows = windows[is_for_development(windows.person)]
    columns = [timelines[0].names.index(name) for name in (stressors.DRIVE, stressors.DISTANCE)]
    middles = zip(windows.timeline, windows.end_s - spec.window_s // 2, strict=True)
    drive, distance = np.array([timelines[n].values[s, columns] for n, s in middles]).T
    stretch = np.nan_to_num(distance).clip(0).astype(int) // 200
    loaded = drive > 4
    balance = np.bincount(stretch[loaded], 2 * windows.label[loaded] - 1, stretch.max() + 1)
    return Study(windows, drive, balance[stretch] > 0)


def scarce(windows: Windows, seed: int, labels: float, missing: float) -> tuple[Windows, Windows]:
    """For training and for testing. A labelled training window keeps its face."""
    random = np.random.default_rng(seed)
    labelled, faceless = random.random((2, len(windows))) < [[labels], [missing]]
    face = np.array([name == "face" for name in windows.spec.modalities])
    training = windows.keeping(~(faceless & ~labelled)[:, None] | ~face)
    training = replace(training, label=np.where(labelled, windows.label, UNLABELLED))
    return training, windows.keeping(~faceless[:, None] | ~face)


def held_out_logits(windows: Windows, fit: Fit, seed: int, labels: float, missing: float) -> Array:
    training, testing = scarce(windows, seed, labels, missing)
    logits = np.zeros((len(windows), len(windows.classes)))
    for held_out in scoring.folds_by(windows.person, windows.label, FOLDS, seed):
        model = fit(training[~held_out & training.present.any(axis=1)], Job(seed))
        logits[held_out] = model.logits(testing[held_out])
    return logits


def route_leak(data: Study, logits: Array) -> float:
    """The AUC for the stressors' stretches in the drive that has none: 0.5 if nothing leaks."""
    calm = data.drive == 4
    return float(roc_auc_score(data.in_zone[calm], logits[calm, 1] - logits[calm, 0]))


def summary(data: Study, runs: list[Array]) -> str:
    """Means over the seeds, as cells of a table."""
    labels, unseen = data.windows.label, ~is_for_development(data.windows.person)
    rows = [
        [
            *scoring.scores(labels, logits).values(),
            scoring.balanced_accuracy(labels[unseen], logits[unseen]) if unseen.any() else np.nan,
            route_leak(data, logits),
        ]
        for logits in runs
    ]
    return " | ".join(f"{value:.3f}" for value in np.mean(rows, axis=0))


COLUMNS = "Balanced | Accuracy | AUC | Balanced, never developed on | Route leak"


def paired_gain(windows: Windows, ours: list[Array], theirs: list[Array]) -> str:
    """In balanced accuracy on identical folds, with its 95% interval over drivers."""
    right = [
        np.mean([run.argmax(1) == windows.label for run in runs], 0) for runs in (ours, theirs)
    ]
    gain = right[0] - right[1]

    def mean_gain(rows: Array) -> float:
        return float(np.mean([gain[rows][windows.label[rows] == one].mean() for one in (0, 1)]))

    low, high = scoring.interval_by_person(windows.person, mean_gain)
    return f"{mean_gain(np.arange(len(gain))):+.3f} ({low:+.3f} to {high:+.3f})"
