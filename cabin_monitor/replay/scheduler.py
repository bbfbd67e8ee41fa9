"""Runs the graph's stages on a stream of samples, as fast as they go, dropping nothing."""

import queue
import threading
from collections.abc import Sequence
from contextlib import suppress

from cabin_monitor.core.runner import Runner
from cabin_monitor.core.samples import Frame, Sample, ScannedFrame, ThermalFrame
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.graph.specs import StageSpec
from cabin_monitor.replay.bag_reader import CLOCK_TOLERANCE
from cabin_monitor.replay.lockstep import Lockstep, has_loop
from cabin_monitor.replay.sources import Stream

# The clock trails the stream by the most that a bag's stamps can be out of order.
_CLOCK_LAG = 2 * CLOCK_TOLERANCE
_CLOCK_STEP = SECOND
_PIXELS = Frame, ScannedFrame, ThermalFrame
_BATCH, _BATCHES_AHEAD = 512, 6


class Scheduler:
    def __init__(self, table: Sequence[StageSpec]) -> None:
        self.runners = [(spec, spec.runner()) for spec in table]

    def run(self, stream: Stream, start: int) -> Stream:
        """Yields the stream's samples and every stage's, but for unmasked pixels."""
        if has_loop([spec for spec, _ in self.runners]):
            return Lockstep(self.runners, start).run(_ahead(stream))
        for place, (spec, runner) in enumerate(self.runners):
            later = {topic.name for other, _ in self.runners[place + 1 :] for topic in other.inputs}
            if any(topic.kind in _PIXELS for topic in spec.inputs):
                stream = _ahead(stream)  # Decoding, the models and encoding release the GIL.
            stream = _through(spec, runner, stream, start, later)
        return stream


def _through(
    spec: StageSpec, runner: Runner, stream: Stream, start: int, later: set[str]
) -> Stream:
    """Pixels go on only while a `later` stage reads their topic."""
    inputs = {topic.name for topic in spec.inputs}
    clock = newest = start
    if spec.tick_period:
        runner.advance(start)
    for topic, sample in stream:
        if spec.tick_period and sample.stamp > newest:
            newest = sample.stamp
            if newest - _CLOCK_LAG >= clock + _CLOCK_STEP:
                clock = newest - _CLOCK_LAG
                yield from spec.named(runner.advance(clock))
        if topic in later or not isinstance(sample, _PIXELS):
            yield topic, sample
        if topic in inputs:
            yield from spec.named(runner.push(topic, sample))
    if spec.tick_period:
        yield from spec.named(runner.advance(newest))
    yield from spec.named(runner.finish())


def _ahead(stream: Stream) -> Stream:
    """The same stream, computed a few frames ahead in a thread of its own."""
    batches: queue.Queue[list[tuple[str, Sample]] | BaseException | None] = queue.Queue(
        _BATCHES_AHEAD
    )
    abandoned = threading.Event()

    def produce() -> None:
        batch = []
        try:
            for item in stream:
                batch.append(item)
                if len(batch) >= _BATCH or isinstance(item[1], _PIXELS):
                    batches.put(batch)
                    batch = []
                if abandoned.is_set():
                    return
            batches.put(batch)
            batches.put(None)
        except BaseException as error:  # Raised again in the consumer.
            batches.put(error)

    thread = threading.Thread(target=produce, daemon=True)
    thread.start()
    try:
        while (batch := batches.get()) is not None:
            if isinstance(batch, BaseException):
                raise batch
            yield from batch
    finally:
        abandoned.set()
        while thread.is_alive():  # Python must not exit while a model is running.
            with suppress(queue.Empty):
                batches.get(timeout=0.01)
