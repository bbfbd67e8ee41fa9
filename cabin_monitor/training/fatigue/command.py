"""Trains a fatigue bundle on a user's raw drives."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cabin_monitor.core.samples import DRIVER, Glimpse, Kind
from cabin_monitor.core.settings import validated
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.estimators.bundle import BACKBONE, Card
from cabin_monitor.estimators.fatigue import ALERTING, LEVELS
from cabin_monitor.estimators.fatigue.fusion import MODALITIES, VOICE_STEPS, Minute
from cabin_monitor.estimators.features import STATISTICS, FeatureSpec
from cabin_monitor.replay.fleet import rig_for_workers
from cabin_monitor.replay.labels import Labels
from cabin_monitor.training import examples
from cabin_monitor.training.backbones import backbone
from cabin_monitor.training.bundling import Plan, Progress, workshop, write_bundle
from cabin_monitor.training.cache import stored_model
from cabin_monitor.training.examples import Request
from cabin_monitor.training.fatigue.glimpses import read_glimpses
from cabin_monitor.training.fatigue.model import FatigueModel, FatigueRecipe
from cabin_monitor.training.timelines import Timeline, with_labels
from cabin_monitor.training.windows import Windows, window_labels


def train(request: Request, progress: Progress) -> Card:
    recipe = validated(FatigueRecipe, dict(request.settings), "--set")
    labels = Labels(request.labels, request.drives)
    if others := [row for row in labels.rows if row.label and row.seat.lower() != DRIVER]:
        raise labels.error(others[0].line, "fatigue is estimated for the driver alone")
    levels = [(name, str(number)) for number, name in enumerate(LEVELS, start=1)]
    classes = examples.ordered_classes(labels, levels, rename=True)
    model = backbone(recipe.backbone_name)
    with workshop(request.out) as work:
        rig, stored = rig_for_workers(request.rig), stored_model(work, model)
        read = request.fleet.every(
            partial(read_glimpses, rig, stored, work.absolute()),
            [path.absolute() for path in request.drives],
            partial(progress, "Embedding the drives"),
        )
        drives = []
        for path, glimpses in zip(request.drives, read, strict=True):
            blank = np.empty((max(one.stamp for one in glimpses) // SECOND + 1, 0))
            (timeline,) = with_labels([Timeline(str(path), DRIVER, (), blank)], labels)
            drives.append((timeline, glimpses))
        windows = _windows(drives, classes, request.window_s)
        examples.require_two_groups(windows, windows.person, "persons")
        plan = Plan(
            kind=Kind.FATIGUE,
            learner=partial(FatigueModel.fit, recipe=recipe),
            method={"recipe": recipe.model_dump()},
            alerting=[name for name in classes if name in ALERTING] or classes[-1:],
            training_data=request.described(),
            rivals={
                "linear fusion": partial(
                    FatigueModel.fit, recipe=recipe.model_copy(update={"fusion": "linear"})
                )
            },
            extra_files={BACKBONE: model},
            ordinal=[LEVELS.index(name) for name in classes],
        )
        return write_bundle(
            windows, windows.person, request.applied_to(plan), request.out, progress
        )


def _windows(
    drives: Sequence[tuple[Timeline, list[Glimpse]]], classes: Sequence[str], window_s: int
) -> Windows:
    widths = {one.modality: 2 * len(one.values) for _, glimpses in drives for one in glimpses}
    names, width = [n for n in MODALITIES if n in widths], max(2 * VOICE_STEPS, *widths.values())
    spec, hop_s, rows = (
        FeatureSpec(channels={n: (n,) for n in names}, window_s=window_s),
        window_s // 4,
        [],
    )
    raw = np.full((len(names), len(STATISTICS)), np.nan)
    for number, (timeline, glimpses) in enumerate(drives):
        minute, label_at, waiting = (
            Minute(names, window_s),
            window_labels(timeline, classes, window_s),
            glimpses[::-1],
        )
        for end_s in range(window_s, len(timeline.values) + 1, hop_s):
            while waiting and waiting[-1].stamp <= end_s * SECOND:
                minute.add(waiting.pop())
            values, present = minute.features(end_s * SECOND, width)
            if present.any():
                rows.append((values, raw, present, *label_at(end_s), number, end_s))
    return Windows.of_rows(spec, classes, hop_s, rows)
