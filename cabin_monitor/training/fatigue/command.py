"""Trains a fatigue bundle on a user's raw drives."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.files import replacing, signature
from cabin_monitor.core.samples import DRIVER, Glimpse, Kind
from cabin_monitor.core.settings import validated
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.estimators.bundle import BACKBONE, Card, digest
from cabin_monitor.estimators.fatigue import ALERTING, LEVELS
from cabin_monitor.estimators.fatigue.fusion import MODALITIES, VOICE_STEPS, Minute
from cabin_monitor.estimators.features import STATISTICS, FeatureSpec
from cabin_monitor.graph.fatigue import glimpse_nodes
from cabin_monitor.replay.drive import open_path
from cabin_monitor.replay.labels import Labels
from cabin_monitor.replay.offline import samples_on
from cabin_monitor.training import examples
from cabin_monitor.training.backbones import backbone
from cabin_monitor.training.bundling import Plan, Progress, workshop, write_bundle
from cabin_monitor.training.examples import Request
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
        drives = []
        for number, path in enumerate(request.drives):
            progress("Embedding the drives", number / len(request.drives))
            glimpses = _glimpses(path, request.rig, model, work)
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


def _glimpses(path: Path, rig: str | None, model: bytes, cache: Path) -> list[Glimpse]:
    """Stamped from the drive's start. Each frame is embedded once, even across a kill."""
    drive = open_path(path, rig, with_sound=True)
    key = f"{signature(path)} {drive.rig.model_dump_json()} {digest(model)}"
    stored = cache / f"{digest(key.encode())[:32]}.npz"
    if not stored.exists():
        nodes = list(glimpse_nodes(drive.rig, lambda: model))
        found = [
            one for _, one in samples_on(drive, {spec.outputs[0].name for spec in nodes}, nodes)
        ]
        arrays = {
            f"{one.modality} {one.stamp - drive.start}": one.values
            for one in found
            if isinstance(one, Glimpse)
        }
        if not arrays:
            raise InputError(
                f"{path} shows no driver's face and has no thermal camera or sound; "
                "fatigue trains on raw drives, not on masked recordings"
            )
        with replacing(stored) as draft:
            np.savez(draft, **arrays)  # type: ignore[arg-type]
    with np.load(stored) as arrays:
        glimpses = [Glimpse(int(key.split()[1]), key.split()[0], arrays[key]) for key in arrays]
    return sorted(glimpses, key=lambda one: one.stamp)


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
