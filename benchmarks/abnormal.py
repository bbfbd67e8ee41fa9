"""IC3M and its baselines on the SIM 1 study: five folds by driver, three seeds."""

import argparse
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

import stressors as sim
from cabin_monitor.alerts.book import AlertBook
from cabin_monitor.alerts.estimate_rule import EstimateRule
from cabin_monitor.alerts.policy import default_policy
from cabin_monitor.core.samples import UNKNOWN, CabinWindow, Kind, SeatWindow
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.estimators.abnormal import ClassifierStage, ReconstructionStage
from cabin_monitor.estimators.bundle import Bundle
from cabin_monitor.estimators.features import FeatureSpec
from cabin_monitor.training import scoring, shipped, stressors
from cabin_monitor.training.boosting import Boosting
from cabin_monitor.training.bundling import workshop, write_bundle
from cabin_monitor.training.ic3m.model import Ic3m
from cabin_monitor.training.ic3m.recipe import METHODS, SPOT_CHECKS, Recipe
from cabin_monitor.training.models import Job
from cabin_monitor.training.proposals import propose
from cabin_monitor.training.timelines import Timeline
from cabin_monitor.training.torch_tools import tensor

SPEC = FeatureSpec(channels=stressors.OF_THE_STUDY)
PAPER = METHODS["ic3m"]
ABLATIONS = {
    "default, with adaptive pseudo-labels": {"thresholds": "adaptive"},
    "default, with the contrastive loss": {"contrastive_weight": 0.1},
    "default, with meta-training": {"meta": True},
    "default, zero-filling": {"fill": "zero"},
    "default, mean-filling": {"fill": "mean"},
    "default, with pretraining": {"pretraining_steps": 300},
    "default, no modality dropout": {"modality_dropout": 0},
    "default, labels not spread": {"neighbours_s": 0},
    "IC3M, fixed thresholds": PAPER | {"thresholds": "fixed"},
    "IC3M, no contrastive loss": PAPER | {"contrastive_weight": 0},
    "IC3M, no meta-training": PAPER | {"meta": False},
    "IC3M, zero-filling": PAPER | {"fill": "zero"},
}


def network(settings: dict[str, object]) -> sim.Fit:
    return partial(Ic3m.fit, recipe=Recipe(**SPOT_CHECKS | settings))


FITS = {name: network(settings) for name, settings in METHODS.items()} | {"boosting": Boosting}


def run(
    name: str, data: sim.Study, fit: sim.Fit, labels: float = 0.1, missing: float = 0.9
) -> list:
    began = time.perf_counter()
    runs = [sim.held_out_logits(data.windows, fit, seed, labels, missing) for seed in sim.SEEDS]
    per_fold_s = (time.perf_counter() - began) / len(sim.SEEDS) / sim.FOLDS
    print(f"| {name} | {sim.summary(data, runs)} | {per_fold_s:.1f} s |", flush=True)
    return runs


def methods(folder: Path, data: sim.Study) -> None:
    runs = {name: run(name, data, fit) for name, fit in FITS.items()}
    for name in list(runs)[1:]:
        print(f"default over {name}: {sim.paired_gain(data.windows, runs['default'], runs[name])}")


def ablations(folder: Path, data: sim.Study) -> None:
    for name, settings in ABLATIONS.items():
        run(name, data, network(settings))
    plain = sim.study(folder, SPEC.model_copy(update={"views": ("raw",)}))
    run("default, no personal baselines", plain, FITS["default"])


def sweeps(folder: Path, data: sim.Study) -> None:
    for labels, missing in ((0.05, 0.9), (0.2, 0.9), (0.4, 0.9), (0.1, 0), (0.1, 0.5), (0.1, 0.7)):
        for name in ("default", "ic3m", "flexmatch", "boosting"):
            run(
                f"{name}, {labels:.0%} labels, {missing:.0%} missing",
                data,
                FITS[name],
                labels,
                missing,
            )


@torch.no_grad()
def hiding_errors(model: Ic3m, windows: sim.Windows, modality: int) -> list[float]:
    """RMS errors of a hidden modality's embedding: reconstructed, mean, zero; and the claim."""
    windows = windows[windows.present[:, modality] & (windows.present.sum(axis=1) > 1)]
    features, present = tensor(windows.values), tensor(windows.present)
    truth = model.network.reconstruct(features, present)[0][:, modality]
    present[:, modality] = 0
    guess, claimed = (one[:, modality] for one in model.network.reconstruct(features, present))
    errors = (guess - truth, model.network.reconstruction.centre[modality] - truth, truth, claimed)
    return [float(error.square().mean().sqrt()) for error in errors]


def reconstruction(folder: Path, data: sim.Study) -> None:
    errors = []
    for seed in sim.SEEDS:
        training, _ = sim.scarce(data.windows, seed, 0.1, 0.9)
        for held_out in scoring.folds_by(data.windows.person, data.windows.label, sim.FOLDS, seed):
            model = FITS["default"](training[~held_out], Job(seed))
            errors.append(
                [hiding_errors(model, data.windows[held_out], n) for n in range(len(SPEC.channels))]
            )
    print("| Hidden | Reconstructed | Mean-filled | Zero-filled | Uncertainty given |")
    for name, row in zip(SPEC.modalities, np.mean(errors, axis=0), strict=True):
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in row)} |")


def proposals(folder: Path, data: sim.Study) -> None:
    """Labels on the 150 windows that `label` proposes, against as many at random."""

    def fit(windows: sim.Windows, job: Job, *, proposed: bool) -> Ic3m:
        asked = np.random.default_rng(job.seed).permutation(len(windows)) < 150
        if proposed:
            chosen = {(one.timeline, one.end_s) for one in propose(windows, [], 150, None)}
            asked = [key in chosen for key in zip(windows.timeline, windows.end_s, strict=True)]
        return FITS["default"](replace(windows, label=np.where(asked, windows.label, -1)), job)

    for proposed in (True, False):
        run(f"150 labels, {proposed=}", data, partial(fit, proposed=proposed), 1, 0)


def drive_through(driver: Timeline, bundle: Bundle) -> np.ndarray:
    """Through the car's stages, each second: counts for the figures that `in_the_car` prints."""
    stages = ReconstructionStage("driver", bundle, 1), ClassifierStage(bundle)
    rule = EstimateRule(Kind.ABNORMAL, default_policy(), book := AlertBook("driver"))
    raised, answered = np.zeros((2, len(driver.values)), bool)
    names = np.array(driver.names, object)
    for second, row in enumerate(driver.values):
        known = np.isfinite(row)
        seat = SeatWindow("driver", (), tuple(names[known]), tuple(row[known]))
        for features in stages[0].receive("", CabinWindow((second + 1) * SECOND, 30, (seat,))):
            (estimate,) = stages[1].receive("", features)
            rule.observe(estimate)
            answered[second] = estimate.label != UNKNOWN
        raised[second] = bool(book.active)
    loaded, calm = np.zeros((2, len(raised)), bool)
    tasks = [slice(row.start_s, row.end_s + 30) for row in driver.labels if row.label != "normal"]
    for row in driver.labels:
        calm[row.start_s : row.end_s] = True
    for task in tasks:  # A window holds a task for 30 s after its end.
        loaded[task], calm[task] = True, False
    begins = np.diff(raised.astype(int), prepend=0) == 1
    found = sum(raised[task].any() for task in tasks)
    return np.array(
        [
            (begins & calm).sum(),
            calm.sum(),
            found,
            len(tasks),
            (answered & (calm | loaded)).sum(),
            (calm | loaded).sum(),
        ]
    )


def in_the_car(folder: Path, _: sim.Study) -> None:
    data = sim.study(folder, shipped.ABNORMAL_INPUTS)
    run("the shipped recipe, all labels", data, shipped.ABNORMAL_PLAN.learner, 1, 0)
    run("boosting on its inputs", data, Boosting, 1, 0)
    windows, counts = data.windows, 0
    for held_out in scoring.folds_by(windows.person, windows.label, sim.FOLDS, 0):
        with tempfile.TemporaryDirectory() as scratch:
            with workshop(out := Path(scratch)):
                rest = windows[~held_out]
                write_bundle(rest, rest.person, replace(shipped.ABNORMAL_PLAN, rivals={}), out)
            for number in np.unique(windows.timeline[held_out]):
                counts += drive_through(sim.drivers(folder)[number], Bundle(out))
    false, calm_s, found, tasks, answered_s, all_s = counts
    print(
        f"{3600 * false / calm_s:.2f} false notices an hour ({false} in {calm_s / 3600:.1f} h); "
        f"{found} of {tasks} tasks noticed; an answer {answered_s / all_s:.0%} of the time"
    )


def main() -> None:
    parts = {
        part.__name__: part
        for part in (methods, in_the_car, reconstruction, proposals, ablations, sweeps)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--development", action="store_true", help="the odd-numbered drivers only")
    given = parser.parse_args()
    torch.set_num_threads(1)
    data = sim.study(given.folder, SPEC, development=given.development)
    print(f"| Method | {sim.COLUMNS} | Per fold |")
    for part in given.parts:
        parts[part](given.folder, data)


if __name__ == "__main__":
    main()
