"""One stage as one rclpy node."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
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
from cabin_monitor.core.shedding import THINNED_PERIOD, Shed
from cabin_monitor.core.stamps import seconds
from cabin_monitor.graph.specs import StageSpec, Topic
from cabin_monitor.ros.graph_node import GraphNode, Surroundings
from cabin_monitor.ros.health import OK, WARN, Health
from cabin_monitor.ros.worker import Worker

_FRAMES_WAITING = 4
_JUMP_SHOWN_FOR_REPORTS = 6
_NOW_AND_THEN = {Acknowledgement, Estimate, SeatFeatures, Glimpse, HandLook, Hands}


class StageNode(GraphNode):
    spec: StageSpec

    def __init__(self, spec: StageSpec, around: Surroundings) -> None:
        super().__init__(spec, around)
        self._runner, self._clocked = spec.runner(), spec.tick_period is not None
        self._lock = threading.Lock()  # Inputs from within the process come on their own threads.
        self._jumps = deque([0], maxlen=_JUMP_SHOWN_FOR_REPORTS)
        self._worker = None if spec.gives_way is None else Worker(_FRAMES_WAITING)
        self._governor, self._shed, self._let_through_s = around.governor, 0, 0.0

    def take(self, topic: Topic, sample: Callable[[], Sample | None]) -> None:
        if self._worker is None:
            self._push(topic, sample)
        elif topic is not self.spec.inputs[0]:
            self._worker.offer(partial(self._push, topic, sample), small=True)
        elif self._wants_frame(moment := time.monotonic()):
            self._worker.offer(partial(self._push_frame, topic, sample, moment))

    def step(self) -> None:
        super().step()
        self._advance()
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
        if self.spec.gives_way is Shed.NOTHING:
            shed = self._governor.level(time.monotonic())
            thinned = ", ".join(
                one.name.lower().replace("_", " ") for one in Shed if 0 < one <= shed
            )
            message = f"overloaded; thinning {thinned}" if shed else "ok"
            yield Health("load", WARN if shed else OK, message, {})
        for topic in self.spec.inputs:
            if topic.kind not in _NOW_AND_THEN:
                name, worker = topic.name, self._worker if topic is self.spec.inputs[0] else None
                losses = {
                    "skipped": worker.skipped + self._shed if worker else 0,
                    "dropped": self._runner.dropped[name],
                    "damaged": self.damaged[name],
                }
                report = self.inputs[name].report(name, seconds(topic.lateness), losses)
                yield report._replace(values={**report.values, "late": self._runner.late[name]})

    def _advance(self) -> None:
        if self._clocked and (now := self.now()):
            with self._lock:
                self._send(self._runner.advance(now))

    def _wants_frame(self, moment: float) -> bool:
        if self.spec.on_demand and not self.is_heard():
            return False
        if self.spec.gives_way and self._governor.level(moment) >= self.spec.gives_way:
            if moment - self._let_through_s < 0.9 * seconds(THINNED_PERIOD):
                self._shed += 1
                return False
            self._let_through_s = moment
        return True

    def _push_frame(self, topic: Topic, decode: Callable[[], Sample | None], came_s: float) -> None:
        if self.spec.gives_way is Shed.NOTHING:
            moment = time.monotonic()
            self._governor.waited(moment - came_s, moment)
            if self._governor.level(moment) >= Shed.PASSENGERS:
                decode = partial(_hurried, decode)
        self._push(topic, decode)

    def _push(self, topic: Topic, decode: Callable[[], Sample | None]) -> None:
        if (sample := decode()) is not None:
            self._advance()
            with self._lock:
                outputs = self._runner.push(topic.name, sample)
            if (outputs or self._clocked) and (now := self.now()):
                self.inputs[topic.name].latency_s = seconds(now - sample.stamp)
            self._send(outputs)

    def _send(self, outputs: Iterable[Sample]) -> None:
        for sample in outputs:
            self.emit(sample)


def _hurried(decode: Callable[[], Sample | None]) -> Sample | None:
    frame = decode()
    return replace(frame, hurried=True) if isinstance(frame, Frame) else frame
