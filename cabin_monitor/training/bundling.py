"""Scores a method on people it has not seen, fits it on everybody, and writes the bundle."""

import functools
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cabin_monitor import __version__
from cabin_monitor.core.errors import InputError
from cabin_monitor.core.files import replacing
from cabin_monitor.core.pixels import Array
from cabin_monitor.core.samples import Kind
from cabin_monitor.core.settings import Settings
from cabin_monitor.estimators.bundle import CARD, LEAST_AUC, Card, digest
from cabin_monitor.training import calibration, scoring
from cabin_monitor.training.boosting import Boosting
from cabin_monitor.training.models import Job, Learner, Model
from cabin_monitor.training.plots import plot_scores
from cabin_monitor.training.windows import UNLABELLED, Windows

UNFINISHED, PLOTS = "unfinished", "scores.png"
Progress = Callable[[str, float], None]


@dataclass(frozen=True, kw_only=True)
class Plan:
    kind: Kind
    learner: Learner
    method: dict[str, Any]
    alerting: Sequence[str]
    training_data: str
    limits: str = "Scored only on the people and drives of its training data."
    simulated: bool = False
    least_auc: float = LEAST_AUC
    extra_files: dict[str, bytes] = field(default_factory=dict)
    ordinal: Sequence[int] = ()  # each class's level, where a near miss is worth knowing
    folds: int = 5
    seed: int = 0
    rivals: dict[str, Callable[[Windows, Job], Model]] = field(
        default_factory=lambda: {"boosting": Boosting}
    )


@contextmanager
def workshop(out: Path) -> Iterator[Path]:
    """A folder for work in progress. It outlives a kill, and goes when the bundle is whole."""
    work = out / UNFINISHED
    if (out / CARD).exists():
        raise InputError(f"{out} already holds a bundle; give another --out")
    if out.exists() and not work.is_dir() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not an empty folder; give another --out")
    work.mkdir(parents=True, exist_ok=True)
    try:
        yield work
    except InputError:
        with suppress(OSError):  # Only if there is nothing to resume.
            work.rmdir()
            out.rmdir()
        raise
    shutil.rmtree(work)


def write_bundle(
    windows: Windows, groups: Array, plan: Plan, out: Path, progress: Progress = lambda *_: None
) -> Card:
    """Call within `workshop`. No two folds share one of the `groups`, which are mostly persons."""
    same_job = digest(
        windows.values.tobytes()
        + repr(
            (
                plan.method,
                list(plan.rivals),
                plan.folds,
                plan.seed,
                windows.label.tolist(),
                groups.tolist(),
            )
        ).encode()
    )
    work = out / UNFINISHED / same_job[:16]
    choices = calibration.combinations_of(len(windows.spec.modalities))
    logits, rivals = _held_out(windows, groups, plan, choices, work, progress)
    job = Job(plan.seed, work / "final.pt", lambda done: progress("Final model", done))
    files = work / "files"
    files.mkdir(parents=True, exist_ok=True)
    plan.learner(windows, job).export(files)
    for name, content in plan.extra_files.items():
        (files / name).write_bytes(content)

    labelled = windows.labelled
    judged = [
        calibration.judge(labelled, *pair, plan.alerting)
        for pair in zip(logits, choices, strict=True)
    ]
    low, high = scoring.interval_by_person(
        groups[windows.label != UNLABELLED],
        lambda rows: scoring.balanced_accuracy(labelled.label[rows], logits[0, rows]),
    )
    counts = np.bincount(labelled.label, minlength=len(windows.classes)).tolist()
    card = Card(
        kind=plan.kind,
        software_version=__version__,
        classes=windows.classes,
        alerting=tuple(plan.alerting),
        inputs=windows.spec,
        ranges=calibration.ranges(windows),
        combinations=tuple(one for one in judged if one),
        least_auc=plan.least_auc,
        simulated=plan.simulated,
        method=plan.method | {"folds": plan.folds, "seed": plan.seed},
        training_data=plan.training_data,
        scores={
            "held_out": scoring.scores(labelled.label, logits[0]),
            **scoring.ordinal_scores(labelled.label, logits[0], plan.ordinal),
            "balanced_accuracy_95": [low, high],
            "rivals": {name: scoring.scores(labelled.label, one) for name, one in rivals.items()},
            "labelled_windows": dict(zip(windows.classes, counts, strict=True)),
            "unlabelled_windows": len(windows) - len(labelled),
            "persons": len(np.unique(labelled.person)),
        },
        limits=plan.limits,
        files=digests_in(files),
    )
    plot_scores(card, labelled, logits, choices, out / PLOTS)
    hand_over(files, card, out)
    return card


def digests_in(files: Path) -> dict[str, str]:
    return {p.name: digest(p.read_bytes()) for p in sorted(files.iterdir()) if p.suffix != ".png"}


def hand_over(files: Path, card: Settings, out: Path) -> None:
    for path in files.iterdir():
        path.replace(out / path.name)
    with replacing(out / CARD) as partial:  # Last: the card makes the folder a bundle.
        partial.write_text(_compact(card), "utf-8")


def _held_out(
    windows: Windows, groups: Array, plan: Plan, choices: Array, work: Path, progress: Progress
) -> tuple[Array, dict[str, Array]]:
    """For the labelled windows: logits per choice of modalities, and each rival's."""
    labelled, known = windows.labelled, windows.label != UNLABELLED
    logits = np.full((len(choices) + len(plan.rivals), len(labelled), len(windows.classes)), np.nan)
    folds = scoring.folds_by(groups, windows.label, plan.folds, plan.seed)
    for number, held_out in enumerate(folds, start=1):
        title, stored = f"Fold {number} of {len(folds)}", work / f"fold_{number}.npy"
        if not stored.exists():
            training, testing = scoring.trainable(windows, held_out), labelled[held_out[known]]
            job = Job(plan.seed, stored.with_suffix(".pt"), functools.partial(progress, title))
            model = plan.learner(training, job)
            answers = [model.logits(testing.keeping(kept)) for kept in choices]
            answers += [
                rival(training, Job(plan.seed)).logits(testing) for rival in plan.rivals.values()
            ]
            with replacing(stored) as partial:
                np.save(partial, answers)
        logits[:, held_out[known]] = np.load(stored)
        progress(title, 1)
    return logits[: len(choices)], dict(zip(plan.rivals, logits[len(choices) :], strict=True))


def _compact(card: Settings) -> str:
    """JSON with a line per key, and per combination."""
    lines = []
    for key, value in card.model_dump(mode="json").items():
        text = json.dumps(value, ensure_ascii=False)
        lines.append(f'  "{key}": ' + (text.replace('{"modalities', '\n    {"modalities')))
    return ("{\n" + ",\n".join(lines) + "\n}\n").replace(", \n", ",\n")
