"""From a user's drives and labels to windows that can be split by person."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Array
from cabin_monitor.estimators.features import FeatureSpec
from cabin_monitor.replay.fleet import Fleet, rig_for_workers
from cabin_monitor.replay.labels import Labels
from cabin_monitor.training.timelines import (
    Timeline,
    measured_channels,
    read_timelines,
    with_labels,
)
from cabin_monitor.training.windows import UNLABELLED, Windows, cut_windows

if TYPE_CHECKING:  # `label` uses this module, and needs none of the training libraries.
    from cabin_monitor.training.bundling import Plan

_BLOCK_WINDOWS = 10


@dataclass(frozen=True)
class Request:
    drives: Sequence[Path]
    labels: Path
    out: Path
    rig: str | None = None
    window_s: int = 30
    settings: Mapping[str, Any] = field(default_factory=dict)
    folds: int = 5
    seed: int = 0
    simulated: bool = False
    fleet: Fleet = field(default_factory=Fleet)

    def described(self) -> str:
        return f"{len(self.drives)} drives, labelled in {self.labels.name}"

    def applied_to(self, plan: "Plan") -> "Plan":
        return replace(plan, folds=self.folds, seed=self.seed, simulated=self.simulated)


def signal_windows(
    request: Request,
    labels: Labels,
    classes: Sequence[str],
    cache: Path,
    progress: Callable[[str, float], None],
) -> Windows:
    timelines = gather(request.drives, request.rig, labels, cache, request.fleet, progress)
    if not (channels := measured_channels(timelines)):
        raise InputError("no sensor gave a signal for a labelled seat")
    spec = FeatureSpec(channels=channels, window_s=request.window_s)
    windows = cut_windows(timelines, spec, classes, request.window_s // 2)
    require_two_groups(windows, windows.person, "persons")
    return windows


def gather(
    drives: Sequence[Path],
    rig: str | None,
    labels: Labels | None,
    cache: Path | None,
    fleet: Fleet,
    progress: Callable[[str, float], None],
) -> list[Timeline]:
    if len({drive.resolve() for drive in drives}) < len(drives):
        raise InputError("one drive is named twice")
    read = fleet.every(
        partial(read_timelines, rig=rig_for_workers(rig), cache=cache and cache.absolute()),
        [drive.absolute() for drive in drives],
        partial(progress, "Reading the drives"),
    )
    timelines: list[Timeline] = []
    for drive, found in zip(drives, read, strict=True):
        seats = [replace(timeline, drive=str(drive)) for timeline in found]
        timelines += with_labels(seats, labels) if labels else seats
    return timelines


def classes_in(labels: Labels) -> list[str]:
    """Also refuses what shows in the file alone, before any drive is read."""
    rows = [row for row in labels.rows if row.label]
    labels.refuse_overlaps(rows, lambda row: (row.drive, row.seat))
    for row in rows:
        if not row.person:
            raise labels.error(row.line, "it names no person, and scores are split by person")
    return sorted({row.label for row in rows})


def ordered_classes(
    labels: Labels, levels: Sequence[Sequence[str]], *, rename: bool = False
) -> list[str]:
    """Lowest first. Each level has several names; with `rename`, the labels take its first."""
    rank = {name: number for number, names in enumerate(levels) for name in names}
    for row in labels.rows:
        if row.label and row.label not in rank:
            known = "; ".join(" or ".join(names[:2]) for names in levels)
            raise labels.error(row.line, f"'{row.label}' is none of the levels: {known}")
    first = {rank[row.label]: row.label for row in labels.rows[::-1] if row.label}
    spelling = {level: levels[level][0] if rename else name for level, name in first.items()}
    labels.rows = [
        row._replace(label=row.label and spelling[rank[row.label]]) for row in labels.rows
    ]
    if len(classes := sorted(classes_in(labels), key=rank.__getitem__)) < 2:
        raise InputError(f"{labels.path} needs two levels or more")
    require_two_persons(labels, classes)
    return classes


def require_two_persons(labels: Labels, classes: Sequence[str]) -> None:
    for name in classes:
        rows = [row for row in labels.rows if row.label == name]
        if len({row.person for row in rows}) < 2:
            raise labels.error(
                rows[0].line,
                f"class '{name}' has one person, {rows[0].person}, so it cannot be tested on "
                "somebody else; label it for another, or adapt a bundle with --person",
            )


def require_two_groups(windows: Windows, groups: Array, what: str) -> None:
    for number, name in enumerate(windows.classes):
        if len(np.unique(groups[windows.label == number])) < 2:
            raise InputError(
                f"class '{name}' needs windows from two {what} or more; a window needs signals, "
                f"and a label on more than half of its {windows.spec.window_s} s"
            )


def stretches(windows: Windows) -> Array:
    """For folds within one person: runs of one label, a long one in several blocks."""
    changes = (np.diff(windows.label) != 0) | (np.diff(windows.timeline) != 0)
    starts = np.flatnonzero(np.r_[True, changes])
    run = np.searchsorted(starts, np.arange(len(windows)), side="right") - 1
    begins_block = (np.arange(len(windows)) - starts[run]) % _BLOCK_WINDOWS == 0
    return np.where(windows.label == UNLABELLED, 0, begins_block.cumsum())
