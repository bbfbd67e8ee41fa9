"""One device as one rclpy node, served by a thread of its own."""

import threading
import time
from collections.abc import Callable, Iterator

from cabin_monitor.core.device import Link, keep_serving
from cabin_monitor.core.samples import Sample
from cabin_monitor.graph.specs import DeviceSpec, Topic
from cabin_monitor.ros.graph_node import GraphNode, Surroundings
from cabin_monitor.ros.health import ERROR, OK, Health

_STOP_WITHIN_S = 4


class DeviceNode(GraphNode):
    def __init__(self, spec: DeviceSpec, around: Surroundings) -> None:
        super().__init__(spec, around)
        self._device = spec.build()
        # Devices never run under sim time, and ROS time is the wall clock's otherwise.
        self._link = Link(self.emit, time.time_ns)
        self._thread = threading.Thread(
            target=keep_serving, args=(self._device, self._link), daemon=True
        )

    def connect(self) -> None:
        super().connect()
        self._thread.start()

    def take(self, topic: Topic, sample: Callable[[], Sample | None]) -> None:
        if command := sample():
            self._device.receive(command)

    def interrupt(self) -> None:
        self._link.stopping.set()

    def finish(self) -> None:
        self._thread.join(_STOP_WITHIN_S)

    def health(self) -> Iterator[Health]:
        problem = self._link.problem
        yield Health("device", ERROR if problem else OK, problem or "ok", {})
