"""A seat's signals over one drive, a row a second, as the synchronizer gives them in the car."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cabin_monitor.core.files import signature
from cabin_monitor.core.pixels import Array
from cabin_monitor.core.samples import CabinWindow
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.estimators.channels import CHANNELS
from cabin_monitor.graph import topics
from cabin_monitor.replay.drive import Drive, open_path
from cabin_monitor.replay.labels import Label, Labels
from cabin_monitor.replay.offline import samples_on
from cabin_monitor.training.cache import cached

NAMES = tuple(name for names in CHANNELS.values() for name in names)


@dataclass(frozen=True)
class Timeline:
    drive: str
    seat: str
    names: Sequence[str]
    values: Array  # Row n is the second that ends n + 1 s into the drive; NaN where unmeasured.
    labels: Sequence[Label] = ()


def read_timelines(path: Path, rig: str | None = None, cache: Path | None = None) -> list[Timeline]:
    """One per seat of the drive's rig. With `cache`, a drive is replayed only once."""
    drive = open_path(path, rig)
    key = f"{NAMES} {signature(path)} {drive.rig.model_dump_json()}"
    values = (
        cached(cache, key, lambda: {"values": _signals(drive)})["values"]
        if cache
        else _signals(drive)
    )
    return [
        Timeline(str(path), seat, NAMES, values[:, n]) for n, seat in enumerate(drive.rig.seats)
    ]


def with_labels(timelines: Sequence[Timeline], labels: Labels) -> Iterator[Timeline]:
    """For the timelines of one drive."""
    drive, duration_s = Path(timelines[0].drive), len(timelines[0].values) + 1
    rows = labels.of_drive(drive, [timeline.seat for timeline in timelines], duration_s)
    labels.refuse_overlaps((row for row in rows if row.label), lambda row: (row.seat,))
    for timeline in timelines:
        yield replace(timeline, labels=[row for row in rows if row.seat == timeline.seat])


def measured_channels(timelines: Iterable[Timeline]) -> dict[str, tuple[str, ...]]:
    """By modality, those that were measured while something was labelled, or at all."""
    timelines = list(timelines)
    seen = {
        name
        for timeline in [one for one in timelines if one.labels] or timelines
        for name, column in zip(timeline.names, timeline.values.T, strict=True)
        if np.isfinite(column).any()
    }
    found = {modality: tuple(n for n in names if n in seen) for modality, names in CHANNELS.items()}
    return {modality: names for modality, names in found.items() if names}


def _signals(drive: Drive) -> Array:
    column = {name: n for n, name in enumerate(NAMES)}
    rows: list[Array] = []
    empty = np.full((len(drive.rig.seats), len(NAMES)), np.nan, np.float32)
    for _, window in samples_on(drive, {topics.WINDOWS}):
        assert isinstance(window, CabinWindow)
        second = round((window.stamp - drive.start) / SECOND)
        if second > len(rows):
            rows += [empty] * (second - len(rows) - 1) + [empty.copy()]
            for n, seat in enumerate(window.seats):
                rows[-1][n, [column[name] for name in seat.channels]] = seat.values
    return np.array(rows).reshape(-1, *empty.shape)
