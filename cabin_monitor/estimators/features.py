"""Statistics of a window of signals, and how they compare with the same person's past.

Training and the car both push one row a second through a `FeatureTrack`.
"""

import warnings
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from cabin_monitor.core.pixels import Array
from cabin_monitor.core.settings import Settings

STATISTICS = ("mean", "spread", "change", "jerk", "trend", "low", "high")
# raw: as measured. rank: among the person's last 40 minutes. recent: less their last 5 minutes.
View = Literal["raw", "rank", "recent"]
_RANK_MEMORY_S, _RECENT_MEMORY_S = 2400, 300
_LEAST_BASELINE = 4  # windows
_LEAST_COVERAGE = 0.2  # A pan camera sees a seat for about this much of the time.
_NEW_PERSON_AFTER_S = 300
_LOGARITHMIC = {"skin_conductance_us", "rr_change_ms", "motion_mps2"}


class FeatureSpec(Settings):
    channels: dict[str, tuple[str, ...]] = Field(min_length=1, max_length=8)  # by modality
    window_s: int = Field(30, ge=6, le=600)
    views: tuple[View, ...] = Field(("raw", "rank", "recent"), min_length=1)

    @property
    def modalities(self) -> list[str]:
        return list(self.channels)

    @property
    def names(self) -> list[str]:
        return [name for names in self.channels.values() for name in names]

    @property
    def membership(self) -> Array:
        """Channels by modalities: whether the one belongs to the other."""
        counts = [len(names) for names in self.channels.values()]
        return np.repeat(np.eye(len(counts), dtype=bool), counts, axis=0)


class Features(NamedTuple):
    values: Array  # channels by (views times statistics); NaN where unknown
    raw: Array  # channels by statistics
    present: Array  # per modality


def quartile_scaling(values: Array) -> tuple[Array, Array]:
    """A centre and a scale for each feature of many windows."""
    with warnings.catch_warnings(action="ignore"):  # A feature may never have been measured.
        low, centre, high = np.nanpercentile(values, [25, 50, 75], axis=0)
        scale = np.maximum(high - low, 0.3 * np.nanstd(values, axis=0))
    return np.nan_to_num(centre), np.where(scale > 1e-6, scale, 1)


class FeatureTrack:
    def __init__(self, spec: FeatureSpec) -> None:
        self._spec, self._membership = spec, spec.membership
        self._column = {name: n for n, name in enumerate(spec.names)}
        self._logarithmic = np.array([name in _LOGARITHMIC for name in spec.names])
        self._personal = {n for m, names in spec.channels.items() if m != "vehicle" for n in names}
        self._baseline_step = spec.window_s // 2
        self._rows = np.full((spec.window_s, len(self._column)), np.nan)
        shape = (_RANK_MEMORY_S // self._baseline_step, len(self._column), len(STATISTICS))
        self._past = np.full(shape, np.nan)
        self._past_count: Array = np.zeros(shape[1:])
        self._recent: Array | None = None
        self._seconds = self._nobody_s = 0

    def push(self, names: Iterable[str], values: Iterable[float]) -> None:
        """The next second's signals."""
        if self._seconds % self._baseline_step == 0 and self._seconds >= self._spec.window_s:
            self._remember()
        row = self._rows[self._seconds % len(self._rows)]
        row[:] = np.nan
        self._seconds += 1
        self._nobody_s += bool(self._personal)
        for name, value in zip(names, values, strict=True):
            if (column := self._column.get(name)) is not None:
                row[column] = value
                if name in self._personal:
                    self._nobody_s = 0
        if self._nobody_s == _NEW_PERSON_AFTER_S:
            self._past[:], self._past_count[:], self._recent = np.nan, 0, None

    def features(self) -> Features:
        raw = self._statistics()
        known = self._past_count >= _LEAST_BASELINE
        views = []
        for view in self._spec.views:
            if view == "rank":
                excess = (self._past < raw).sum(axis=0) - (self._past > raw).sum(axis=0)
                usable = known & np.isfinite(raw)
                views.append(excess / np.where(usable, self._past_count, np.nan))
            else:
                views.append(raw if view == "raw" else raw - self._recent_median())
        values = np.concatenate(views, axis=1, dtype=np.float32)
        return Features(values, raw, np.isfinite(values).any(axis=1) @ self._membership)

    def _remember(self) -> None:
        self._past[1:] = self._past[:-1]
        self._past[0] = self._statistics()
        self._past_count, self._recent = np.isfinite(self._past).sum(axis=0), None

    def _recent_median(self) -> Array:
        if self._recent is None:
            count = max(_RECENT_MEMORY_S // self._baseline_step, _LEAST_BASELINE)
            ordered = np.sort(self._past[:count], axis=0)  # NaN goes last.
            known = np.isfinite(ordered).sum(axis=0)
            middle = np.take_along_axis(ordered, known[None] // 2, axis=0)[0]
            self._recent = np.where(known >= _LEAST_BASELINE, middle, np.nan)
        return self._recent

    def _statistics(self) -> Array:
        oldest = self._seconds % len(self._rows)
        rows = np.concatenate([self._rows[oldest:], self._rows[:oldest]])
        rows[:, self._logarithmic] = np.log(np.abs(rows[:, self._logarithmic]) + 0.01)
        half = len(rows) // 2
        # One array of everything that is averaged, so that NaN is handled once.
        parts = np.full((6, *rows.shape), np.nan)
        parts[0], parts[1], parts[2, 1:] = rows, rows * rows, rows[1:] - rows[:-1]
        parts[3, 1:] = parts[2, 1:] - parts[2, :-1]
        np.abs(parts[2:4], out=parts[2:4])
        parts[4, :half], parts[5, half:] = rows[:half], rows[half:]
        known = parts == parts
        counts = known.sum(axis=1)
        means = np.where(known, parts, 0).sum(axis=1) / np.where(counts, counts, np.nan)
        mean, square, change, jerk, early, late = means
        spread = np.sqrt(np.maximum(square - mean * mean, 0)).round(6)
        low, high = np.fmin.reduce(rows) - mean, np.fmax.reduce(rows) - mean
        statistics = np.array([mean, spread, change, jerk, late - early, low, high]).T
        statistics[(counts[0] < _LEAST_COVERAGE * len(rows)) | (counts[5] == 0)] = np.nan
        return statistics
