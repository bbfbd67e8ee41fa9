"""Stress models, five folds by person: the paper's table, the shipped bundle, and MDS's speed."""

import argparse
import time
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import MDS

import stressors as sim
from cabin_monitor.estimators.features import FeatureSpec
from cabin_monitor.training import scoring, shipped, stressors
from cabin_monitor.training.boosting import Boosting
from cabin_monitor.training.models import Job
from cabin_monitor.training.stress import wristbands
from cabin_monitor.training.stress.model import StressModel, StressRecipe
from cabin_monitor.training.stress.reductions import Placement, Reduction
from cabin_monitor.training.torch_tools import Standardizer
from cabin_monitor.training.windows import Windows, cut_windows


def network(**settings: object) -> sim.Fit:
    return partial(StressModel.fit, recipe=StressRecipe(**settings))


def balanced(windows: Windows, fit: sim.Fit, seeds: tuple[int, ...] = (0,)) -> str:
    runs = [sim.held_out_logits(windows, fit, seed, 1, 0) for seed in seeds]
    return f"{np.mean([scoring.balanced_accuracy(windows.label, run) for run in runs]):.3f}"


def simulator(data: Path) -> Windows:
    return sim.study(data / "stressors_sim1", FeatureSpec(channels=stressors.OF_THE_STUDY)).windows


def wrists(data: Path) -> Windows:
    sessions = wristbands.read_sessions(data / "stress_predict", shipped.STRESS_CLASSES)
    spec = FeatureSpec(channels=wristbands.CHANNELS)
    return cut_windows(sessions, spec, shipped.STRESS_CLASSES, sim.HOP_S).labelled


def headline(data: Path) -> None:
    for name, windows in (("SIM 1", simulator(data)), ("Stress-Predict", wrists(data))):
        majority = np.bincount(windows.label).max() / len(windows)
        ours, trees = (balanced(windows, fit, sim.SEEDS) for fit in (network(), Boosting))
        print(f"{name}: default {ours}, boosting {trees}, majority 0.500 (accuracy {majority:.3f})")


def table(data: Path) -> None:
    drivers, sitters = simulator(data), wrists(data)
    print("| Reduction | Biometric | Face | Early | Intermediate | Fitted on everyone | Wrist |")
    for reduction in get_args(Reduction):
        fusions = ("biometric", "face", "early", "intermediate")
        cells = [balanced(drivers, network(reduction=reduction, fusion=one)) for one in fusions]

        def peeking(training: Windows, job: Job, reduction: str = reduction) -> StressModel:
            torch.manual_seed(job.seed)
            model = StressModel(drivers, StressRecipe(reduction=reduction), job.seed)
            model.learn(training, job)
            return model

        cells += [balanced(drivers, peeking), balanced(sitters, network(reduction=reduction))]
        print(f"| {reduction} | {' | '.join(cells)} |", flush=True)


def bundle(data: Path) -> None:
    windows = shipped.stress_windows(data)
    choices = {"wearable": [True] * 3, "strap": [True, False, False]}
    logits = np.zeros((len(choices), len(windows), 2))
    for held_out in scoring.folds_by(windows.person, windows.label, sim.FOLDS, 0):
        model = network()(windows[~held_out], Job())
        for row, kept in zip(logits, choices.values(), strict=True):
            row[held_out] = model.logits(windows[held_out].keeping(np.array(kept)))
    for name, prefix in (("SIM 1", "T"), ("Stress-Predict", "S")):
        rows = np.char.startswith(windows.person, prefix) & windows.present[:, 0]
        for choice, row in zip(choices, logits, strict=True):
            print(f"{name}, {choice}: {scoring.scores(windows.label[rows], row[rows])}")


@torch.no_grad()
def mds(data: Path) -> None:
    """Both embed the same 5,000 windows; a linear classifier by person then judges each."""
    windows = simulator(data)[:5000]
    points = Standardizer(windows.values)(torch.tensor(windows.values)).flatten(1)
    for name, embed in (
        (
            "ours",
            lambda: Placement(points.numpy(), "mds", 20, StressRecipe().landmarks, 0)(
                points
            ).numpy(),
        ),
        (
            "scikit-learn",
            lambda: MDS(20, n_init=1, init="random", random_state=0).fit_transform(points.numpy()),
        ),
    ):
        began = time.process_time()
        places, took_s = embed(), time.process_time() - began
        logits = np.zeros((len(windows), 2))
        for held_out in scoring.folds_by(windows.person, windows.label, sim.FOLDS, 0):
            judge = LogisticRegression(class_weight="balanced", max_iter=500)
            judge.fit(places[~held_out], windows.label[~held_out])
            logits[held_out] = judge.predict_log_proba(places[held_out])
        print(f"{name}: {took_s:.2f} s, {scoring.scores(windows.label, logits)}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (headline, bundle, mds, table)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds stressors_sim1 and stress_predict")
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    given = parser.parse_args()
    torch.set_num_threads(1)
    for part in given.parts:
        parts[part](given.data)


if __name__ == "__main__":
    main()
