"""Feeds a stage in an order that depends on stamps alone, live and offline."""

import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from cabin_monitor.core.samples import Sample
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND

JUMP_BACK = SECOND  # A smaller step back is jitter.
HORIZON = 30 * SECOND  # Samples further ahead of the clock are refused, which bounds the queue.


class Runner:
    """Holds each sample until `stamp + lateness` of its input, and ticks on a grid.

    Samples due together go in the order of `lateness`, and before a tick at the same time. A
    sample that misses its turn is counted `late` and delivered at once, unless a newer one of
    its input has gone before it; then it is counted `dropped`.

    A stage with no `tick_period` needs no clock: the stamps of its first input are the time.
    """

    def __init__(
        self, build: Callable[[], Stage], lateness: Mapping[str, int], tick_period: int | None
    ) -> None:
        self.late: Counter[str] = Counter()
        self.dropped: Counter[str] = Counter()
        self.clock_jumps = 0
        self._build = build
        self._stage = build()
        self._lateness = lateness
        self._rank = {source: rank for rank, source in enumerate(lateness)}
        self._period = tick_period
        self._arrivals = itertools.count()
        self._waiting: list[tuple[int, int, int, str, Sample]] = []
        self._newest: dict[str, int] = {}
        self._now: int | None = None
        self._next_tick = 0

    def push(self, source: str, sample: Sample) -> list[Sample]:
        if self._period is None:
            ended = [] if self._rank[source] else self.advance(sample.stamp)
            return [*ended, *self._deliver(source, sample)]
        if self._now is None or sample.stamp > self._now + HORIZON:
            self.dropped[source] += 1
            return []
        due = sample.stamp + self._lateness[source]
        if due < self._now:
            self.late[source] += 1
            return list(self._deliver(source, sample))
        entry = (due, self._rank[source], next(self._arrivals), source, sample)
        heapq.heappush(self._waiting, entry)
        return []

    def advance(self, now: int) -> list[Sample]:
        """Runs all that is due before `now`. A jump back starts the stage afresh."""
        outputs: list[Sample] = []
        if self._now is not None and now < self._now - JUMP_BACK:
            self.clock_jumps += 1
            outputs += self.finish()
            self._stage = self._build()
        if self._now is None:
            self._now = now
            self._next_tick = self._tick_from(now)
        if now > self._now + 2 * HORIZON:
            self.clock_jumps += 1
            # A leap ahead is a long silence; its start shows all that there is to see.
            outputs += self._run_until(self._now + 2 * HORIZON)
            self._next_tick = self._tick_from(now)
        self._now = max(self._now, now)
        outputs += self._run_until(self._now)
        return outputs

    def finish(self) -> list[Sample]:
        """Delivers the waiting samples that are not from the future, and ends the stage."""
        if self._now is None:
            return []
        outputs: list[Sample] = []
        for *_, source, sample in sorted(self._waiting):
            if sample.stamp <= self._now:
                outputs += self._deliver(source, sample)
        outputs += self._stage.finish(self._now)
        self._waiting, self._newest, self._now = [], {}, None
        return outputs

    def _tick_from(self, now: int) -> int:
        return now + -now % self._period if self._period else now

    def _run_until(self, now: int) -> Iterator[Sample]:
        while self._period:
            if self._waiting and self._waiting[0][0] < min(now, self._next_tick + 1):
                *_, source, sample = heapq.heappop(self._waiting)
                yield from self._deliver(source, sample)
            elif self._next_tick < now:
                yield from self._stage.tick(self._next_tick)
                self._next_tick += self._period
            else:
                return

    def _deliver(self, source: str, sample: Sample) -> Iterator[Sample]:
        if sample.stamp < self._newest.get(source, sample.stamp):
            self.dropped[source] += 1
            return
        self._newest[source] = sample.stamp
        yield from self._stage.receive(source, sample)
