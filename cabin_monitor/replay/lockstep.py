"""Runs a graph that has a loop in it, such as a virtual pan camera steered by its own alerts."""

from collections import deque
from collections.abc import Iterable, Sequence

from cabin_monitor.core.runner import HORIZON, Runner
from cabin_monitor.core.samples import Frame, Sample, ScannedFrame
from cabin_monitor.graph.specs import StageSpec
from cabin_monitor.replay.sources import Stream


def has_loop(table: Sequence[StageSpec]) -> bool:
    return any(
        {topic.name for topic in spec.inputs} & {topic.name for topic in later.outputs}
        for position, spec in enumerate(table)
        for later in table[position + 1 :]
    )


class Lockstep:
    """One clock for all, in steps of the shortest tick, as in the car."""

    def __init__(self, runners: Sequence[tuple[StageSpec, Runner]], start: int) -> None:
        self._runners = runners
        self._clocked = [(spec, runner) for spec, runner in runners if spec.tick_period]
        self._step = min(spec.tick_period or HORIZON for spec, _ in runners)
        self._readers: dict[str, list[tuple[StageSpec, Runner]]] = {}
        for spec, runner in runners:
            for topic in spec.inputs:
                self._readers.setdefault(topic.name, []).append((spec, runner))
        self._now = start
        for _, runner in self._clocked:
            runner.advance(start)

    def run(self, stream: Stream) -> Stream:
        for topic, sample in stream:
            yield from self.advance(sample.stamp)
            yield from self.deliver([(topic, sample)])
        for spec, runner in self._runners:
            yield from self.deliver(spec.named(runner.finish()))

    def advance(self, now: int) -> Stream:
        while self._now < now:
            self._now = now if now - self._now > 2 * HORIZON else min(self._now + self._step, now)
            for spec, runner in self._clocked:
                yield from self.deliver(spec.named(runner.advance(self._now)))

    def deliver(self, items: Iterable[tuple[str, Sample]]) -> Stream:
        waiting = deque(items)
        while waiting:
            topic, sample = waiting.popleft()
            if not isinstance(sample, Frame | ScannedFrame):
                yield topic, sample
            for spec, runner in self._readers.get(topic, ()):
                waiting += spec.named(runner.push(topic, sample))
