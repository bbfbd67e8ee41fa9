"""The table that models learn from: a row per window, with its features, label and person."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from cabin_monitor.core.errors import InputError
from cabin_monitor.core.pixels import Array
from cabin_monitor.estimators.features import Features, FeatureSpec, FeatureTrack
from cabin_monitor.training.timelines import Timeline

UNLABELLED = -1
NOBODY = ""


@dataclass(frozen=True)
class Windows:
    spec: FeatureSpec
    classes: tuple[str, ...]
    hop_s: int
    values: Array
    raw: Array
    present: Array
    label: Array  # an index into `classes`, or UNLABELLED
    person: Array
    timeline: Array
    end_s: Array

    @classmethod
    def of_rows(
        cls, spec: FeatureSpec, classes: Sequence[str], hop_s: int, rows: Sequence[tuple[Any, ...]]
    ) -> Self:
        if not rows:
            raise InputError(f"no seat has signals for a whole window of {spec.window_s} s")
        return cls(spec, tuple(classes), hop_s, *map(np.array, zip(*rows, strict=True)))

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, rows: Array | slice) -> Self:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        chosen: dict[str, Any] = {
            name: column[rows] for name, column in columns.items() if isinstance(column, np.ndarray)
        }
        return replace(self, **chosen)

    @property
    def labelled(self) -> Self:
        return self[self.label != UNLABELLED]

    def keeping(self, modalities: Array) -> Self:
        """Without the other modalities; `modalities` has one row, or one per window."""
        present = self.present & modalities
        measured = (present @ self.spec.membership.T)[:, :, None]
        return replace(self, present=present, values=np.where(measured, self.values, np.nan))


def cut_windows(
    timelines: Sequence[Timeline], spec: FeatureSpec, classes: Sequence[str], hop_s: int
) -> Windows:
    rows = []
    for number, timeline in enumerate(timelines):
        label_at = window_labels(timeline, classes, spec.window_s)
        for end_s, features in _features(timeline, spec, hop_s):
            rows.append((*features, *label_at(end_s), number, end_s))
    return Windows.of_rows(spec, classes, hop_s, rows)


def _features(timeline: Timeline, spec: FeatureSpec, hop_s: int) -> Iterator[tuple[int, Features]]:
    track = FeatureTrack(spec)
    known = np.isfinite(timeline.values)
    names = np.array(timeline.names, object)
    for end_s, (row, measured) in enumerate(zip(timeline.values, known, strict=True), start=1):
        track.push(names[measured], row[measured].tolist())
        due = end_s >= spec.window_s and end_s % hop_s == 0
        if due and (features := track.features()).present.any():
            yield end_s, features


def window_labels(
    timeline: Timeline, classes: Sequence[str], window_s: int
) -> Callable[[int], tuple[int, str]]:
    """By its end, a window's label and person: those that cover over half of it."""
    labels = np.full(len(timeline.values), UNLABELLED)
    named = {row.person for row in timeline.labels if row.person}
    # Where only one person is named for the seat, they sat there throughout.
    persons = np.full(len(labels), named.pop() if len(named) == 1 else NOBODY, object)
    for row in timeline.labels:
        seconds = slice(round(row.start_s), round(row.end_s))
        if row.label:
            labels[seconds] = classes.index(row.label)
        if row.person:
            persons[seconds] = row.person
    return lambda end_s: (
        _majority(labels[end_s - window_s : end_s].tolist(), UNLABELLED),
        _majority(persons[end_s - window_s : end_s].tolist(), NOBODY),
    )


def _majority(values: list[Any], otherwise: Any) -> Any:
    commonest = max(set(values), key=values.count)
    return commonest if 2 * values.count(commonest) > len(values) else otherwise
