"""One stage as one rclpy node."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from cabin_monitor.core.samples import (
    Acknowledgement,
    Estimate,
    Frame,
    Glimpse,
    HandLook,
    Hands,
    Sample,
    SeatFeatures,
)
from cabin_monitor.core.stamps import seconds
from cabin_monitor.graph.specs import StageSpec, Topic
from cabin_monitor.ros.graph_node import GraphNode, Surroundings
from cabin_monitor.ros.health import OK, WARN, Health
from cabin_monitor.ros.worker import Worker

_FRAMES_WAITING = 2
_JUMP_SHOWN_FOR_REPORTS = 6
_NOW_AND_THEN = {Acknowledgement, Estimate, SeatFeatures, Glimpse, HandLook, Hands}


class StageNode(GraphNode):
    def __init__(self, spec: StageSpec, around: Surroundings) -> None:
        super().__init__(spec, around)
        self._runner, self._clocked = spec.runner(), spec.tick_period is not None
        self._lock = threading.Lock()  # Inputs from within the process come on their own threads.
        self._jumps = deque([0], maxlen=_JUMP_SHOWN_FOR_REPORTS)
        self._worker = Worker(_FRAMES_WAITING) if spec.inputs[0].kind is Frame else None

    def take(self, topic: Topic, sample: Callable[[], Sample | None]) -> None:
        if self._worker:
            self._worker.offer(partial(self._push, topic, sample), small=topic.kind is not Frame)
        else:
            self._push(topic, sample)

    def step(self) -> None:
        if self._clocked and (now := self.now()):
            with self._lock:
                self._send(self._runner.advance(now))
        if self._worker and not self._worker.is_alive:
            raise RuntimeError(f"{self.spec.name} lost its worker")  # The process restarts.

    def finish(self) -> None:
        if self._worker:
            self._worker.stop()
        self._send(self._runner.finish())

    def health(self) -> Iterator[Health]:
        if self._clocked:
            self._jumps.append(jumps := self._runner.clock_jumps)
            level, message = (WARN, "the clock jumped") if jumps > self._jumps[0] else (OK, "ok")
            yield Health("clock", level, message, {"jumps": jumps})
        for topic in self.spec.inputs:
            if topic.kind not in _NOW_AND_THEN:
                name = topic.name
                losses = {
                    "skipped": self._worker.skipped if self._worker and topic.kind is Frame else 0,
                    "dropped": self._runner.dropped[name],
                    "damaged": self.damaged[name],
                }
                report = self.inputs[name].report(name, seconds(topic.lateness), losses)
                yield report._replace(values={**report.values, "late": self._runner.late[name]})

    def _push(self, topic: Topic, decode: Callable[[], Sample | None]) -> None:
        if (sample := decode()) is not None:
            if self._clocked:
                self.step()
            with self._lock:
                outputs = self._runner.push(topic.name, sample)
            if (outputs or self._clocked) and (now := self.now()):
                self.inputs[topic.name].latency_s = seconds(now - sample.stamp)
            self._send(outputs)

    def _send(self, outputs: Iterable[Sample]) -> None:
        for sample in outputs:
            self.emit(sample)
