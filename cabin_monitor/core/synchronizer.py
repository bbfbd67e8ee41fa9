"""Joins inputs on a deadline, whichever of them are there."""

import bisect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from cabin_monitor.core.stamps import SECOND


@dataclass(frozen=True, slots=True)
class Slot:
    """One input's part of a window."""

    stamps: tuple[int, ...]
    samples: tuple[Any, ...]
    age: int | None  # of the newest sample, even one before the window; None if there never was one
    present: bool


def _header_stamp(message: Any) -> int:
    stamp: int = message.header.stamp.sec * SECOND + message.header.stamp.nanosec
    return stamp


class DeadlineSynchronizer:
    """Calls back at every `tick` with one `Slot` per input.

    It has the `connectInput` and `registerCallback` of `message_filters`, but a silent input is
    reported as absent instead of silencing the others.
    """

    def __init__(self, max_ages: Sequence[int], length: int) -> None:
        self._max_ages = max_ages
        self._length = length
        self._stamps: list[list[int]] = [[] for _ in max_ages]
        self._samples: list[list[Any]] = [[] for _ in max_ages]
        self._callbacks: list[tuple[Callable[..., None], tuple[Any, ...]]] = []
        self._last_tick: int | None = None

    def connectInput(self, filters: Iterable[Any]) -> None:  # noqa: N802
        for index, source in enumerate(filters):
            source.registerCallback(self._add_message, index)

    def registerCallback(self, callback: Callable[..., None], *extra: Any) -> int:  # noqa: N802
        self._callbacks.append((callback, extra))
        return len(self._callbacks) - 1

    def add(self, index: int, stamp: int, sample: Any) -> None:
        """Samples may come late and in any order."""
        position = bisect.bisect_right(self._stamps[index], stamp)
        self._stamps[index].insert(position, stamp)
        self._samples[index].insert(position, sample)

    def tick(self, now: int) -> list[Slot]:
        if self._last_tick is not None and now < self._last_tick:
            for kept in (*self._stamps, *self._samples):
                kept.clear()
        self._last_tick = now
        slots = [self._slot(index, now) for index in range(len(self._max_ages))]
        for callback, extra in self._callbacks:
            callback(*slots, *extra)
        return slots

    def _add_message(self, message: Any, index: int) -> None:
        self.add(index, _header_stamp(message), message)

    def _slot(self, index: int, now: int) -> Slot:
        stamps, samples = self._stamps[index], self._samples[index]
        # One sample from before the window stays, to tell the age of a silent input.
        expired = max(bisect.bisect_right(stamps, now - self._length) - 1, 0)
        del stamps[:expired], samples[:expired]
        first = bisect.bisect_right(stamps, now - self._length)
        last = bisect.bisect_right(stamps, now)
        age = now - stamps[last - 1] if last else None
        present = age is not None and age <= self._max_ages[index]
        return Slot(tuple(stamps[first:last]), tuple(samples[first:last]), age, present)
