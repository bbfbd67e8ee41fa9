"""From a user's drives and labels to windows that can be split by person."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Array
from cabin_monitor.replay.labels import Labels
from cabin_monitor.training.timelines import Timeline, read_timelines, with_labels
from cabin_monitor.training.windows import UNLABELLED, Windows

_BLOCK_WINDOWS = 10


def gather(
    drives: Sequence[Path],
    rig: str | None,
    labels: Labels | None,
    cache: Path | None,
    progress: Callable[[str, float], None],
) -> list[Timeline]:
    if len({drive.resolve() for drive in drives}) < len(drives):
        raise InputError("one drive is named twice")
    timelines: list[Timeline] = []
    for number, drive in enumerate(drives):
        progress("Reading the drives", number / len(drives))
        seats = read_timelines(drive, rig, cache)
        timelines += with_labels(seats, labels) if labels else seats
    progress("Reading the drives", 1)
    return timelines


def classes_in(labels: Labels) -> list[str]:
    """Also refuses what shows in the file alone, before any drive is read."""
    rows = [row for row in labels.rows if row.label]
    labels.refuse_overlaps(rows, lambda row: (row.drive, row.seat))
    for row in rows:
        if not row.person:
            raise labels.error(row.line, "it names no person, and scores are split by person")
    return sorted({row.label for row in rows})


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
